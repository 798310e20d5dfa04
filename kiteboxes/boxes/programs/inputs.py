"""What the vertex-program boxes share in reading their parameters."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context, Range
from kiteboxes.boxes.directions import EdgeDirection
from kiteboxes.metagraph import Attribute, EdgeBundle
from kiteboxes.state import Graph

Iterations = Annotated[int, Range(low=0)]

NUMBER = pl.col("number").cast(pl.Float64)


def oriented(graph: Graph, direction: EdgeDirection) -> EdgeBundle:
    """For "all edges", the program itself adds the reverses, so that each stays in its shard."""
    return graph.edges.reversed() if direction == "incoming edges" else graph.edges


def strengths(context: Context, graph: Graph, name: str | None) -> dict[str, Attribute]:
    positive = NUMBER.is_finite() & (NUMBER > 0)
    return edge_weights(context, graph, name, positive, 0.0, "not a positive number")


def edge_weights(
    context: Context, graph: Graph, name: str | None, usable: pl.Expr, otherwise: float, fault: str
) -> dict[str, Attribute]:
    """A program's edge inputs. Edges that are not `usable` are reported, and get `otherwise`."""
    if name is None:
        return {}
    rows, number = graph.edges.rows, graph.edge_attributes[name]
    skipped = ops.select(ops.derive(usable.fill_null(False).not_(), rows, number=number))
    context.dropped[f"{name!r} is {fault}"] = ops.take_table(graph.edge_table, skipped)
    weight = pl.when(usable).then(NUMBER).otherwise(otherwise)
    return {"weight": ops.derive(weight, rows, number=number)}
