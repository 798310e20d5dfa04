"""Boxes that add a constant, random or rank attribute, or expose the internal ids."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Choice, Inputs, Name, box
from kiteboxes.boxes.declare.kinds import Options
from kiteboxes.boxes.shared.literals import Value, number
from kiteboxes.metagraph import Attribute, VertexSet
from kiteboxes.operations.rows import random_normal
from kiteboxes.state import Graph

ConstantType = Literal["number", "String"]
Distribution = Literal["Standard Normal", "Standard Uniform"]


def _constant(rows: VertexSet, text: str, kind: ConstantType) -> Attribute:
    value = number(text) if kind == "number" else pl.Series([text])
    return ops.derive(pl.lit(value[0], value.dtype), rows)


@box("Add constant vertex attribute", Category.VERTEX_ATTRIBUTES)
def add_constant_vertex_attribute(
    graph: Graph, *, name: Name, value: Value = "1", type: ConstantType = "number"
) -> Graph:
    """Gives every vertex the same value.

    Args:
        name: The new vertex attribute.
        value: The value. The number `1` is an integer, and `1.0` is a float.
        type: Whether the value is a number or text.
    """
    return graph.with_vertex_attributes({name: _constant(graph.vertices, value, type)})


@box("Add constant edge attribute", Category.EDGE_ATTRIBUTES)
def add_constant_edge_attribute(
    graph: Graph, *, name: Name = "weight", value: Value = "1", type: ConstantType = "number"
) -> Graph:
    """Gives every edge the same value.

    Args:
        name: The new edge attribute.
        value: The value. The number `1` is an integer, and `1.0` is a float.
        type: Whether the value is a number or text.
    """
    return graph.with_edge_attributes({name: _constant(graph.edges.rows, value, type)})


def _random(rows: VertexSet, distribution: Distribution, seed: int, stream: str) -> Attribute:
    draw = random_normal if distribution == "Standard Normal" else ops.random_uniform
    return draw(rows, seed, stream)


@box("Add random vertex attribute", Category.VERTEX_ATTRIBUTES)
def add_random_vertex_attribute(
    graph: Graph, *, name: Name = "random", dist: Distribution = "Standard Normal", seed: int = 0
) -> Graph:
    """Gives every vertex a random number.

    Args:
        name: The new vertex attribute.
        dist: The distribution: normal with mean 0 and standard deviation 1, or uniform in [0, 1).
        seed: The same seed and name give the same numbers. Another name gives independent numbers.
    """
    values = _random(graph.vertices, dist, seed, f"vertex attribute {name}")
    return graph.with_vertex_attributes({name: values})


@box("Add random edge attribute", Category.EDGE_ATTRIBUTES)
def add_random_edge_attribute(
    graph: Graph, *, name: Name = "random", dist: Distribution = "Standard Normal", seed: int = 0
) -> Graph:
    """Gives every edge a random number.

    Args:
        name: The new edge attribute.
        dist: The distribution: normal with mean 0 and standard deviation 1, or uniform in [0, 1).
        seed: The same seed and name give the same numbers. Another name gives independent numbers.
    """
    values = _random(graph.edges.rows, dist, seed, f"edge attribute {name}")
    return graph.with_edge_attributes({name: values})


def _sortable(inputs: Inputs) -> Options:
    graph = inputs.states["graph"]
    attributes = {**graph.edge_attributes, **graph.vertex_attributes}
    return {name: a.dtype for name, a in attributes.items() if not a.dtype.is_nested()}


@box("Add rank attribute", Category.VERTEX_ATTRIBUTES)
def add_rank_attribute(
    graph: Graph,
    *,
    rankattr: Name = "ranking",
    keyattr: Annotated[str, Choice("sortable attribute", _sortable)],
    order: Literal["ascending", "descending"] = "ascending",
) -> Graph:
    """Ranks the vertices or edges 0, 1, 2, ... by an attribute.

    If two have equal values, the earlier one gets the lower rank. Where the value is undefined or
    NaN, the rank is undefined.

    Args:
        rankattr: The new attribute. It is an edge attribute if `keyattr` is one.
        keyattr: The attribute to rank by. If both vertices and edges have an attribute of this
            name, the vertices are ranked.
        order: Whether rank 0 goes to the lowest value or the highest.
    """
    on_vertices = keyattr in graph.vertex_attributes
    key = (graph.vertex_attributes if on_vertices else graph.edge_attributes)[keyattr]
    if key.dtype.is_float():
        key = ops.derive(pl.col("key").fill_nan(None), key.rows, key=key)
    place = ops.invert(ops.sort([key], [order == "descending"]))
    rank = pl.when(pl.col("key").is_not_null()).then("place")
    add = graph.with_vertex_attributes if on_vertices else graph.with_edge_attributes
    return add({rankattr: ops.derive(rank, key.rows, key=key, place=place)})


@box("Expose internal vertex ID", Category.VERTEX_ATTRIBUTES)
def expose_internal_vertex_id(graph: Graph, *, name: Name = "id") -> Graph:
    """Numbers the vertices 0, 1, 2, ... in their present order.

    Args:
        name: The new vertex attribute. It replaces any attribute of that name, even the key.
    """
    return graph.with_vertex_attributes({name: ops.row_numbers(graph.vertices)})


@box("Expose internal edge ID", Category.EDGE_ATTRIBUTES)
def expose_internal_edge_id(graph: Graph, *, name: Name = "id") -> Graph:
    """Numbers the edges 0, 1, 2, ... in their present order.

    Args:
        name: The new edge attribute.
    """
    return graph.with_edge_attributes({name: ops.row_numbers(graph.edges.rows)})
