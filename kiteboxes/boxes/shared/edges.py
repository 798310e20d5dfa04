"""Changes to a graph's edges that boxes of several categories make."""

from collections.abc import Sequence

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.directions import followed
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Graph, graph_table


def without_loops(graph: Graph) -> Graph:
    edges = graph.edges
    between_two = pl.col("src") != pl.col("dst")
    return graph.filter_edges(ops.derive(between_two, edges.rows, src=edges.src, dst=edges.dst))


def edges_as_vertices(graph: Graph) -> Graph:
    edges = graph.with_edges(followed(graph).edges, graph.edge_attributes)
    return graph.with_new_vertices(graph_table(edges, "edges"))


def concat_edges(bundles: Sequence[EdgeBundle]) -> EdgeBundle:
    return EdgeBundle(ops.concat([e.src for e in bundles]), ops.concat([e.dst for e in bundles]))
