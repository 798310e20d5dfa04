"""The box that links vertices to segments that have similar neighbors."""

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.boxes.shared.fingerprinting import MATCH_COUNT, Weighting, matched_pairs
from kiteboxes.boxes.shared.numbers import NonNegative, PositiveInt, Share
from kiteboxes.boxes.shared.segment_links import UpdateSize, relinked
from kiteboxes.kernels.algorithms.fingerprinting import Scoring, match_across_links
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph, Segmentation


@box("Link base graph and segmentation by fingerprint", Category.USE_SEGMENTATION)
def link_base_graph_and_segmentation_by_fingerprint(
    graph: Segmentation,
    *,
    min_overlap: PositiveInt = 1,
    min_similarity: Share = 0.0,
    weighting_mode: Weighting = "InverseInDegree",
    multi_neighbors_preference: NonNegative = 0.0,
    run_anyway: RunAnyway = False,
    update_size: UpdateSize = True,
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
    """
    base, segments = graph.base, graph.segments
    scoring = Scoring(
        min_overlap, min_similarity, weighting_mode, multi_neighbors_preference, run_anyway
    )
    edges = seen_from(base).edges, seen_from(segments).edges
    op = stoppable(match_across_links, *edges, graph.links, scoring)
    pairs, scores = matched_pairs(op, base.vertices, segments.vertices)
    of_base, of_segments = (
        {"fingerprinting_similarity_score": ops.take(scores, ops.invert(end))}
        for end in (pairs.src, pairs.dst)
    )
    segments = relinked(segments, pairs, update_size).with_vertex_attributes(of_segments)
    segments = segments.with_graph_attributes({MATCH_COUNT: ops.count(pairs.rows)})
    return graph.with_base(
        base.with_vertex_attributes(of_base).with_segmentation(graph.name, segments)
    )
