"""The box that scores how central each vertex is."""

from dataclasses import replace
from typing import Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, NumericEdgeAttribute, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, weighted_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.numbers import Positive, PositiveInt
from kiteboxes.boxes.shared.weights import POSITIVE_LENGTH, STRENGTH
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import betweenness, closeness
from kiteboxes.kernels.algorithms.eigenvector_centrality import eigenvector_centrality
from kiteboxes.kernels.algorithms.k_path_centrality import k_path_centrality
from kiteboxes.kernels.algorithms.katz_centrality import katz_centrality
from kiteboxes.kernels.algorithms.laplacian_centrality import laplacian_centrality
from kiteboxes.kernels.algorithms.sfigality import sfigality
from kiteboxes.kernels.graph.work_estimates import Sampling
from kiteboxes.operations.matrix_methods import matrix_method
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph

Algorithm = Literal[
    "Average distance",
    "Betweenness",
    "Betweenness (estimate)",
    "Closeness",
    "Closeness (estimate)",
    "Eigenvector",
    "Harmonic",
    "Harmonic Closeness",
    "Inverse average distance (estimate)",
    "K-Path",
    "Katz",
    "Laplacian",
    "Lin",
    "Sfigality",
]

_BY_MATRIX = {"Eigenvector": eigenvector_centrality, "Katz": katz_centrality}
_BY_STRENGTH = (*_BY_MATRIX, "Laplacian", "Sfigality")
_TOWARDS = ("Average distance", "Harmonic", "Lin")


@box("Compute centrality", Category.GRAPH_COMPUTATION)
def compute_centrality(
    context: Context,
    graph: Graph,
    *,
    name: Name = "centrality",
    algorithm: Algorithm = "Harmonic",
    direction: EdgeDirection = "outgoing edges",
    weight: NumericEdgeAttribute | None = None,
    estimate: bool = False,
    samples: PositiveInt = 1000,
    max_diameter: Positive | None = None,
    count_parallel_edges: bool = False,
    ordered_pairs: bool = False,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Scores how central each vertex is, by one of several measures.

    Three measures use the distances to a vertex from the vertices that reach it. `Harmonic` is the
    sum of their inverses. `Lin` is the squared number of those vertices, itself included, divided
    by the sum of the distances. `Average distance` is their mean, so a high value means that the
    vertex is remote. If no other vertex reaches it, `Lin` is 1 and `Average distance` is 0.

    Three measures use the distances from a vertex to the vertices that it reaches. `Closeness` is
    the inverse of their mean, times the share of other vertices reached. NetworkX gives the same
    for the direction "incoming edges". `Harmonic Closeness` is the sum of their inverses, divided
    by the number of other vertices. `Inverse average distance (estimate)` is the inverse of their
    mean alone, so it is highest where little is reached.

    `Betweenness` counts the shortest paths through a vertex. Equally short paths share one count,
    and lengths that differ only by rounding are equal. A pair of vertices counts once in an
    undirected graph, and once each way in a directed one, also for "all edges". `K-Path` counts the
    visits of short random walks, which prefer short edges.

    For all the measures above, a weight is a length, and only the shortest of parallel edges
    counts. Exact values take one search per vertex. If that would take over an hour, the box says
    so instead.

    For the other measures, a weight is a strength, the weights of parallel edges add up, and the
    time is nearly linear. `Eigenvector` makes a vertex's score proportional to the sum of the
    scores of the vertices that point at it. It needs a graph with a cycle. `Katz` solves x = a *
    (the sum of 1 + x over incoming edges) + 0.1, with a = 1 / (1 + the largest out-degree) and
    weights scaled down to at most 1. Both have unit Euclidean length. `Laplacian` is the Laplacian
    energy lost with the vertex. `Sfigality` is the share of neighbors that have more neighbors; it
    is undefined without any, and takes no weight.

    By default, loops are ignored. On a cluster, `Eigenvector` and `Katz` leave a graph in shards if
    it is too large for one worker. The others run on one machine.

    Args:
        name: The new vertex attribute.
        algorithm: The measure. A name with "(estimate)" implies `estimate`.
        direction: Follow the edges as they are, backwards, or both ways.
        weight: A length, which must be above 0, or a strength, which must be finite. Edges are
            left out and reported where it is undefined, NaN, an infinite length or a negative
            strength.
        estimate: For the measures made of shortest paths: search from only `samples` vertices.
            A vertex that none of them connects with scores like an isolated one.
        samples: The size of an estimate's sample. With as many as there are vertices, it is exact.
        max_diameter: For Average distance, Harmonic and Lin: ignore vertices further than this.
        count_parallel_edges: Keep parallel edges apart, and for "all edges" also an edge and its
            reverse, so that each makes a path or adds to a degree. Loops then add to degrees too.
        ordered_pairs: For Betweenness: count a pair once each way in an undirected graph too.
        seed: Decides the sample, or the walks.
    """
    if algorithm == "Sfigality" and weight:
        raise KiteboxesError("Sfigality takes no weight. Leave `weight` empty.")
    if max_diameter is not None and algorithm not in _TOWARDS:
        context.notes.append(f"`max_diameter` has no effect on {algorithm}.")
    network = weighted_network(
        context,
        graph,
        weight,
        STRENGTH if algorithm in _BY_STRENGTH else POSITIVE_LENGTH,
        direction,
        loops=count_parallel_edges and algorithm in _BY_STRENGTH,
        parallel=count_parallel_edges,
    )
    sampled = estimate or algorithm.endswith("(estimate)")
    sampling = Sampling(samples if sampled else None, seed, run_anyway)
    flipped = replace(network, edges=network.edges.reversed())
    measure = algorithm.removesuffix(" (estimate)")
    if measure in _BY_MATRIX:
        [scores] = matrix_method(_BY_MATRIX[measure], network, "scores")
        return graph.with_vertex_attributes({name: scores})
    if measure == "Sfigality":
        op = ops.isolated(sfigality, network)
    elif measure == "Laplacian":
        op = stoppable(laplacian_centrality, network)
    elif measure in _TOWARDS:
        op = stoppable(closeness.closeness, network, measure, max_diameter, sampling)
    elif measure == "Betweenness":
        both_orders = ordered_pairs or graph.directed
        op = stoppable(betweenness.vertex_betweenness, network, sampling, both_orders)
    elif measure == "Inverse average distance":
        op = stoppable(closeness.inverse_average_distance, flipped, sampling)
    elif measure == "K-Path":
        op = ops.isolated(k_path_centrality, network, seed, run_anyway)
    else:
        op = stoppable(closeness.closeness, flipped, measure, None, sampling)
    return graph.with_vertex_attributes({name: op.attribute("scores", graph.vertices, pl.Float64)})
