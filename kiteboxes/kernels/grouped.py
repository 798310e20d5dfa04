"""Aggregating and pairing rows by the position that they point at."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from kiteboxes.kernels.columns import ROW, TARGET, concat, place
from kiteboxes.kernels.limits import require_memory

BYTES_PER_PAIR = 40


def reduce_partition(
    frame: pl.DataFrame, schema: pl.Schema, partial: Mapping[str, pl.Expr] | None
) -> pl.DataFrame:
    """What one partition sends on: its complete rows, or their partial aggregates by TARGET."""
    rows = frame.lazy().drop_nulls().cast(schema)
    return (rows if partial is None else rows.group_by(TARGET).agg(**partial)).collect()


def finish_groups(pieces: Sequence[pl.DataFrame], final: pl.Expr, length: int) -> pl.Series:
    groups = concat(pieces).group_by(TARGET).agg(final.alias(ROW))
    return place([groups], ROW, length)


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
