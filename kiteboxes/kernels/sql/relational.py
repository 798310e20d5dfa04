"""The steps of SQL's ORDER BY and GROUP BY on partitions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from kiteboxes.kernels.columns.parts import ROW, concat, gather
from kiteboxes.kernels.columns.sorting import expect_grouping, sort_by
from kiteboxes.runtime.batches import collected, in_shares

COPIES = "\0copies"
"""The integer column that says how many equal rows a row stands for."""


@dataclass(frozen=True)
class Direction:
    descending: bool = False
    nulls_last: bool = True


def sort_rows(
    pieces: Sequence[pl.DataFrame], order: Mapping[str, Direction], limit: int | None
) -> pl.DataFrame:
    """The first `limit` rows in that order. Ties keep their order."""
    frame = concat(pieces)
    if limit is not None and 0 < limit < frame.height // 4:
        frame = _contenders(frame, *next(iter(order.items())), limit)
    descending = [direction.descending for direction in order.values()]
    nulls_last = [direction.nulls_last for direction in order.values()]
    return sort_by(frame.select(*order, ROW), descending, nulls_last)[:limit]


def _contenders(frame: pl.DataFrame, name: str, direction: Direction, limit: int) -> pl.DataFrame:
    """The rows whose first key is no worse than that of the first `limit` in a sample."""
    key = frame[name]
    sample = key.gather_every(math.isqrt(len(key) // limit))
    if key.dtype.is_nested() or sample.count() < limit:
        return frame
    best = sample.top_k(limit) if direction.descending else sample.bottom_k(limit)
    worst = best.sort(descending=direction.descending).tail(1)
    within = in_shares(lambda part: part >= worst if direction.descending else part <= worst, key)
    rows = (within if direction.nulls_last else within.fill_null(True)).arg_true()
    return pl.DataFrame([gather([column], 0, rows) for column in frame])


def with_null_flags(frame: pl.DataFrame, order: Mapping[str, Direction]) -> pl.DataFrame:
    """Before each key, a column that puts its nulls in their place when sorted ascending."""
    keys = [
        column
        for name, direction in order.items()
        for column in ((pl.col(name).is_null() == direction.nulls_last).alias(f"{name}?"), name)
    ]
    return frame.select(*keys, ROW)


def reduce_values(pieces: Sequence[pl.DataFrame], values: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """`reduce_groups` without keys, for aggregates that hash or sort all the values."""
    expect_grouping(concat(pieces))
    return reduce_groups(pieces, [], values, False)


def reduce_groups(
    pieces: Sequence[pl.DataFrame], keys: Sequence[str], values: Mapping[str, pl.Expr], sort: bool
) -> pl.DataFrame:
    """A row per distinct key, or a single row if there are no keys."""
    frame = concat(pieces)
    if not keys:
        return collected(frame.lazy().select(**values), frame.height)
    expect_grouping(frame.select(keys))
    groups = frame.lazy().group_by(keys).agg(**values)
    return collected(groups.sort(keys, nulls_last=True) if sort else groups, frame.height)
