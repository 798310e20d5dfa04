"""Fitting a power law to the tail of a distribution (Clauset, Shalizi and Newman, 2009).

Each candidate for the start of the tail gets its likeliest exponent, and the one that is closest by
the Kolmogorov-Smirnov distance wins. It costs a sort, and the distinct values for each candidate.
NetworKit has no such fit: its `PowerlawDegreeSequence` only matches the mean.
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import Array

SCHEMA = {
    "exponent": pl.Float64,
    "minimum": pl.Float64,
    "tail_size": pl.Int64,
    "distance": pl.Float64,
}
MOST_CANDIDATES = 200
STEEPEST = 15
"""Beyond this exponent, the zeta function of a large integer rounds to 0."""


def power_law(values: pl.Series, minimum: float | None) -> dict[str, Any]:
    numbers = values.cast(pl.Float64).drop_nulls().to_numpy()
    numbers = numbers[np.isfinite(numbers) & (numbers > 0) & (numbers >= (minimum or 0))]
    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) < 2:
        return dict.fromkeys(SCHEMA)
    whole = bool((distinct == distinct.round()).all() and distinct[-1] < 2**53)
    if minimum is not None:
        return _fit(distinct, counts, float(np.ceil(minimum)) if whole else minimum, whole)
    fits = (_fit(distinct[i:], counts[i:], distinct[i], whole) for i in _starts(len(distinct) - 1))
    return min(fits, key=lambda fit: fit["distance"])


def _starts(count: int) -> Array:
    """All of them, or else many low ones, where whole numbers are crowded, and some everywhere."""
    if count <= MOST_CANDIDATES:
        return np.arange(count)
    spread = np.linspace(0, count - 1, MOST_CANDIDATES // 2).astype(int)
    return np.union1d(np.arange(MOST_CANDIDATES // 2), spread)


def _fit(tail: Array, counts: Array, minimum: float, whole: bool) -> dict[str, Any]:
    from scipy.optimize import minimize_scalar
    from scipy.special import zeta

    size, logs = int(counts.sum()), np.log(tail)
    mean_log = (counts * logs).sum() / size
    if whole:
        exponent = minimize_scalar(
            lambda a: a * mean_log + np.log(zeta(a, minimum)),
            bounds=(1, STEEPEST),
            options={"xatol": 1e-8},
        ).x
        at_least, above = zeta(exponent, [tail, tail + 1]) / zeta(exponent, minimum)
    else:
        exponent = 1 + 1 / max(mean_log - np.log(minimum), np.finfo(float).eps)
        at_least = above = np.exp((1 - exponent) * (logs - np.log(minimum)))
    seen_above = 1 - counts.cumsum() / size
    gaps = np.abs(seen_above - above).max(), np.abs(seen_above + counts / size - at_least).max()
    return dict(zip(SCHEMA, [float(exponent), float(minimum), size, float(max(gaps))], strict=True))
