"""Boxes that score how central each vertex or edge is."""

from typing import Annotated, Any, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.algorithms.reading import Count, plain_network, weighted_network
from kiteboxes.boxes.declare import Category, Context, Name, NumericEdgeAttribute, Range, box
from kiteboxes.boxes.directions import EdgeDirection
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import betweenness, closeness, fires, local_scores, spectral
from kiteboxes.kernels.algorithms.effort import Sampling
from kiteboxes.metagraph import Operation
from kiteboxes.operations.stoppable import stoppable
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
    "K-Path",
    "Katz",
    "Laplacian",
    "Lin",
    "Sfigality",
]

_BY_STRENGTH = {
    "Eigenvector": spectral.eigenvector,
    "Katz": spectral.katz,
    "Laplacian": local_scores.laplacian,
    "Sfigality": local_scores.sfigality,
}
_TOWARDS = ("Average distance", "Harmonic", "Lin")


@box("Compute centrality", Category.GRAPH_COMPUTATION)
def compute_centrality(
    context: Context,
    graph: Graph,
    *,
    name: Name = "centrality",
    algorithm: Algorithm = "Average distance",
    direction: EdgeDirection = "outgoing edges",
    weight: NumericEdgeAttribute | None = None,
    estimate: bool = False,
    samples: Count = 1000,
    max_diameter: Annotated[float, Range(above=0)] | None = None,
    count_parallel_edges: bool = False,
    seed: int = 0,
    run_anyway: bool = False,
) -> Graph:
    """Scores how central each vertex is, by one of several measures.

    From the distances towards a vertex, over those that reach it: `Average distance` is their
    mean, or 0. `Harmonic` is the sum of their inverses. `Lin` is the squared number of those
    vertices, itself included, over the sum of distances, or 1.

    From the distances away from a vertex, over those that it reaches: `Closeness` is the inverse
    of their mean, times the share of other vertices reached. NetworkX gives the same for the
    direction "incoming edges". `Closeness (estimate)` is the inverse of their mean alone.
    `Harmonic Closeness` is the sum of their inverses over the number of other vertices.

    `Betweenness` counts the shortest paths through a vertex; paths that tie share one count.
    It counts ordered pairs, so for "all edges" it is twice the undirected value of NetworkX.
    `K-Path` counts the visits of short random walks, which prefer short edges.

    For all those, a weight is a length, and of parallel edges the shortest counts. Exact values
    take one search per vertex. If that would take over an hour, the box says so instead.

    For the rest, a weight is a strength, those of parallel edges add up, and the time is nearly
    linear. `Eigenvector` makes a score proportional to the sum of those that point at it, and
    needs a cycle. `Katz` solves x = a * (the sum of 1 + x over incoming edges) + 0.1, with
    a = 1 / (1 + the largest out-degree) and weights scaled down to at most 1. Both have unit
    Euclidean length. `Laplacian` is the Laplacian energy lost with the vertex. `Sfigality` is the
    share of neighbors that have more neighbors; it is undefined without any, and takes no weight.

    By default, loops are ignored. It runs on one machine; K-Path is NetworKit's.

    Args:
        name: The new vertex attribute.
        algorithm: The measure.
        direction: Follow the edges as they are, backwards, or both ways.
        weight: A length above 0, or a strength of at least 0; anything else is an error. Edges
            without one are left out and reported.
        estimate: For the measures made of shortest paths: search from only `samples` vertices.
            A vertex that none of them connects with scores like an isolated one.
        samples: The size of an estimate's sample. With as many as there are vertices, it is exact.
        max_diameter: For Average distance, Harmonic and Lin: ignore vertices further than this.
        count_parallel_edges: Keep parallel edges apart, and for "all edges" also an edge and its
            reverse, so that each makes a path or adds to a degree. Loops then add to degrees too.
        seed: Decides the sample, or the walks.
        run_anyway: Start even if it would take hours.
    """
    if algorithm == "Sfigality" and weight:
        raise KiteboxesError("Sfigality takes no weight. Leave `weight` empty.")
    if max_diameter is not None and algorithm not in _TOWARDS:
        context.notes.append(f"`max_diameter` has no effect on {algorithm}.")
    network = weighted_network(
        context,
        graph,
        weight,
        "strength" if algorithm in _BY_STRENGTH else "length",
        direction,
        loops=count_parallel_edges and algorithm in _BY_STRENGTH,
        parallel=count_parallel_edges,
    )
    sampled = estimate or algorithm.endswith("(estimate)")
    sampling = Sampling(samples if sampled else None, seed, run_anyway)
    op = _centrality(algorithm, network, sampling, max_diameter)
    return graph.with_vertex_attributes({name: op.attribute("scores", graph.vertices, pl.Float64)})


