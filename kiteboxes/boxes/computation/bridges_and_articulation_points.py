"""Boxes that find the edges and vertices whose removal disconnects a graph."""

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.kernels.algorithms.bridges_and_articulation_points import (
    articulation_points,
    bridges,
)
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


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
            stored both ways can be a bridge. If this is set, two edges between the same vertices
            are never bridges.
    """
    op = stoppable(bridges, plain_network(graph, parallel=count_parallel_edges))
    return graph.with_edge_attributes({name: op.attribute("marks", graph.edges.rows, pl.Boolean)})


@box("Find articulation points", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_articulation_points(graph: Graph, *, name: Name = "is_articulation_point") -> Graph:
    """Marks the vertices whose loss would split their component as true, and the others as false.

    Direction, weights, loops and parallel edges play no part. It takes nearly linear time, on one
    machine.

    Args:
        name: The new vertex attribute.
    """
    op = stoppable(articulation_points, plain_network(graph))
    return graph.with_vertex_attributes({name: op.attribute("marks", graph.vertices, pl.Boolean)})
