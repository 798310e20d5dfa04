"""Boxes that count triangles, and compute the clustering coefficient and embeddedness from them."""

from typing import Literal

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import BothDirections, linked_network, plain_network
from kiteboxes.kernels.algorithms import triangles
from kiteboxes.kernels.algorithms.triangles import clustering_coefficients, embeddedness
from kiteboxes.operations.gather_or_shard import shard_if_large
from kiteboxes.operations.sharded.triangles import sharded_clustering, sharded_triangle_counts
from kiteboxes.operations.single_machine import NOTICES_STOP, stoppable
from kiteboxes.state import Graph


@box("Count triangles", Category.GRAPH_COMPUTATION, lynxkite=[])
def count_triangles(
    graph: Graph, *, name: Name = "triangle_count", bothdir: BothDirections = False
) -> Graph:
    """Counts the triangles that each vertex is in. A third of the sum is the graph's count.

    Weights, loops and parallel edges play no part. It takes at most edges^1.5 steps, and runs
    sharded on a graph too large for one worker.

    Args:
        name: The new vertex attribute.
    """
    network = linked_network(graph, bothdir, loops=True)
    op = stoppable(triangles.triangle_counts, network.csr, quick_rows=NOTICES_STOP)
    counts, edges = op.attribute("counts", graph.vertices, pl.Int64), network.edges
    shard_if_large(op, edges, lambda tasks: {counts: sharded_triangle_counts(tasks, edges)})
    return graph.with_vertex_attributes({name: counts})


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
    part. The result is exact. It takes at most edges^1.5 steps, and runs sharded on a graph too
    large for one worker.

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
    network = plain_network(graph, "outgoing edges" if directed else "all edges", loops=True)
    csrs = network.csr, network.incoming if directed else None
    op = stoppable(clustering_coefficients, *csrs, otherwise, quick_rows=NOTICES_STOP)
    shares, edges = op.attribute("shares", graph.vertices, pl.Float64), network.edges
    shard_if_large(
        op, edges, lambda tasks: {shares: sharded_clustering(tasks, edges, directed, otherwise)}
    )
    return graph.with_vertex_attributes({name: shares})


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
    op = stoppable(embeddedness, plain_network(graph))
    return graph.with_edge_attributes({name: op.attribute("counts", graph.edges.rows, pl.Int64)})
