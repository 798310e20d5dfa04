"""Helpers for the boxes that treat a graph as points in a hyperbolic disk."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Range
from kiteboxes.metagraph import Attribute, Operation
from kiteboxes.state import Graph

Exponent = Annotated[float, Range(above=0, high=1)]


def finite_coordinates(graph: Graph, radial: str, angular: str) -> list[Attribute]:
    """The two coordinates as floats. Both are undefined where either is not finite."""
    inputs = {"r": graph.vertex_attributes[radial], "a": graph.vertex_attributes[angular]}
    numbers = [pl.col(name).cast(pl.Float64) for name in inputs]
    placed = pl.all_horizontal(number.is_finite() for number in numbers)
    return [
        ops.derive(pl.when(placed).then(number), graph.vertices, **inputs) for number in numbers
    ]


def with_coordinates(graph: Graph, op: Operation) -> Graph:
    return graph.with_vertex_attributes(
        {name: op.attribute(name, graph.vertices, pl.Float64) for name in ("radial", "angular")}
    )
