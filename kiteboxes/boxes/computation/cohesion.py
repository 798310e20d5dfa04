"""Boxes about tightly knit vertices: triangles, cores and cliques."""

from typing import Annotated, Any, Literal

import polars as pl

from kiteboxes.boxes.declare import Category, Name, Range, box
from kiteboxes.boxes.shared.algorithm_input import Count, plain_network
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import cliques, infocom, k_core, triangles
from kiteboxes.metagraph import EdgeBundle, Operation
from kiteboxes.operations.stoppable import stoppable
from kiteboxes.state import Graph, standard_segments


@box(
    "Compute clustering coefficient",
    Category.GRAPH_COMPUTATION,
    lynxkite=["Compute clustering coefficient", "Approximate clustering coefficient"],
)
def compute_clustering_coefficient(
    graph: Graph,
    *,
    name: Name = "clustering_coefficient",
    directed: bool = True,
    below_two_neighbors: Literal["0", "1", "undefined"] = "0",
) -> Graph:
    """Gives each vertex the share of possible edges between its neighbors that exist.

    Neighbors are those with an edge in either direction. Weights, loops and parallel edges play no
    part. The result is exact. It takes at most edges^1.5 steps, on one machine.

    Args:
        name: The new vertex attribute.
        directed: In a directed graph, two neighbors can have an edge each way, so a one-way
            triangle scores 0.5. Turn this off to let one edge link them fully, as it always does
            in an undirected graph.
        below_two_neighbors: The value of a vertex with no pair of neighbors. NetworkX and
            Graphalytics give 0, and LynxKite 1. "undefined" keeps them out of averages.
    """
    otherwise = None if below_two_neighbors == "undefined" else float(below_two_neighbors)
    directed = directed and graph.directed
    op = stoppable(triangles.clustering_coefficients, plain_network(graph), directed, otherwise)
    return graph.with_vertex_attributes({name: op.attribute("shares", graph.vertices, pl.Float64)})


@box("Count triangles", Category.GRAPH_COMPUTATION, lynxkite=[])
def count_triangles(graph: Graph, *, name: Name = "triangle_count", bothdir: bool = False) -> Graph:
    """Counts the triangles that each vertex is in. A third of the sum is the graph's count.

    Weights, loops and parallel edges play no part. It takes at most edges^1.5 steps, on one
    machine.

    Args:
        name: The new vertex attribute.
        bothdir: Two vertices are linked only if edges run both ways. By default, one is enough.
    """
    op = stoppable(triangles.triangle_counts, _linked(graph, bothdir))
    return graph.with_vertex_attributes({name: op.attribute("counts", graph.vertices, pl.Int64)})


@box(
    "Compute embeddedness",
    Category.GRAPH_COMPUTATION,
    lynxkite=["Compute embeddedness", "Approximate embeddedness"],
)
def compute_embeddedness(graph: Graph, *, name: Name = "embeddedness") -> Graph:
    """Counts, for each edge, the neighbors that its two ends have in common.

    Direction, weights and parallel edges play no part. A loop makes no neighbor, and gets the
    number of its vertex's neighbors. The result is exact. It takes at most edges^1.5 steps, on one
    machine.

    Args:
        name: The new edge attribute.
    """
    op = stoppable(triangles.embeddedness, plain_network(graph))
    return graph.with_edge_attributes({name: op.attribute("counts", graph.edges.rows, pl.Int64)})


@box("Find k-core decomposition", Category.GRAPH_COMPUTATION)
def find_k_core_decomposition(
    graph: Graph, *, name: Name = "core", count_parallel_edges: bool = False
) -> Graph:
    """Gives each vertex the largest k for which it is in a group where all have k neighbors.

    Direction, weights and loops play no part. It takes nearly linear time, on one machine.

    Args:
        name: The new vertex attribute.
        count_parallel_edges: Count edges instead of neighbors, so that parallel edges, and an
            edge and its reverse, each count.
    """
    network = plain_network(graph, parallel=count_parallel_edges)
    op = stoppable(k_core.core_numbers, network)
    return graph.with_vertex_attributes({name: op.attribute("cores", graph.vertices, pl.Int64)})


