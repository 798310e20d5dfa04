"""Boxes that expose the internal ids of vertices and edges."""

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.state import Graph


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
