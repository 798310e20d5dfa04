"""The box that recognizes the same vertex in two data sets by its neighbors."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, TextVertexAttribute, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, weighted_network
from kiteboxes.boxes.shared.fingerprinting import MATCH_COUNT, Weighting, matched_pairs
from kiteboxes.boxes.shared.numbers import NonNegative, PositiveInt, Share
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.fingerprinting import Scoring, match_by_names
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Fingerprint based on attributes", Category.GRAPH_COMPUTATION)
def fingerprint_based_on_attributes(
    context: Context,
    graph: Graph,
    *,
    left_name: TextVertexAttribute,
    right_name: TextVertexAttribute,
    weights: Strength | None = None,
    min_overlap: PositiveInt = 1,
    min_similarity: Share = 0.5,
    weighting_mode: Weighting = "InverseInDegree",
    multi_neighbors_preference: NonNegative = 0.0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Pairs vertices that have only one name with those that have only the other, by their edges.

    Each out-neighbor has a worth, which `weighting_mode` sets. The similarity of two vertices is
    the worth of the out-neighbors that both have, divided by the worth of those that either has.
    The most similar pairs are taken first, and the earlier vertices win a tie. Each matched vertex
    gets its partner's name, and `<its own name> similarity score`. The graph attribute
    `fingerprinting matches found` counts the pairs.

    Loops are ignored, and without weights parallel edges count once. It takes a step for each left
    vertex, right vertex and neighbor that they share, on one machine.

    Args:
        left_name: The name in one data set.
        right_name: The name in the other. Vertices with both or neither are only neighbors.
        weights: The strength of each edge. Two vertices share a neighbor by the smaller of their
            two weights to it. The weights of parallel edges add up.
        min_overlap: The fewest neighbors that a pair must share.
        min_similarity: The lowest similarity of a pair.
        weighting_mode: A neighbor's worth: 1 over its weighted in-degree, or that degree itself.
            The hybrid is like the first, up to 1, but a neighbor that only the right vertex has is
            worth 1 minus that.
        multi_neighbors_preference: Added to the divisor, which favors pairs with many neighbors.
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
    pairs, scores = matched_pairs(op, graph.vertices, graph.vertices)
    made = {}
    for name, side in {left_name: pairs, right_name: pairs.reversed()}.items():
        own = graph.vertex_attributes[name]
        given = ops.take(ops.take(own, side.src), ops.invert(side.dst))
        made[name] = ops.derive(pl.coalesce("own", "given"), graph.vertices, own=own, given=given)
        made[f"{name} similarity score"] = ops.take(scores, ops.invert(side.src))
    return graph.with_vertex_attributes(made).with_graph_attributes(
        {MATCH_COUNT: ops.count(pairs.rows)}
    )
