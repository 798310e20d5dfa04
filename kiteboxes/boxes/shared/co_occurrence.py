"""Pairs of vertices that are linked to the same segment or neighbor."""

from typing import Annotated, cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Range
from kiteboxes.boxes.shared.directions import group_edges
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations import aggregators
from kiteboxes.operations.spans import spans

AtLeast = Annotated[int, Range(low=0)]


def pair_sources(pairs: EdgeBundle, links: EdgeBundle) -> EdgeBundle:
    """Pairs of links as edges between their sources."""
    return EdgeBundle(ops.take(links.src, pairs.src), ops.take(links.src, pairs.dst))


def sharing_a_target(links: EdgeBundle) -> tuple[EdgeBundle, Positions, Positions]:
    """An edge a->b, with a < b, for the sources that share a target. `links` are distinct, sorted.

    Also, for each time that two do so: their edge, and a link to the shared target.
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
