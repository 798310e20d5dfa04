"""Boxes that compare vertices by the neighbors that they share."""

from typing import Literal

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.numbers import PositiveInt
from kiteboxes.kernels.algorithms.neighbor_similarity import edge_similarity, most_similar
from kiteboxes.metagraph import DType, EdgeBundle, Operation
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph

Measure = Literal["Jaccard", "Adamic-Adar", "Common neighbors"]


@box("Compute neighbor similarity", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_neighbor_similarity(
    graph: Graph,
    *,
    name: Name = "similarity",
    measure: Measure = "Jaccard",
    direction: EdgeDirection = "all edges",
) -> Graph:
    """Scores each edge by the neighbors that its two ends share.

    Weights play no part. Parallel edges count once and get the same score. A loop makes no
    neighbor, and its score is undefined. It runs on one machine, and each edge costs the smaller
    degree of its ends.

    Args:
        name: The new edge attribute.
        measure: Common neighbors counts them. Jaccard divides that by the number of vertices next
            to either end. Adamic-Adar adds up 1 / ln(degree), so that hubs count for less.
        direction: The edges that lead from a vertex to its neighbors.
    """
    op = stoppable(edge_similarity, plain_network(graph, direction), measure)
    scores = op.attribute("scores", graph.edges.rows, _score_type(measure))
    return graph.with_edge_attributes({name: scores})


@box("Find similar vertices", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_similar_vertices(
    graph: Graph,
    *,
    name: Name = "similarity",
    measure: Measure = "Jaccard",
    direction: EdgeDirection = "all edges",
    top: PositiveInt = 10,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Replaces the edges with ones from each vertex to those whose neighbors are most like its own.

    Only vertices that share a neighbor are compared. Each vertex's edges come best first, and ties
    go to the earlier vertex. Weights and loops play no part, and parallel edges count once. It runs
    on one machine, and costs the sum of the squared degrees, so hubs make it slow.

    Args:
        name: The edge attribute with the score.
        measure: Common neighbors counts them. Jaccard divides that by the number of vertices next
            to either. Adamic-Adar adds up 1 / ln(degree), so that hubs count for less.
        direction: The edges that lead from a vertex to its neighbors. With edges from customers to
            products, "outgoing edges" compares the customers.
        top: The most edges that a vertex gets.
    """
    op = stoppable(most_similar, plain_network(graph, direction), measure, top, False, run_anyway)
    return _with_pairs(graph, name, measure, op)


@box("Predict links", Category.GRAPH_COMPUTATION, lynxkite=[])
def predict_links(
    graph: Graph,
    *,
    name: Name = "score",
    measure: Measure = "Adamic-Adar",
    top: PositiveInt = 10,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Replaces the edges with the likeliest missing ones, judged by shared neighbors.

    Each vertex gets edges to the best of those that it shares a neighbor with but has no edge to,
    so a pair can appear in both directions. They come best first, and ties go to the earlier
    vertex. Direction, weights and loops play no part, and parallel edges count once. It runs on one
    machine, and costs the sum of the squared degrees, so hubs make it slow.

    Args:
        name: The edge attribute with the score.
        measure: Common neighbors counts them. Jaccard divides that by the number of vertices next
            to either. Adamic-Adar adds up 1 / ln(degree), so that hubs count for less.
        top: The most edges that a vertex gets.
    """
    op = stoppable(most_similar, plain_network(graph), measure, top, True, run_anyway)
    return _with_pairs(graph, name, measure, op)


def _with_pairs(graph: Graph, name: str, measure: Measure, op: Operation) -> Graph:
    pairs = op.table({"score": _score_type(measure)}, "pairs")
    ends = (op.positions(f"pairs.{end}", pairs.rows, graph.vertices) for end in ("src", "dst"))
    return graph.with_edges(EdgeBundle(*ends), {name: pairs["score"]})


def _score_type(measure: Measure) -> DType:
    return pl.Int64 if measure == "Common neighbors" else pl.Float64
