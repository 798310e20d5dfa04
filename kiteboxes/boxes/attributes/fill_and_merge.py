"""Boxes that fill in undefined values, from a constant or from another attribute."""

from collections.abc import Mapping

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, EdgeAttribute, Name, VertexAttribute, box
from kiteboxes.boxes.shared.literals import Value, literal
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.unifying import first_defined
from kiteboxes.state import Graph, Table


def _filled(table: Table, fill: Mapping[str, str]) -> dict[str, Attribute]:
    def filled(name: str) -> Attribute:
        value = literal(fill[name], table[name].dtype)
        return first_defined(table[name], ops.derive_scalar(pl.lit(value).first()), name)

    return {name: filled(name) for name in fill if fill[name]}


@box("Fill vertex attributes with constant default values", Category.VERTEX_ATTRIBUTES)
def fill_vertex_attributes_with_constant_default_values(
    graph: Graph, *, fill: dict[VertexAttribute, Value] = {}
) -> Graph:
    """Gives a value to the vertices where an attribute is undefined.

    NaN and empty text count as defined. Integers become floats only if the value has a fraction.

    Args:
        fill: The value for each attribute, such as `{"income": 0}`. An empty value is skipped.
    """
    return graph.with_vertex_attributes(_filled(graph.vertex_table, fill))


@box("Fill edge attributes with constant default values", Category.EDGE_ATTRIBUTES)
def fill_edge_attributes_with_constant_default_values(
    graph: Graph, *, fill: dict[EdgeAttribute, Value] = {}
) -> Graph:
    """Gives a value to the edges where an attribute is undefined.

    NaN and empty text count as defined. Integers become floats only if the value has a fraction.

    Args:
        fill: The value for each attribute, such as `{"weight": 1}`. An empty value is skipped.
    """
    return graph.with_edge_attributes(_filled(graph.edge_table, fill))


@box("Merge two vertex attributes", Category.VERTEX_ATTRIBUTES)
def merge_two_vertex_attributes(
    graph: Graph, *, name: Name, attr1: VertexAttribute, attr2: VertexAttribute
) -> Graph:
    """Makes a vertex attribute from one attribute where that is defined, and another elsewhere.

    The two originals stay as they are.

    Args:
        name: The new vertex attribute.
        attr1: The attribute to prefer.
        attr2: The attribute to use where `attr1` is undefined. The two must have the same type, or
            both be numbers.
    """
    table = graph.vertex_table
    return graph.with_vertex_attributes({name: first_defined(table[attr1], table[attr2], name)})


@box("Merge two edge attributes", Category.EDGE_ATTRIBUTES)
def merge_two_edge_attributes(
    graph: Graph, *, name: Name, attr1: EdgeAttribute, attr2: EdgeAttribute
) -> Graph:
    """Makes an edge attribute from one attribute where that is defined, and another elsewhere.

    The two originals stay as they are.

    Args:
        name: The new edge attribute.
        attr1: The attribute to prefer.
        attr2: The attribute to use where `attr1` is undefined. The two must have the same type, or
            both be numbers.
    """
    table = graph.edge_table
    return graph.with_edge_attributes({name: first_defined(table[attr1], table[attr2], name)})
