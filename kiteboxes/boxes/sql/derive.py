"""Boxes that compute attributes and columns from SQL expressions."""

from kiteboxes.boxes.declare import Category, Name, Sql, box
from kiteboxes.operations.sql import expression
from kiteboxes.state import Graph


@box("Derive vertex attribute", Category.VERTEX_ATTRIBUTES)
def derive_vertex_attribute(graph: Graph, *, output: Name, expr: Sql) -> Graph:
    """Computes a vertex attribute from a SQL expression.

    Args:
        output: The new vertex attribute.
        expr: An expression over vertex and graph attributes, such as `age * 2`.
    """
    columns = {**graph.graph_attributes, **graph.vertex_attributes}
    return graph.with_vertex_attributes({output: expression(expr, graph.vertices, columns)})
