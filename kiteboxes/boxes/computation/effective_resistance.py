"""Boxes that take a graph for a network of resistors, so that all paths count."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, Range, SharedHelp, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network
from kiteboxes.kernels.algorithms import effective_resistance
from kiteboxes.state import Graph

MaxError = Annotated[float, Range(0.001, 0.9)]
_SAMPLED = SharedHelp(
    "Direction and weights play no part, and parallel edges count once. It runs on one machine. Up "
    "to 2,000 vertices it is exact. Above that it samples random spanning trees, each in about "
    "linear time, and half the error takes four times as many."
)


@box("Compute electrical closeness", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_electrical_closeness(
    graph: Graph,
    *,
    name: Name = "electrical_closeness",
    measure: Literal["Electrical", "Forest"] = "Electrical",
    max_error: MaxError = 0.1,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Annotated[Graph, _SAMPLED]:
    """Scores how near each vertex is to the others by all paths, not just the shortest.

    The score is 1 / the mean distance to the other vertices, where the distance is the resistance
    between the two if each edge is a resistor of 1. It is also called current-flow closeness, or
    information centrality. Loops play no part.

    Args:
        name: The new vertex attribute.
        measure: Electrical is defined only in the largest connected component, and its cost grows
            with the square of the diameter. Forest also links every vertex to a common ground, so
            it compares vertices across components, and is much quicker.
        max_error: The likely bound on the error in each vertex's resistance to a fixed vertex.
        seed: Decides the trees.
    """
    kernel = (
        effective_resistance.forest_closeness
        if measure == "Forest"
        else effective_resistance.electrical_closeness
    )
    op = ops.isolated(kernel, plain_network(graph), max_error, seed, run_anyway)
    return graph.with_vertex_attributes({name: op.attribute("scores", graph.vertices, pl.Float64)})


@box("Compute spanning edge centrality", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_spanning_edge_centrality(
    graph: Graph,
    *,
    name: Name = "spanning_centrality",
    max_error: MaxError = 0.1,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Annotated[Graph, _SAMPLED]:
    """Scores each edge by the share of its component's spanning trees that have it.

    That is also the effective resistance between its ends. A bridge gets 1, an edge with many short
    detours gets little, and a loop gets 0.

    Args:
        name: The new edge attribute.
        max_error: How far any score may be from the truth, but for a chance of 1 / vertices.
        seed: Decides the trees.
    """
    kernel = effective_resistance.spanning_edge_centrality
    op = ops.isolated(kernel, plain_network(graph), max_error, seed, run_anyway)
    return graph.with_edge_attributes({name: op.attribute("scores", graph.edges.rows, pl.Float64)})