def _centrality(
    algorithm: Algorithm, network: dict[str, Any], sampling: Sampling, limit: float | None
) -> Operation:
    flipped = network | {"edges": network["edges"].reversed()}
    match algorithm:
        case "Betweenness" | "Betweenness (estimate)":
            return stoppable(betweenness.vertex_betweenness, network, sampling)
        case "Closeness (estimate)":
            return stoppable(closeness.closeness_estimate, flipped, sampling)
        case "Closeness" | "Harmonic Closeness":
            return stoppable(closeness.closeness, flipped, algorithm, None, sampling)
        case "K-Path":
            return ops.isolated(local_scores.k_path, network, sampling.seed, sampling.run_anyway)
    if algorithm in _TOWARDS:
        return stoppable(closeness.closeness, network, algorithm, limit, sampling)
    return stoppable(_BY_STRENGTH[algorithm], network)


@box("Compute edge betweenness", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_edge_betweenness(
    context: Context,
    graph: Graph,
    *,
    name: Name = "edge_betweenness",
    direction: EdgeDirection = "outgoing edges",
    weight: NumericEdgeAttribute | None = None,
    estimate: bool = False,
    samples: Count = 1000,
    seed: int = 0,
    run_anyway: bool = False,
) -> Graph:
    """Counts the shortest paths along each edge. Paths that tie share one count.

    It counts ordered pairs of vertices, so for "all edges" it is twice the undirected value of
    NetworkX. Parallel edges are one link: the shortest of them all show its score, and longer ones
    get 0, as loops do. It takes one search per vertex, on one machine. If that would take over an
    hour, the box says so instead.

    Args:
        name: The new edge attribute.
        direction: Follow the edges as they are, backwards, or both ways.
        weight: The length of each edge, above 0. Edges without one are left out and reported,
            and their score is undefined.
        estimate: Search from only `samples` vertices, and scale the counts up.
        samples: The size of that sample.
        seed: Decides the sample.
        run_anyway: Start even if it would take hours.
    """
    network = weighted_network(context, graph, weight, "length", direction)
    sampling = Sampling(samples if estimate else None, seed, run_anyway)
    op = stoppable(betweenness.edge_betweenness, network, sampling)
    return graph.with_edge_attributes({name: op.attribute("scores", graph.edges.rows, pl.Float64)})


@box("Compute HITS", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_hits(
    context: Context,
    graph: Graph,
    *,
    hub: Name = "hub",
    authority: Name = "authority",
    weight: NumericEdgeAttribute | None = None,
) -> Graph:
    """Scores hubs, which point at good authorities, and authorities, which good hubs point at.

    Each score sums to 1, or is 0 throughout if there are no edges. Edges are followed as they are,
    loops too, and without a weight parallel ones count once. It runs on one machine until the
    scores settle, and a round takes linear time.

    Args:
        hub: The new vertex attribute for the hub score.
        authority: The new vertex attribute for the authority score.
        weight: The strength of each edge. Those of parallel edges add up. Edges without one are
            left out and reported, and a negative one is an error.
    """
    if hub == authority:
        raise KiteboxesError("`hub` and `authority` need different names.")
    network = weighted_network(context, graph, weight, "strength", "outgoing edges", loops=True)
    op = stoppable(spectral.hits, network)
    names = {hub: "hub", authority: "authority"}
    return graph.with_vertex_attributes(
        {name: op.attribute(output, graph.vertices, pl.Float64) for name, output in names.items()}
    )


@box("Score edges with the forest fire model", Category.EDGE_ATTRIBUTES)
def score_edges_with_the_forest_fire_model(
    graph: Graph,
    *,
    name: Name = "forest_fire_score",
    spread_prob: Annotated[float, Range(high=1, above=0)] = 0.99,
    burn_ratio: Annotated[float, Range(above=0)] = 10,
    seed: int = 0,
    run_anyway: bool = False,
) -> Graph:
    """Scores each edge by how often random fires spread along it, from 0 to 1 for the most burnt.

    Keeping the edges that score high thins a graph and keeps much of its shape. Direction and
    weights play no part, parallel edges share one score, and loops get 0. The time grows with
    `burn_ratio` times the number of edges. It runs on one machine.

    Args:
        name: The new edge attribute.
        spread_prob: The chance that a burning vertex sets fire to one more neighbor.
        burn_ratio: Fires are lit until an edge has burnt this many times on average.
        seed: Decides the fires.
        run_anyway: Start even if it would take hours.
    """
    op = stoppable(
        fires.forest_fire, plain_network(graph), spread_prob, burn_ratio, seed, run_anyway
    )
    return graph.with_edge_attributes({name: op.attribute("scores", graph.edges.rows, pl.Float64)})
