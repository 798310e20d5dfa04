"""Boxes that find the most central vertices and groups, without an exact score for every vertex."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, Range, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, weighted_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.numbers import PositiveInt
from kiteboxes.boxes.shared.weights import POSITIVE_LENGTH, PositiveLength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import group_centrality, top_closeness
from kiteboxes.kernels.algorithms.bounded_betweenness import bounded_betweenness
from kiteboxes.state import Graph


@box("Find top vertices by closeness", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_top_vertices_by_closeness(
    context: Context,
    graph: Graph,
    *,
    name: Name = "closeness",
    top: PositiveInt = 10,
    measure: top_closeness.Measure = "Harmonic Closeness",
    direction: EdgeDirection = "outgoing edges",
    weight: PositiveLength | None = None,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Finds exactly the vertices that are nearest to all others, far sooner than scoring them all.

    They get the score that Compute centrality gives, and `<name>_rank` from 1. Both are undefined
    for the other vertices. Loops play no part, and only the shortest of parallel edges counts.

    It runs on one machine, and gives up each search once its source cannot win. That saves most of
    the work where paths are short, and little on a road network.

    Args:
        name: The new vertex attribute.
        top: How many vertices to find. Of those that tie for the last place, the same graph
            always gives the same ones.
        measure: Harmonic Closeness is the mean of 1 / distance to the other vertices. Closeness is
            1 / the mean distance to those that are reached, times their share.
        direction: Follow the edges from each vertex as they are, backwards, or both ways.
        weight: For Harmonic Closeness: the length of each edge, or else 1.
    """
    if weight and measure == "Closeness":
        raise KiteboxesError("Closeness takes no weight here. Choose Harmonic Closeness.")
    network = weighted_network(context, graph, weight, POSITIVE_LENGTH, direction)
    op = ops.isolated(top_closeness.top_closeness, network, measure, top, run_anyway)
    scores = op.attribute("scores", graph.vertices, pl.Float64)
    ranks = op.attribute("ranks", graph.vertices, pl.Int64)
    return graph.with_vertex_attributes({name: scores, f"{name}_rank": ranks})


@box("Find a central group", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_a_central_group(
    context: Context,
    graph: Graph,
    *,
    name: Name = "in_central_group",
    size: PositiveInt = 5,
    measure: group_centrality.Measure = "Harmonic Closeness",
    direction: EdgeDirection = "outgoing edges",
    weight: PositiveLength | None = None,
    samples: Annotated[int, Range(100, 10_000_000)] = 2000,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Marks a few vertices that together cover the graph well, such as sites for depots or sensors.

    The most central vertices are often neighbors, and serve the same part of the graph. This picks
    one vertex at a time, for what it adds to the group. The result is good, but need not be the
    best. Loops play no part, and only the shortest of parallel edges counts.

    It runs on one machine. Degree takes linear time for each member, and Betweenness for each
    sample. Harmonic Closeness is quick where paths are short, and up to quadratic on roads.

    Args:
        name: The new vertex attribute, which is true for the members.
        size: The number of members, or all vertices if there are fewer.
        measure: Harmonic Closeness is the sum, over the other vertices, of 1 / the distance from
            the nearest member. Degree counts the members and their neighbors. Betweenness counts
            the shortest paths that pass through a member, and ignores direction.
        direction: Follow the edges from the members as they are, backwards, or both ways.
        weight: For Harmonic Closeness: the length of each edge, or else 1.
        samples: For Betweenness: how many random shortest paths to cover.
        seed: Decides those paths.
    """
    if weight and measure != "Harmonic Closeness":
        raise KiteboxesError(f"{measure} takes no weight. Unset it, or choose Harmonic Closeness.")
    followed: EdgeDirection = "all edges" if measure == "Betweenness" else direction
    network = weighted_network(context, graph, weight, POSITIVE_LENGTH, followed)
    settings = measure, size, samples, seed, run_anyway
    op = ops.isolated(group_centrality.central_group, network, *settings)
    return graph.with_vertex_attributes({name: op.attribute("members", graph.vertices, pl.Boolean)})


@box("Estimate betweenness within an error", Category.GRAPH_COMPUTATION, lynxkite=[])
def estimate_betweenness_within_an_error(
    context: Context,
    graph: Graph,
    *,
    name: Name = "betweenness",
    max_error: Annotated[float, Range(0.0001, 0.5)] = 0.02,
    confidence: Annotated[float, Range(0.5, 0.999999)] = 0.9,
    direction: EdgeDirection = "outgoing edges",
    weight: PositiveLength | None = None,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Estimates the share of all shortest paths that pass through each vertex, with a guarantee.

    The score is the Betweenness of Compute centrality with `ordered_pairs`, divided by n * (n - 1)
    for n vertices. Loops play no part, and only the shortest of parallel edges counts.

    It runs on one machine, and takes up to about 7 / `max_error` ** 2 searches, nearly regardless
    of the graph's size. A graph with fewer vertices than that gets the exact answer. NetworKit
    samples the paths of larger graphs without direction or weights, and our own search does the
    rest.

    Args:
        name: The new vertex attribute.
        max_error: How far any score may be from the truth. It is a difference, not a factor.
        confidence: The least chance that all scores are that close.
        direction: Follow the edges as they are, backwards, or both ways.
        weight: The length of each edge, or else 1.
        seed: Decides the sample.
    """
    network = weighted_network(context, graph, weight, POSITIVE_LENGTH, direction)
    op = ops.isolated(bounded_betweenness, network, max_error, 1 - confidence, seed, run_anyway)
    return graph.with_vertex_attributes({name: op.attribute("scores", graph.vertices, pl.Float64)})
