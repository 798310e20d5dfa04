"""Pearson's correlation from the moments of partitions, merged around the common mean."""

import math
from collections.abc import Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError

ROUNDING = 1e-14
"""A constant column can seem to deviate by this share of its mean."""


def moments(frame: pl.DataFrame) -> pl.DataFrame:
    """One row for the complete rows of the columns `a` and `b`."""
    each = pl.col("a", "b")
    return (
        frame.lazy()
        .drop_nulls()
        .cast(pl.Float64)
        .select(
            each.mean(),
            each.var(ddof=0).name.prefix("var_"),
            cov=pl.cov("a", "b", ddof=0),
            n=pl.len().cast(pl.Float64),
        )
        .collect()
    )


def correlate(pieces: Sequence[pl.DataFrame], names: Sequence[str]) -> pl.Series:
    parts = pl.concat(pieces).filter(pl.col("n") > 0)
    if parts["n"].sum() < 2:
        raise KiteboxesError("A correlation needs at least two vertices that have both attributes.")

    def mean(values: pl.Series) -> float:
        return float((values * parts["n"]).sum()) / float(parts["n"].sum())

    offsets, deviations = [], []
    for side, name in zip("ab", names, strict=True):
        if not parts[side].is_finite().all():
            raise KiteboxesError(f"{name!r} has NaN or infinite values. Filter them out first.")
        center = mean(parts[side])
        offsets.append(parts[side] - center)
        deviations.append(math.sqrt(mean(parts[f"var_{side}"] + offsets[-1] ** 2)))
        if deviations[-1] <= ROUNDING * abs(center):
            raise KiteboxesError(f"{name!r} is constant, so it has no correlation with anything.")
    covariance = mean(parts["cov"] + offsets[0] * offsets[1])
    return pl.Series([covariance / deviations[0] / deviations[1]]).clip(-1, 1)
