"""Pearson's correlation from the moments of batches, merged around the common mean."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.batches import batches, shares
from kiteboxes.runtime.compiled import Array, compiled, in_threads, read_only

ROUNDING = 1e-14
"""A constant column can seem to deviate by this share of its mean."""


def moments(frame: pl.DataFrame) -> pl.DataFrame:
    """A row for each batch of the complete rows of the columns `a` and `b`."""
    frame = frame.drop_nulls()
    found = in_threads(lambda s: list(map(_of_batch, batches(frame[s]))), shares(len(frame)))
    schema = dict.fromkeys(["n", "a", "b", "var_a", "var_b", "cov"], pl.Float64)
    return pl.DataFrame([row for rows in found for row in rows], schema, orient="row")


def _of_batch(batch: pl.DataFrame) -> tuple[float, ...]:
    a, b = (column if column.dtype == pl.Int64 else column.cast(pl.Float64) for column in batch)
    return _moments(read_only(a.to_numpy()), read_only(b.to_numpy()))


@compiled
def _moments(a: Array, b: Array) -> tuple[float, ...]:
    """Measured from the first row, they stay accurate far from zero."""
    first_a, first_b = float(a[0]), float(b[0])
    x = y = xx = yy = xy = 0.0
    for i in range(np.uint64(len(a))):
        dx, dy = a[i] - first_a, b[i] - first_b
        x, y, xx, yy, xy = x + dx, y + dy, xx + dx * dx, yy + dy * dy, xy + dx * dy
    n = float(len(a))
    x, y = x / n, y / n
    return n, first_a + x, first_b + y, xx / n - x * x, yy / n - y * y, xy / n - x * y


def correlate(pieces: Sequence[pl.DataFrame], names: Sequence[str]) -> pl.Series:
    parts = {column.name: column.to_numpy() for column in pl.concat(pieces)}
    if parts["n"].sum() < 2:
        raise KiteboxesError("A correlation needs at least two vertices that have both attributes.")

    def mean(values: Array) -> float:
        return float(np.average(values, weights=parts["n"]))

    offsets, deviations = [], []
    for side, name in zip("ab", names, strict=True):
        if not np.isfinite(parts[side]).all():
            raise KiteboxesError(f"{name!r} has NaN or infinite values. Filter them out first.")
        center = mean(parts[side])
        offsets.append(parts[side] - center)
        deviations.append(math.sqrt(mean(parts[f"var_{side}"] + offsets[-1] ** 2)))
        if deviations[-1] <= ROUNDING * abs(center):
            raise KiteboxesError(f"{name!r} is constant, so it has no correlation with anything.")
    covariance = mean(parts["cov"] + offsets[0] * offsets[1])
    return pl.Series([np.clip(covariance / deviations[0] / deviations[1], -1, 1)])
