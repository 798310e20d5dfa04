"""Boxes that count cycles of four vertices, which are to bipartite graphs what triangles are."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, SharedHelp, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network
from kiteboxes.kernels.algorithms.four_cycles import four_cycles, square_clustering
from kiteboxes.state import Graph

_SIMPLE = SharedHelp(
    "Direction, weights and loops play no part, and parallel edges count once. It takes at most "
    "edges^1.5 steps, on one machine."
)


@box("Count four-cycles", Category.GRAPH_COMPUTATION, lynxkite=[])
def count_four_cycles(
    graph: Graph, *, name: Name = "four_cycles", run_anyway: RunAnyway = False
) -> Annotated[Graph, _SIMPLE]:
    """Counts the cycles of four vertices: in all, through each vertex, and along each edge.

    In a bipartite graph they are called butterflies, such as two customers who bought the same two
    products. A cycle counts whether or not it has diagonals.

    Args:
        name: The new graph attribute, vertex attribute and edge attribute.
    """
    op = ops.isolated(four_cycles, plain_network(graph), run_anyway)
    return (
        graph.with_graph_attributes({name: op.scalar("total", pl.Int64)})
        .with_vertex_attributes({name: op.attribute("vertices", graph.vertices, pl.Int64)})
        .with_edge_attributes({name: op.attribute("edges", graph.edges.rows, pl.Int64)})
    )


@box("Compute square clustering", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_square_clustering(
    graph: Graph, *, name: Name = "square_clustering", run_anyway: RunAnyway = False
) -> Annotated[Graph, _SIMPLE]:
    """Gives each vertex the share of the possible cycles of four through it that exist.

    It is a clustering coefficient that also works in bipartite graphs, which have no triangles. It
    is 0 where no such cycle is possible. NetworkX's `square_clustering` gives the same.

    Args:
        name: The new vertex attribute.
    """
    op = ops.isolated(square_clustering, plain_network(graph), run_anyway)
    return graph.with_vertex_attributes({name: op.attribute("scores", graph.vertices, pl.Float64)})
