"""Boxes that recognize the same vertex in two data sets by its neighbors."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Range,
    TextVertexAttribute,
    box,
)
from kiteboxes.boxes.shared.algorithm_input import Count, weighted_network
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.boxes.shared.segment_links import relinked, relinking
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.fingerprinting import Scoring, match_across_links, match_by_names
from kiteboxes.metagraph import Attribute, EdgeBundle, Operation, VertexSet
from kiteboxes.operations.stoppable import stoppable
from kiteboxes.state import Graph, Segmentation

Weighting = Literal["InverseInDegree", "InDegree", "InverseInDegreeBasedHybrid"]
Similarity = Annotated[float, Range(0, 1)]
Preference = Annotated[float, Range(0)]
MATCH_COUNT = "fingerprinting matches found"


@box("Fingerprint based on attributes", Category.GRAPH_COMPUTATION)
def fingerprint_based_on_attributes(
    context: Context,
    graph: Graph,
    *,
    left_name: TextVertexAttribute,
    right_name: TextVertexAttribute,
    weights: Strength | None = None,
    min_overlap: Count = 1,
    min_similarity: Similarity = 0.5,
    weighting_mode: Weighting = "InverseInDegree",
    multi_neighbors_preference: Preference = 0.0,
    run_anyway: bool = False,
) -> Graph:
    """Pairs vertices that have only one name with those that have only the other, by their edges.

    The similarity of two vertices is the worth of the out-neighbors that both have, over that of
    those that either has. The most similar pairs are taken first, and of equals the earlier
    vertices. Each matched vertex gets its partner's name, and `<its own name> similarity score`.
    The graph attribute `fingerprinting matches found` counts the pairs.

    Loops are ignored, and without weights parallel edges count once. It takes a step for each left
    vertex, right vertex and neighbor that they share, on one machine.

    Args:
        left_name: The name in one data set.
        right_name: The name in the other. Vertices with both or neither are only neighbors.
        weights: A strength. The lesser of two weights counts as shared, and those of parallel edges
            add up.
        min_overlap: The fewest neighbors that a pair must share.
        min_similarity: The lowest similarity of a pair.
        weighting_mode: A neighbor's worth: 1 over its weighted in-degree, or that degree itself.
            The hybrid is like the first, up to 1, but a neighbor that only the right vertex has is
            worth 1 minus that.
        multi_neighbors_preference: Added to the divisor, which favors pairs with many neighbors.
        run_anyway: Start even if it would take hours.
    """
    if left_name == right_name:
        raise KiteboxesError("'left_name' and 'right_name' must be two different attributes.")
    left, right = graph.vertex_attributes[left_name], graph.vertex_attributes[right_name]
    only = pl.col("own").is_not_null() & pl.col("other").is_null()
    sides = [
        ops.derive(only, graph.vertices, own=a, other=b) for a, b in ((left, right), (right, left))
    ]
    network = weighted_network(context, graph, weights, STRENGTH, "outgoing edges")
    scoring = Scoring(
        min_overlap, min_similarity, weighting_mode, multi_neighbors_preference, run_anyway
    )
    op = stoppable(match_by_names, network, *sides, scoring)
    pairs, scores = _matches(op, graph.vertices, graph.vertices)
    made = {}
    for name, side in {left_name: pairs, right_name: pairs.reversed()}.items():
        own = graph.vertex_attributes[name]
        given = ops.take(ops.take(own, side.src), ops.invert(side.dst))
        made[name] = ops.derive(pl.coalesce("own", "given"), graph.vertices, own=own, given=given)
        made[f"{name} similarity score"] = ops.take(scores, ops.invert(side.src))
    return graph.with_vertex_attributes(made).with_graph_attributes(
        {MATCH_COUNT: ops.count(pairs.rows)}
    )


@box("Link base graph and segmentation by fingerprint", Category.USE_SEGMENTATION)
@relinking
def link_base_graph_and_segmentation_by_fingerprint(
    graph: Segmentation,
    *,
    min_overlap: Count = 1,
    min_similarity: Similarity = 0.0,
    weighting_mode: Weighting = "InverseInDegree",
    multi_neighbors_preference: Preference = 0.0,
    run_anyway: bool = False,
    update_size: bool = True,
) -> Graph:
    """Extends a few known links between two graphs to a one-to-one matching, by their edges.

    The neighbors of a vertex or segment are itself, its out-neighbors, and whatever those are
    linked to. Pairs are scored and chosen as in Fingerprint based on attributes, with the vertices
    on the left, and they replace the links. Both sides get `fingerprinting_similarity_score`, and
    the segmentation the graph attribute `fingerprinting matches found`.

    Both sides need edges. Weights, loops and parallel edges play no part. It takes a step for each
    vertex, segment and neighbor that they share, on one machine.

    Args:
        min_overlap: The fewest neighbors that a pair must share. Both ends of a link count.
        min_similarity: The lowest similarity of a pair.
        weighting_mode: A neighbor's worth, as in Fingerprint based on attributes. The in-degree of
            a shared neighbor is the mean of those on the two sides.
        multi_neighbors_preference: Added to the divisor, which favors pairs with many neighbors.
        run_anyway: Start even if it would take hours.
    """
    base, segments = graph.base, graph.segments
    scoring = Scoring(
        min_overlap, min_similarity, weighting_mode, multi_neighbors_preference, run_anyway
    )
    edges = seen_from(base).edges, seen_from(segments).edges
    op = stoppable(match_across_links, *edges, graph.links, scoring)
    pairs, scores = _matches(op, base.vertices, segments.vertices)
    of_base, of_segments = (
        {"fingerprinting_similarity_score": ops.take(scores, ops.invert(end))}
        for end in (pairs.src, pairs.dst)
    )
    segments = relinked(segments, pairs, update_size).with_vertex_attributes(of_segments)
    segments = segments.with_graph_attributes({MATCH_COUNT: ops.count(pairs.rows)})
    return graph.with_base(
        base.with_vertex_attributes(of_base).with_segmentation(graph.name, segments)
    )


def _matches(op: Operation, left: VertexSet, right: VertexSet) -> tuple[EdgeBundle, Attribute]:
    rows = op.vertex_set()
    pairs = EdgeBundle(op.positions("left", rows, left), op.positions("right", rows, right))
    return pairs, op.attribute("score", rows, pl.Float64)
