"""What the vertex-program boxes share in reading their parameters."""

import math
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context, Range
from kiteboxes.boxes.shared.weights import STRENGTH, Meaning, edge_weights
from kiteboxes.metagraph import Attribute
from kiteboxes.state import Graph

Iterations = Annotated[int, Range(low=0)]

NUMBER = pl.col("number").cast(pl.Float64)


def weight_inputs(
    context: Context, graph: Graph, name: str | None, meaning: Meaning
) -> dict[str, Attribute]:
    """A program's edge inputs. An edge that is left out has no strength, or an infinite length."""
    if name is None:
        return {}
    weights = edge_weights(context, graph, name, meaning, loops=True)
    filled = NUMBER.fill_null(0 if meaning is STRENGTH else math.inf)
    return {"weight": ops.derive(filled, weights.rows, number=weights)}
