"""The parameters that routes and flows share."""

from typing import Annotated, Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes import literals
from kiteboxes.boxes.algorithms.reading import edge_weights
from kiteboxes.boxes.declare import Context, Text
from kiteboxes.boxes.directions import EdgeDirection
from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.metagraph import DType
from kiteboxes.state import Graph

Key = Annotated[str, Text(empty=False)]
"""The value by which a vertex is chosen."""


def terminals(graph: Graph, attr: str, **keys: str) -> list[list[Any]]:
    """For each key, the arguments of `only_vertex`."""
    if attr not in graph.vertex_attributes:
        raise no_such("vertex attribute", attr, graph.vertex_attributes)
    values, found = graph.vertex_attributes[attr], []
    for role, key in keys.items():
        try:
            equal = literals.one_of(pl.col("value"), values.dtype, [key])
        except KiteboxesError as error:
            raise KiteboxesError(f"The {role} is chosen by its {attr!r}: {error}") from None
        matches = ops.select(ops.derive(equal, graph.vertices, value=values))
        found.append([matches, f"the {attr!r} {key!r}, which is given as the {role}"])
    return found


def measured_edges(
    context: Context, graph: Graph, direction: EdgeDirection, name: str | None, meaning: str
) -> list[Any]:
    """A kernel's first arguments: edges, whether they go both ways, their amounts, and a label."""
    edges = graph.edges.reversed() if direction == "incoming edges" else graph.edges
    numbers = None if name is None else edge_weights(context, graph, name)
    return [edges, direction == "all edges", numbers, f"The {meaning} {name!r}"]


def sum_type(graph: Graph, name: str | None) -> DType:
    """Counts of edges, and sums of integers, are integers."""
    whole = name is None or graph.edge_attributes[name].dtype.is_integer()
    return pl.Int64 if whole else pl.Float64
