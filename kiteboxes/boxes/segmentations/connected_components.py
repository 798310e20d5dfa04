"""The connected components box."""

from typing import Literal

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.operations.programs import connected_components
from kiteboxes.state import Graph, segments_by


@box("Find connected components", Category.BUILD_SEGMENTATION)
def find_connected_components(
    graph: Graph,
    *,
    name: Name = "connected_components",
    directions: Literal["ignore directions", "require both directions"] = "ignore directions",
) -> Graph:
    """Makes one segment for each group of vertices that paths connect.

    Every vertex is in exactly one segment, an isolated one too. Segments are in the order of
    their first vertices. It takes near-linear time and runs sharded.

    Args:
        name: The new segmentation.
        directions: "ignore directions" gives the weakly connected components. "require both
            directions" follows only pairs with an edge each way. That is stricter than strongly
            connected: a one-way cycle falls apart.
    """
    linked = graph if directions == "ignore directions" else seen_from(graph, "symmetric neighbors")
    segments, _ = segments_by(connected_components(linked.edges, linked.sharding))
    return graph.with_segmentation(name, segments)
