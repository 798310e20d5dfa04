"""The box that finds a minimum or maximum spanning tree."""

from typing import Literal

import polars as pl

from kiteboxes.boxes.declare import Category, Context, Name, NumericEdgeAttribute, box
from kiteboxes.boxes.shared.weights import RANK, edge_weights
from kiteboxes.kernels.algorithms import spanning_forest
from kiteboxes.operations.single_machine import isolated
from kiteboxes.state import Graph


@box("Find optimal spanning tree", Category.GRAPH_COMPUTATION)
def find_optimal_spanning_tree(
    context: Context,
    graph: Graph,
    *,
    name: Name = "in_tree",
    weight: NumericEdgeAttribute | None = None,
    optimize: Literal["Maximal weight", "Minimal weight"] = "Maximal weight",
    seed: int = 0,
) -> Graph:
    """Marks the heaviest or lightest set of edges that connects each component without a cycle.

    Those edges get 1, and the others are undefined. Direction is ignored. No loop is chosen, and at
    most one of the edges between two vertices. It takes as long as sorting the edges, on one
    machine.

    Args:
        name: The new edge attribute.
        weight: Any number, zero and negative ones too. Edges where it is undefined or NaN are left
            out and reported. By default, all edges are alike.
        optimize: Whether the total weight is as large or as small as possible.
        seed: Decides between edges of equal weight.
    """
    weights = None if weight is None else edge_weights(context, graph, weight, RANK)
    maximal = optimize == "Maximal weight"
    op = isolated(spanning_forest.spanning_forest, graph.edges, weights, maximal, seed)
    return graph.with_edge_attributes({name: op.attribute("chosen", graph.edges.rows, pl.Int64)})
