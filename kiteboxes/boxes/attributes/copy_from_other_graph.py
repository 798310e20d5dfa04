"""The box that copies a graph attribute from one graph to another."""

from typing import Annotated

from kiteboxes.boxes.declare import Category, box, graph_attribute
from kiteboxes.state import Graph


@box("Copy graph attribute from other graph", Category.GRAPH_ATTRIBUTES)
def copy_graph_attribute_from_other_graph(
    destination: Graph,
    source: Graph,
    *,
    graph_attribute: Annotated[str, graph_attribute(of="source")],
    save_as: str = "",
) -> Graph:
    """Adds a graph attribute of the second graph to the first. The two need not be related.

    Args:
        graph_attribute: The graph attribute to copy from the second graph.
        save_as: The name of the copy, by default the original's. It replaces any graph attribute
            of that name.
    """
    copied = source.graph_attributes[graph_attribute]
    return destination.with_graph_attributes({save_as or graph_attribute: copied})
