"""The box that finds biconnected components."""

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.boxes.shared.segment_links import declared_segments
from kiteboxes.kernels.algorithms.biconnected_components import biconnected_components
from kiteboxes.state import Graph


@box("Find biconnected components", Category.BUILD_SEGMENTATION, lynxkite=[])
def find_biconnected_components(graph: Graph, *, name: Name = "biconnected_components") -> Graph:
    """Makes a segment of each largest part that stays connected when any one vertex is lost.

    Segments overlap at articulation points. A bridge makes a segment of two, and a vertex without
    neighbors is in none. The largest come first, and those of equal size are in the order of their
    members. Direction, weights, loops and parallel edges play no part. It takes linear time on one
    machine.

    Args:
        name: The new segmentation.
    """
    op = ops.isolated(biconnected_components, plain_network(graph))
    return graph.with_segmentation(name, declared_segments(graph, op))
