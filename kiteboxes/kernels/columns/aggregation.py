"""Aggregating rows by the position that they point at."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.parts import ROW, TARGET, concat, place
from kiteboxes.runtime.batches import collected
from kiteboxes.runtime.compiled import thread_count
from kiteboxes.runtime.placement import expect

SECONDS_PER_ROW = 1e-7
DENSE_UP_TO = 4
"""With more groups than this for each row of a partition, a hash table is the smaller."""


@dataclass(frozen=True)
class Aggregator:
    final: pl.Expr
    """Aggregates a group's partial results or, without `partial`, its rows in order."""
    partial: Mapping[str, pl.Expr] | None = None
    """Reduces a group's rows within each partition first, so that a hub overloads no worker."""
    distinct: bool = False
    """In place of `partial`: `final` sees each distinct row once, with its frequency as `n`."""
    check: Callable[[pl.Series], pl.Series] | None = None
    """Gets each partition of the result, to refuse it or to change its type."""
    dense: Callable[[pl.DataFrame, int], pl.Series | None] | None = None
    """A quicker way to the same result. It also stands in for a `partial` of one number."""

    def reduce(self, rows: pl.LazyFrame, groups: int) -> pl.LazyFrame:
        if self.distinct and groups == 1:
            counted = rows.group_by(pl.exclude(TARGET)).agg(n=pl.len().cast(pl.Int64))
            return counted.with_columns(pl.lit(0, pl.UInt32).alias(TARGET))
        if self.distinct:
            return rows.group_by(pl.all()).agg(n=pl.len().cast(pl.Int64))
        return rows if self.partial is None else rows.group_by(TARGET).agg(**self.partial)

    def finish(self, reduced: pl.LazyFrame) -> pl.LazyFrame:
        return reduced.group_by(TARGET).agg(self.final.alias(ROW))

    def collect(self, query: pl.LazyFrame, rows: int) -> pl.DataFrame:
        sorts = self.partial is None or self.distinct
        expect(rows * SECONDS_PER_ROW * (4 if sorts else 1) / thread_count())
        return collected(query, rows)


def aggregate_whole(
    frame: pl.DataFrame, schema: pl.Schema, aggregator: Aggregator, groups: int
) -> pl.Series:
    """For a partition that has all the rows of its groups."""
    rows = _complete(frame, schema)
    values = aggregator.dense(rows, groups) if aggregator.dense else None
    if values is None:
        return _finish(aggregator.reduce(rows.lazy(), groups), rows.height, aggregator, groups)
    return values


def reduce_partition(
    frame: pl.DataFrame, schema: pl.Schema, aggregator: Aggregator, groups: int
) -> pl.DataFrame:
    """What one partition sends on: its complete rows, or their partial aggregates by TARGET."""
    rows = _complete(frame, schema)
    reduced = aggregator.reduce(rows.lazy(), groups)
    names = list(aggregator.partial or ())
    is_plain = len(names) == 1 and not reduced.collect_schema()[names[0]].is_nested()
    if is_plain and aggregator.dense and groups <= DENSE_UP_TO * rows.height:
        values = aggregator.dense(rows, groups)
        if values is not None:
            targets = values.is_not_null().arg_true()
            partials = pl.DataFrame({TARGET: targets, names[0]: values.drop_nulls()})
            return partials.cast(reduced.collect_schema())
    return aggregator.collect(reduced, rows.height)


def finish_groups(pieces: Sequence[pl.DataFrame], aggregator: Aggregator, groups: int) -> pl.Series:
    reduced = concat(pieces)
    if aggregator.distinct:
        merged = reduced.lazy().group_by(pl.exclude("n")).agg(pl.col("n").sum())
        return _finish(merged, reduced.height, aggregator, groups)
    if aggregator.partial is None:
        return aggregate_whole(reduced, reduced.schema, aggregator, groups)
    return _finish(reduced.lazy(), reduced.height, aggregator, groups)


def _complete(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    if any(column.has_nulls() for column in frame):
        frame = frame.drop_nulls()
    return frame.with_columns(frame[name].cast(dtype) for name, dtype in schema.items())


def _finish(reduced: pl.LazyFrame, rows: int, aggregator: Aggregator, groups: int) -> pl.Series:
    values = place([aggregator.collect(aggregator.finish(reduced), rows)], ROW, groups)
    return aggregator.check(values) if aggregator.check else values


def zeros(length: int) -> pl.Series:
    """They take no time or memory until they are read."""
    return pl.Series(np.zeros(length, np.uint32))


def as_int64(sums: pl.Series) -> pl.Series:
    narrow = sums.cast(pl.Int64, strict=False)
    if narrow.null_count() > sums.null_count():
        raise KiteboxesError(
            "A sum is too large for a 64-bit integer. Convert the attribute to a float first."
        )
    return narrow
