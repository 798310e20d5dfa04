"""Boxes that find communities by Infomap, and communities that overlap."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, Range, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, weighted_network
from kiteboxes.boxes.shared.segment_links import declared_segments
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.kernels.algorithms.infomap import infomap
from kiteboxes.kernels.algorithms.local_communities import overlapping_communities
from kiteboxes.state import Graph, segments_by


@box("Find communities with Infomap", Category.BUILD_SEGMENTATION, lynxkite=[])
def find_communities_with_infomap(
    context: Context,
    graph: Graph,
    *,
    name: Name = "communities",
    weight: Strength | None = None,
    seed: int = 0,
) -> Graph:
    """Splits the vertices into communities in which a random walk stays for long.

    It minimizes Infomap's two-level map equation, and tends to find smaller communities than
    modularity does. Every vertex is in exactly one segment. Segments are numbered from 0, the
    largest first. The segmentation gets the graph attribute `code_length`, the bits that describe
    a step of the walk. Lower is better, and it is undefined without edges.

    Direction and loops are ignored, and without a weight parallel edges count once. It takes nearly
    linear time on one machine.

    Args:
        name: The new segmentation.
        weight: The strength of each edge. Those between the same two vertices add up.
        seed: Decides the order in which vertices are tried.
    """
    op = ops.isolated(infomap, weighted_network(context, graph, weight, STRENGTH), seed)
    segments, _ = segments_by(op.attribute("labels", graph.vertices, pl.Int64))
    length = {"code_length": op.scalar("code_length", pl.Float64)}
    return graph.with_segmentation(name, segments.with_graph_attributes(length))


@box("Find overlapping communities", Category.BUILD_SEGMENTATION, lynxkite=[])
def find_overlapping_communities(
    context: Context,
    graph: Graph,
    *,
    name: Name = "communities",
    weight: Strength | None = None,
    resolution: Annotated[float, Range(0.8, 4)] = 1.0,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Grows communities from random vertices until each vertex is in one or more, by LFM.

    A community takes in and gives up vertices while that raises its fitness: the weight inside it,
    over its members' summed degrees to the power of `resolution`. The largest segments come first.

    Direction and loops are ignored, and without a weight parallel edges count once. It runs on one
    machine. A community costs its size times the number of its neighbors, so hubs make it slow.

    Args:
        name: The new segmentation.
        weight: The strength of each edge. Those between the same two vertices add up.
        resolution: Higher values give smaller communities.
        seed: Decides where communities start, and breaks ties.
    """
    network = weighted_network(context, graph, weight, STRENGTH)
    op = ops.isolated(overlapping_communities, network, resolution, seed, run_anyway)
    return graph.with_segmentation(name, declared_segments(graph, op))
