"""Counting the mirrors that a sharding puts away from their masters, without running on it."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from kiteboxes.kernels.columns.numbering import number_keys
from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.kernels.columns.parts import TARGET, concat
from kiteboxes.metagraph import Attribute, EdgeBundle, Operation, Scalar, Table, operation
from kiteboxes.operations.shuffle import to_owners
from kiteboxes.operations.tasks import Results, Tasks


class RemoteMirrors(NamedTuple):
    """A vertex has a mirror on each shard where it is a source, and one where it is a target."""

    of_placed_masters: Scalar
    """If each master is on the shard that has most of its mirrors."""
    of_ranges: Scalar
    """If shard i has the masters of the i-th range of positions."""


@operation()
def remote_mirrors(
    op: Operation, edges: EdgeBundle, both_ways: bool, shard: Attribute, shards: int
) -> RemoteMirrors:
    counts = RemoteMirrors(*(op.scalar(name, pl.Int64) for name in RemoteMirrors._fields))
    table = Table(edges.rows, {"src": edges.src, "dst": edges.dst, "shard": shard})

    @op.lowers
    def _(tasks: Tasks) -> Results:
        layout = tasks.layout(edges.source)
        step = Layout(layout.rows, shards).step
        found = [tasks.add(_mirrors, frame, both_ways) for frame in tasks.frames(table)]
        owned = zip(to_owners(tasks, found, layout), layout.ranges, strict=True)
        sums = tasks.fetch([tasks.add(_count, own, rows.start, step) for own, rows in owned])
        totals = [sum(each) * (1 + both_ways) for each in zip(*sums, strict=True)]
        return {c: [tasks.add(pl.Series, [n])] for c, n in zip(counts, totals, strict=True)}

    return counts


def _mirrors(edges: pl.DataFrame, both_ways: bool) -> pl.DataFrame:
    """Going both ways, a vertex has both its mirrors wherever it has one, so one stands for two."""
    ends = [
        edges.select(pl.col(end).alias(TARGET), "shard", role=pl.lit(role, pl.Int32))
        for end, role in (("src", 0), ("dst", int(not both_ways)))
    ]
    return number_keys(ends, False)[0]


def _count(pieces: Sequence[pl.DataFrame], start: int, step: int) -> tuple[int, int]:
    mirrors = concat(pieces) if len(pieces) == 1 else number_keys(pieces, False)[0]
    replicas = mirrors.group_by(TARGET, "shard").len()
    kept = replicas.group_by(TARGET).agg(pl.max("len").cast(pl.Int64))["len"].sum()
    away = (mirrors[TARGET].cast(pl.Int64) + start) // step != mirrors["shard"]
    return mirrors.height - int(kept), int(away.sum())