@box("Find triangles", Category.BUILD_SEGMENTATION)
def find_triangles(graph: Graph, *, name: Name = "triangles", bothdir: bool = False) -> Graph:
    """Makes one segment for each three vertices that are all linked to each other.

    Segments are in the order of their members. Weights, loops and parallel edges play no part. It
    takes at most edges^1.5 steps, on one machine, and refuses a list that cannot fit in memory. For
    the number alone, Count triangles is much cheaper.

    Args:
        name: The new segmentation.
        bothdir: Two vertices are linked only if edges run both ways. By default, one is enough.
    """
    op = stoppable(triangles.list_triangles, _linked(graph, bothdir))
    return graph.with_segmentation(name, _segments(graph, op))


@box("Find maximal cliques", Category.BUILD_SEGMENTATION)
def find_maximal_cliques(
    graph: Graph,
    *,
    name: Name = "maximal_cliques",
    bothdir: bool = False,
    min: Count = 3,
    run_anyway: bool = False,
) -> Graph:
    """Makes one segment for each group of vertices that are all linked and that none can join.

    Segments overlap, and a vertex may be in none. They are numbered by falling size, and equal
    ones by their members. Weights, loops and parallel edges play no part.

    It runs on one machine. Sparse graphs are quick, but a dense core can hold exponentially many
    cliques. The box estimates their number first, and says so if they would not fit in memory or
    would take over an hour.

    Args:
        name: The new segmentation.
        bothdir: Two vertices are linked only if edges run both ways. By default, one is enough.
        min: The fewest vertices that a clique must have.
        run_anyway: Start whatever the estimate. It still stops before memory runs out.
    """
    op = stoppable(cliques.maximal_cliques, _linked(graph, bothdir), min, run_anyway)
    return graph.with_segmentation(name, _segments(graph, op))


@box("Find infocom communities", Category.BUILD_SEGMENTATION)
def find_infocom_communities(
    graph: Graph,
    *,
    cliques_name: Name = "maximal_cliques",
    communities_name: Name = "communities",
    bothdir: bool = False,
    min_cliques: Count = 3,
    adjacency_threshold: Annotated[float, Range(0, 1)] = 0.6,
    run_anyway: bool = False,
) -> Graph:
    """Finds overlapping communities by joining maximal cliques that share many vertices.

    Cliques of a and b vertices are joined if they share at least one, and at least
    `adjacency_threshold * (a + b) * (a^2 + b^2) / (4ab)`. A community has the vertices of all
    cliques that are joined, directly or not. A vertex in no clique is in no community.

    Both cliques and communities are numbered by falling size, and equal ones by their members.
    Weights, loops and parallel edges play no part. It runs on one machine. On top of Find maximal
    cliques, it takes a step for every two cliques that share a vertex.

    Args:
        cliques_name: The new segmentation of cliques.
        communities_name: The new segmentation of communities.
        bothdir: Two vertices are linked only if edges run both ways. By default, one is enough.
        min_cliques: The fewest vertices that a clique must have.
        adjacency_threshold: Higher values give more and smaller communities.
        run_anyway: Start even if it would take hours.
    """
    if cliques_name == communities_name:
        raise KiteboxesError("`cliques_name` and `communities_name` need different names.")
    graph = find_maximal_cliques(
        graph, name=cliques_name, bothdir=bothdir, min=min_cliques, run_anyway=run_anyway
    )
    links = graph.segmentations[cliques_name].parent_links
    op = stoppable(infocom.infocom_communities, links, adjacency_threshold, run_anyway)
    return graph.with_segmentation(communities_name, _segments(graph, op))


def _linked(graph: Graph, bothdir: bool) -> dict[str, Any]:
    return plain_network(
        seen_from(graph, "symmetric neighbors") if bothdir and graph.directed else graph
    )


def _segments(graph: Graph, op: Operation) -> Graph:
    segments, links = op.vertex_set("segments"), op.vertex_set("links")
    member = op.positions("member", links, graph.vertices)
    return standard_segments(EdgeBundle(member, op.positions("segment", links, segments)))
