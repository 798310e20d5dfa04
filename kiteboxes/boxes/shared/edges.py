"""Ways of making and changing edges that boxes of several categories share."""

from collections.abc import Sequence
from typing import cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.directions import followed, group_edges
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations import aggregators
from kiteboxes.operations.spans import spans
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


def pair_sources(pairs: EdgeBundle, links: EdgeBundle) -> EdgeBundle:
    """Turns each pair of links into an edge between the sources of the two."""
    return EdgeBundle(ops.take(links.src, pairs.src), ops.take(links.src, pairs.dst))


def sharing_a_target(links: EdgeBundle) -> tuple[EdgeBundle, Positions, Positions]:
    """Makes an edge a->b, with a < b, between any two sources that link to the same target.

    `links` must be distinct and sorted. The other two results have a row for each target that each
    pair shares: the position of the pair's edge, and the position of a link to that target.
    """
    order = ops.sort([links.dst], [False])
    target, own = ops.take(links.dst, order), ops.own_positions(order.rows)
    stop = ops.take(aggregators.maximum(target, own), target)
    bounds = {"own": own, "stop": stop}
    start, length = (
        ops.derive(bound, order.rows, **bounds)
        for bound in (pl.col("own") + 1, pl.col("stop") - pl.col("own"))
    )
    earlier, later = spans(start, length, "pairs", order.rows)
    pairs = EdgeBundle(earlier, cast(Positions, later))
    edges, (merged,) = group_edges(pair_sources(pairs, ops.take_edges(links, order)))
    return edges, merged, ops.take(order, earlier)
