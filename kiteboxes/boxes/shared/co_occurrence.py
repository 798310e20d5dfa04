"""Pairs of vertices that are linked to the same segment or neighbor."""

from typing import cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.directions import group_edges
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations import aggregators
from kiteboxes.operations.spans import spans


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
