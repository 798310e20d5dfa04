"""Boxes that reverse edges, or add reversed copies of them."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, box
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.state import Graph


@box("Add reversed edges", Category.STRUCTURE)
def add_reversed_edges(graph: Graph, *, distattr: str = "") -> Graph:
    """Adds a reversed copy of every edge, with the same attributes, after the originals.

    Loops and edges that already have an opposite are copied too. The result is directed.

    Args:
        distattr: If set, a new edge attribute that is 0 on the originals and 1 on the copies.
    """
    both = seen_from(graph, "all edges")
    marks = ops.concat([ops.derive(pl.lit(mark, pl.Int64), graph.edges.rows) for mark in (0, 1)])
    return both.with_edge_attributes({distattr: marks}) if distattr else both


@box("Reverse edge direction", Category.STRUCTURE)
def reverse_edge_direction(graph: Graph) -> Graph:
    """Swaps the ends of every edge. Attributes stay, and an undirected graph stays so."""
    return graph.with_edges(graph.edges.reversed(), graph.edge_attributes, directed=graph.directed)
