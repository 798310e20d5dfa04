"""Boxes that find connected and strongly connected components."""

from typing import Literal

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.kernels.algorithms.strongly_connected_components import strongly_connected_components
from kiteboxes.operations.gather_or_shard import shard_if_large
from kiteboxes.operations.programs import connected_components
from kiteboxes.operations.sharded.strong_components import sharded_strong_components
from kiteboxes.operations.single_machine import NOTICES_STOP, stoppable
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


@box("Find strongly connected components", Category.BUILD_SEGMENTATION, lynxkite=[])
def find_strongly_connected_components(
    graph: Graph, *, name: Name = "strongly_connected_components"
) -> Graph:
    """Makes a segment for each group of vertices that can all reach each other along the edges.

    Every vertex is in exactly one segment. Segments are numbered from 0, the largest first, and
    those of equal size are in the order of their first vertices. Weights, loops and parallel edges
    change nothing. It takes linear time, and runs sharded on a graph too large for one worker.

    Args:
        name: The new segmentation.
    """
    network, edges = plain_network(graph, "outgoing edges", loops=True), graph.edges
    op = stoppable(strongly_connected_components, network.csr, quick_rows=NOTICES_STOP)
    keys = op.attribute("keys", graph.vertices, pl.Int64)
    shard_if_large(
        op, edges, lambda tasks: {keys: sharded_strong_components(tasks, edges, graph.directed)}
    )
    return graph.with_segmentation(name, segments_by(keys)[0])
