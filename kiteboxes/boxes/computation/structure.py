"""Boxes that pick out a graph's skeleton: trees, weak points, orders and colors."""

from typing import Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, NumericEdgeAttribute, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.boxes.shared.weights import RANK, edge_weights
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import spanning_forest, topological_order
from kiteboxes.operations.stoppable import stoppable
from kiteboxes.state import Graph
from kiteboxes.state.segmentation import vertex_labels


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
    op = stoppable(spanning_forest.spanning_forest, graph.edges, weights, maximal, seed)
    return graph.with_edge_attributes({name: op.attribute("chosen", graph.edges.rows, pl.Int64)})


@box("Find bridges", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_bridges(
    graph: Graph, *, name: Name = "is_bridge", count_parallel_edges: bool = False
) -> Graph:
    """Marks the edges whose loss would split their component as true, and the others as false.

    Direction and weights play no part, and a loop is never a bridge. It takes nearly linear time,
    on one machine.

    Args:
        name: The new edge attribute.
        count_parallel_edges: By default, all edges between two vertices are one link, so a road
            stored both ways can be a bridge. With this set, each is a spare for the others.
    """
    op = stoppable(spanning_forest.bridges, plain_network(graph, parallel=count_parallel_edges))
    return graph.with_edge_attributes({name: op.attribute("marks", graph.edges.rows, pl.Boolean)})


@box("Find articulation points", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_articulation_points(graph: Graph, *, name: Name = "is_articulation_point") -> Graph:
    """Marks the vertices whose loss would split their component as true, and the others as false.

    Direction, weights, loops and parallel edges play no part. It takes nearly linear time, on one
    machine.

    Args:
        name: The new vertex attribute.
    """
    op = stoppable(spanning_forest.articulation_points, plain_network(graph))
    return graph.with_vertex_attributes({name: op.attribute("marks", graph.vertices, pl.Boolean)})


@box("Find topological order", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_topological_order(
    graph: Graph,
    *,
    name: Name = "topological_order",
    level_name: Name = "topological_level",
    allow_cycles: bool = False,
) -> Graph:
    """Numbers the vertices from 0 so that every edge leads from a lower number to a higher one.

    A vertex's level is the number of edges on the longest path that ends at it. The order is by
    level, and within a level as the vertices are. Weights and parallel edges play no part. It takes
    nearly linear time, on one machine. An undirected graph has no such order.

    Args:
        name: The new vertex attribute for the order.
        level_name: The new vertex attribute for the level.
        allow_cycles: A cycle or a loop is an error that names some of its vertices. With this
            set, vertices that can reach each other share a level and are numbered in a row.
    """
    if name == level_name:
        raise KiteboxesError("`name` and `level_name` need different names.")
    if not graph.directed:
        raise KiteboxesError(
            "An undirected graph has no topological order. If each edge does lead from its source "
            "to its destination, say so first with Set edge direction."
        )
    op = stoppable(topological_order.topological_order, plain_network(graph, "outgoing edges"))
    found = {
        name: op.attribute("order", graph.vertices, pl.Int64),
        level_name: op.attribute("level", graph.vertices, pl.Int64),
    }
    on_cycle = ops.select(op.attribute("on_cycle", graph.vertices, pl.Boolean))
    if not allow_cycles:
        which = f"with the {graph.key!r}" if graph.key else "in the rows"
        message = (
            "There is no topological order, because some vertices are on a cycle or have a loop, "
            f"such as those {which} {{}}. Set `allow_cycles` "
            "to keep each cycle's vertices together."
        )
        offending = ops.take(vertex_labels(graph), on_cycle)
        found = {
            n: ops.unless_any(a, offending=offending, message=message) for n, a in found.items()
        }
    return graph.with_vertex_attributes(found)


@box("Find vertex coloring", Category.GRAPH_COMPUTATION)
def find_vertex_coloring(graph: Graph, *, name: Name = "color") -> Graph:
    """Gives the vertices few colors, numbered from 1, so that no edge joins two of the same.

    Vertices take the lowest free color in turn: those with the most distinct incoming and outgoing
    edges first, and of equal ones the later. It then colors again while that saves a color. The
    result may not be the fewest possible. Weights and loops play no part. It takes nearly linear
    time, on one machine.

    Args:
        name: The new vertex attribute.
    """
    op = stoppable(topological_order.coloring, plain_network(graph, "outgoing edges"))
    return graph.with_vertex_attributes({name: op.attribute("colors", graph.vertices, pl.Int64)})
