"""The parameters that routes and flows share."""

from typing import Annotated, Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Text
from kiteboxes.boxes.shared import literals
from kiteboxes.boxes.shared.keys import key_unless_set
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import DType
from kiteboxes.state import Graph

Key = Annotated[str, Text(empty=False)]
"""The value by which a vertex is chosen."""


def terminals(graph: Graph, attr: str | None, **keys: str) -> list[list[Any]]:
    """For each key, the arguments of `only_vertex`."""
    attr = key_unless_set(graph, attr, "attr")
    values, found = graph.vertex_attributes[attr], []
    for role, key in keys.items():
        try:
            equal = literals.one_of(pl.col("value"), values.dtype, [key])
        except KiteboxesError as error:
            raise KiteboxesError(f"The {role} is chosen by its {attr!r}: {error}") from None
        matches = ops.select(ops.derive(equal, graph.vertices, value=values))
        found.append([matches, f"the {attr!r} {key!r}, which is given as the {role}"])
    return found


def sum_type(graph: Graph, name: str | None) -> DType:
    """Counts of edges, and sums of integers, are integers."""
    whole = name is None or graph.edge_attributes[name].dtype.is_integer()
    return pl.Int64 if whole else pl.Float64
