"""The parameters that routes and flows share."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import SharedHelp, VertexAttribute
from kiteboxes.boxes.shared import literals
from kiteboxes.boxes.shared.keys import key_unless_set
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.source_and_target import only_vertex
from kiteboxes.metagraph import DType, Scalar
from kiteboxes.state import Graph

ChosenBy = Annotated[
    VertexAttribute,
    SharedHelp("The vertex attribute that the two are chosen by. By default, the graph's key."),
]


def source_and_target(graph: Graph, attr: str | None, source: str, target: str) -> list[Scalar]:
    roles = {"source": source, "target": target}
    return [chosen_vertex(graph, attr, key, role) for role, key in roles.items()]


def chosen_vertex(graph: Graph, attr: str | None, key: str, role: str) -> Scalar:
    """The position of the one vertex whose `attr` is `key`. `role` is "source" or "target"."""
    attr = key_unless_set(graph, attr, "attr")
    values = graph.vertex_attributes[attr]
    try:
        equal = literals.one_of(pl.col("value"), values.dtype, [key])
    except KiteboxesError as error:
        raise KiteboxesError(f"The {role} is chosen by its {attr!r}: {error}") from None
    matches = ops.select(ops.derive(equal, graph.vertices, value=values))
    condition = f"the {attr!r} {key!r}, which is given as the {role}"
    return ops.gathered(only_vertex, matches, condition).scalar("position", pl.Int64)


def sum_type(graph: Graph, name: str | None) -> DType:
    """Counts of edges, and sums of integers, are integers."""
    whole = name is None or graph.edge_attributes[name].dtype.is_integer()
    return pl.Int64 if whole else pl.Float64
