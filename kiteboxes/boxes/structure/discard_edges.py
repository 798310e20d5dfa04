"""Boxes that discard all edges, or the loops."""

from kiteboxes.boxes.declare import Category, box
from kiteboxes.boxes.shared.edges import without_loops
from kiteboxes.state import Graph


@box("Discard edges", Category.SUBGRAPH)
def discard_edges(graph: Graph) -> Graph:
    """Removes the edges and their attributes. Boxes that need edges then ask for new ones."""
    return graph.with_edges(None)


@box("Discard loop edges", Category.SUBGRAPH)
def discard_loop_edges(graph: Graph) -> Graph:
    """Removes the edges that end where they start."""
    return without_loops(graph)
