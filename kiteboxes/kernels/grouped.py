"""Aggregating and pairing rows by the position that they point at."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import ROW, TARGET, concat, place
from kiteboxes.kernels.limits import require_memory

BYTES_PER_PAIR = 40


def reduce_rows(
    rows: pl.LazyFrame, partial: Mapping[str, pl.Expr] | None, distinct: bool
) -> pl.LazyFrame:
    if distinct:
        return rows.group_by(pl.all()).agg(n=pl.len().cast(pl.Int64))
    return rows if partial is None else rows.group_by(TARGET).agg(**partial)


def reduce_partition(
    frame: pl.DataFrame, schema: pl.Schema, partial: Mapping[str, pl.Expr] | None, distinct: bool
) -> pl.DataFrame:
    """What one partition sends on: its complete rows, or their partial aggregates by TARGET."""
    return reduce_rows(frame.lazy().drop_nulls().cast(schema), partial, distinct).collect()


def finish_groups(
    pieces: Sequence[pl.DataFrame],
    final: pl.Expr,
    distinct: bool,
    check: Callable[[pl.Series], pl.Series] | None,
    length: int,
) -> pl.Series:
    rows = concat(pieces)
    if distinct and len(pieces) > 1:
        rows = rows.group_by(pl.exclude("n")).agg(pl.col("n").sum())
    values = place([rows.group_by(TARGET).agg(final.alias(ROW))], ROW, length)
    return check(values) if check else values


def as_int64(sums: pl.Series) -> pl.Series:
    narrow = sums.cast(pl.Int64, strict=False)
    if narrow.null_count() > sums.null_count():
        raise KiteboxesError(
            "A sum is too large for a 64-bit integer. Convert the attribute to a float first."
        )
    return narrow


def pair_up(
    left: Sequence[pl.DataFrame], right: Sequence[pl.DataFrame], targets: int
) -> pl.DataFrame:
    """Every (left ROW, right ROW) with an equal TARGET, ordered by TARGET, left and right."""
    sides = concat(left), concat(right)
    counts = [np.bincount(side[TARGET].to_numpy(), minlength=targets) for side in sides]
    pairs = float(counts[0] @ counts[1].astype(np.float64))
    require_memory(pairs * BYTES_PER_PAIR, f"Making {pairs:,.0f} pairs")
    ordered = sides[0].sort(TARGET, maintain_order=True).rename({ROW: "left"})
    return ordered.join(sides[1].rename({ROW: "right"}), on=TARGET, maintain_order="left_right")
