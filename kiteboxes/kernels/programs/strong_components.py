"""Strong components on shards, by divide and conquer (Fleischer, Hendrickson and Pinar, 2000).

Vertices get random priorities. Each learns the lowest that reaches it and the lowest that it
reaches. If those are the same, it is in that vertex's component. Otherwise its component lies
within its class: the vertices that learned the same two. So only the edges within classes remain.

A shard contracts its own components once. A round is then two passes over the acyclic rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.strongly_connected_components import components_of, segment_keys
from kiteboxes.kernels.columns.parts import TARGET, concat
from kiteboxes.kernels.graph.adjacency import adjacency
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.programs.mirrors import DST, SHARD, SRC, renumber
from kiteboxes.kernels.programs.program import MIRROR, VALUE, Program, ShardEdges, State, Step
from kiteboxes.kernels.programs.routing import AT_DST, AT_SRC, expect_pass, hashed, scrambled
from kiteboxes.runtime.compiled import Array, compiled, read_only

BUCKETS = 4096
"""Classes are hashed into this many buckets, so that the client can plan with their sizes."""


class Condensation(NamedTuple):
    """The component of each mirror, and the edges between components, ascending by source."""

    components: Array
    src: Array
    dst: Array


@dataclass(frozen=True, kw_only=True)
class Reach(Program):
    """A VALUE holds the two priorities in its halves. It goes on from an input VALUE."""

    factor: int
    """Scrambles positions into priorities."""
    joint_mirrors = True

    def index(self, edges: ShardEdges) -> Condensation:
        components = components_of(adjacency(edges.src, edges.dst, edges.sources))
        src, dst = components.take(edges.src), components.take(edges.dst)
        between = src != dst
        rest = adjacency(src[between], dst[between], edges.sources)
        src = np.repeat(np.arange(rest.size, dtype=np.uint32), np.diff(rest.offsets))
        return Condensation(components, src, rest.neighbors)

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        own = scrambled(np.arange(rows.start, rows.stop), self.factor).repeat(2).view(np.uint64)
        return State(constants if VALUE in constants else pl.DataFrame({VALUE: own}), len(rows))

    def gather(self, index: Condensation, mirrors: pl.DataFrame) -> pl.DataFrame:
        components, src, dst = map(read_only, index)
        before = mirrors[VALUE].to_numpy()
        lowest = np.full(len(before), 2**64 - 1, np.uint64)
        _lower_at(lowest, components, before)
        pieces = list(in_pieces(len(src)))
        for piece, mirrored in zip(in_pieces(len(src)), reversed(pieces), strict=True):
            _pass_on(_halves(lowest), src[piece], dst[piece], False)
            _pass_on(_halves(lowest), src[mirrored], dst[mirrored], True)
        after = lowest.take(components)
        lowered = np.flatnonzero(after != before).astype(np.uint32)
        return pl.DataFrame({MIRROR: lowered, VALUE: after[lowered]})

    def apply(self, step: Step) -> State:
        values, (where, partials) = step.values.to_numpy(writable=True), step.joined()
        _lower_at(values, where, partials[VALUE].to_numpy())
        changed = int(np.count_nonzero(values != step.values.to_numpy()))
        return State(pl.DataFrame({VALUE: values}), changed)


def label_settled(labels: pl.Series, reach: pl.Series, rows: range, factor: int) -> pl.Series:
    """A label is some member of the vertex's component. Until that is found, it is the vertex."""
    before, after = _halves(reach.to_numpy()).T
    pivots = scrambled(before, pow(factor, -1, 2**32))
    found = (before == after) & (pivots != np.arange(rows.start, rows.stop))
    return pl.Series(np.where(found, pivots, labels.to_numpy()))


def within_classes(edges: pl.DataFrame) -> pl.DataFrame:
    """The edges that may yet be in a component, with their class's bucket as SHARD."""
    edges = edges.filter((edges[AT_SRC] == edges[AT_DST]) & (edges[SRC] != edges[DST]))
    before, after = _halves(edges[AT_SRC].to_numpy()).T
    buckets = pl.Series(SHARD, hashed(scrambled(before) ^ after, BUCKETS), pl.UInt16)
    return edges.select(SRC, DST, buckets).filter(before != after)


def has_loop(edges: pl.DataFrame) -> bool:
    return (edges[SRC] == edges[DST]).any()


def bucket_sizes(edges: pl.DataFrame) -> Array:
    return np.bincount(edges[SHARD].to_numpy(), minlength=BUCKETS)


def in_groups(edges: pl.DataFrame, group_of_bucket: Array) -> pl.DataFrame:
    """The edges whose bucket has a group that is not negative, with that as their SHARD."""
    groups = pl.Series(SHARD, group_of_bucket.take(edges[SHARD].to_numpy()))
    return edges.with_columns(groups).filter(groups >= 0)


def without_group(edges: pl.DataFrame, group_of_bucket: Array) -> pl.DataFrame:
    return edges.drop(SHARD).filter(group_of_bucket.take(edges[SHARD].to_numpy()) < 0)


def solve(edges: pl.DataFrame) -> pl.DataFrame:
    """The label of each vertex of some whole classes."""
    expect_pass(edges)
    vertices, (src, dst) = renumber([edges[SRC].to_numpy(), edges[DST].to_numpy()])
    components = components_of(adjacency(src, dst, len(vertices)))
    members = np.empty_like(vertices)
    members[components] = vertices
    return pl.DataFrame({TARGET: vertices, VALUE: members.take(components)})


def label_solved(labels: pl.Series, solved: Sequence[pl.DataFrame]) -> pl.Series:
    found, updated = concat(solved), labels.to_numpy(writable=True)
    updated[found[TARGET].to_numpy()] = found[VALUE].to_numpy()
    return pl.Series(updated)


def tally(labels: pl.Series, positions: pl.Series) -> pl.DataFrame:
    members = pl.DataFrame({TARGET: labels, "first": positions})
    expect_pass(members)
    return members.group_by(TARGET).agg(pl.col("first").min(), size=pl.len())


def keys_of_labels(rows: range, tallies: Sequence[pl.DataFrame]) -> pl.Series:
    totals = concat(tallies).group_by(TARGET).agg(pl.col("first").min(), pl.col("size").sum())
    keys = np.zeros(len(rows), np.int64)
    keys[totals[TARGET].to_numpy()] = segment_keys(
        *(totals[c].to_numpy() for c in ("size", "first"))
    )
    return pl.Series(keys)


def _halves(values: Array) -> Array:
    return values.view(np.uint32).reshape(-1, 2)


def _lower_at(values: Array, where: Array, offered: Array) -> None:
    for piece in in_pieces(len(where)):
        _lower(_halves(values), read_only(where[piece]), read_only(_halves(offered[piece])))


@compiled
def _lower(values: Array, where: Array, offered: Array) -> None:
    for i in range(len(where)):
        values[where[i], 0] = min(values[where[i], 0], offered[i, 0])
        values[where[i], 1] = min(values[where[i], 1], offered[i, 1])


@compiled
def _pass_on(values: Array, src: Array, dst: Array, forward: bool) -> None:
    """Edges lead to lower numbers, so in this order each value is final before it is passed on."""
    if forward:
        for e in range(len(src) - 1, -1, -1):
            values[dst[e], 0] = min(values[dst[e], 0], values[src[e], 0])
    else:
        for e in range(len(src)):
            values[src[e], 1] = min(values[src[e], 1], values[dst[e], 1])
