"""Boxes that measure how central each segment is, and how firmly each vertex is in its segment."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import NUMERIC, Category, Context, Name, box, edge_attribute
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network, weighted_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.segment_links import partition
from kiteboxes.boxes.shared.weights import POSITIVE_LENGTH
from kiteboxes.kernels.algorithms.group_centrality import segment_closeness
from kiteboxes.kernels.algorithms.permanence import permanence
from kiteboxes.state import Graph, Segmentation
from kiteboxes.state.segmentation import group_or_singleton


@box("Compute segment closeness", Category.SEGMENTATION_ATTRIBUTES, lynxkite=[])
def compute_segment_closeness(
    context: Context,
    graph: Segmentation,
    *,
    name: Name = "closeness",
    direction: EdgeDirection = "outgoing edges",
    weight: Annotated[str, edge_attribute(NUMERIC, of="base")] | None = None,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Scores how near each segment, as a group, is to the vertices outside it.

    The score is the mean, over those vertices, of 1 / the distance from the nearest member. One
    that no member reaches counts as 0. It is undefined for a segment with no vertices or with all.
    Segments may overlap. Loops play no part, and only the shortest of parallel edges counts. It
    takes one search for each segment, on one machine.

    Args:
        name: The new segment attribute.
        direction: Follow the edges from the members as they are, backwards, or both ways.
        weight: The length of each edge, or else 1. Edges whose length is undefined, NaN or infinite
            are left out and reported, and one of 0 or less is an error.
    """
    network = weighted_network(context, graph.base, weight, POSITIVE_LENGTH, direction)
    op = ops.isolated(segment_closeness, network, graph.links, run_anyway)
    scores = op.attribute("scores", graph.segments.vertices, pl.Float64)
    return graph.with_segments(graph.segments.with_vertex_attributes({name: scores}))


@box("Compute permanence", Category.SEGMENTATION_ATTRIBUTES, lynxkite=[])
def compute_permanence(graph: Segmentation, *, name: Name = "permanence") -> Graph:
    """Scores how firmly each vertex belongs to its segment, from -1 to 1.

    It is I / (E * D) - (1 - C). Of the vertex's D neighbors, I are in its segment, and C is the
    share of their pairs that are linked. E is the most neighbors in any one other segment, or 1 if
    there are none. It is undefined for a vertex without neighbors.

    Segments must not overlap, and a vertex in no segment counts as a segment of its own. Direction,
    weights, loops and parallel edges play no part. It takes at most edges^1.5 steps, on one
    machine.

    Args:
        name: The new vertex attribute of the base graph.
    """
    op = ops.isolated(permanence, plain_network(graph.base), group_or_singleton(partition(graph)))
    scores = op.attribute("scores", graph.base.vertices, pl.Float64)
    return graph.with_base(graph.base.with_vertex_attributes({name: scores}))
