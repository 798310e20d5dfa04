"""Figures worked out from counts: percentiles, and the ROC curve of a score."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

ROC_SCHEMA = pl.Schema({"fpr": pl.Float64, "tpr": pl.Float64})
STEPS_PER_UNIT = 1000


def description_schema(percentiles: Mapping[str, float]) -> pl.Schema:
    figures = dict.fromkeys(["Avg", *percentiles], pl.Float64())
    extremes = {"Min": pl.Int64(), "Max": pl.Int64()}
    return pl.Schema({"Attribute": pl.String(), "Sum": pl.Int64(), **figures, **extremes})


def describe(
    sizes: Mapping[str, int],
    frequencies: Mapping[str, pl.DataFrame],
    percentiles: Mapping[str, float],
    counted: str,
) -> pl.DataFrame:
    """A row for each size, and for each table of ascending values `x` that occur `n` times.

    The `Sum` of the one named `counted` is its number of values.
    """
    rows: list[dict[str, Any]] = [{"Attribute": name, "Sum": n} for name, n in sizes.items()]
    for name, frequency in frequencies.items():
        x, n = frequency["x"].to_numpy(), frequency["n"].to_numpy()
        rows.append({"Attribute": name, "Sum": int(n.sum() if name == counted else x @ n)})
        if len(x):
            # Each value holds a stretch of ranks, and a percentile between two is interpolated.
            ranks = np.column_stack([n.cumsum() - n, n.cumsum() - 1]).ravel()
            wanted = np.array(list(percentiles.values())) * ranks[-1]
            rows[-1] |= zip(percentiles, np.interp(wanted, ranks, x.repeat(2)), strict=True)
            rows[-1] |= {"Avg": x @ n / n.sum(), "Min": int(x[0]), "Max": int(x[-1])}
    return pl.DataFrame(rows, description_schema(percentiles))


def roc_curve(rows: pl.Series, positives: pl.Series) -> dict[str, Any]:
    """The curve and the area under it, from the counts at each distinct score, ascending."""
    true, false = (np.r_[0, n.to_numpy()[::-1].cumsum()] for n in (positives, rows - positives))
    if not true[-1] or not false[-1]:
        return {"curve": ROC_SCHEMA.to_frame(), "area": None}
    fpr, tpr = false / false[-1], true / true[-1]
    # Both ends of every move into another step stay, so a long straight stretch stays straight.
    moves = np.diff(np.floor((fpr + tpr) * STEPS_PER_UNIT)) > 0
    kept = np.r_[True, moves] | np.r_[moves, True]
    curve = pl.DataFrame({"fpr": fpr[kept], "tpr": tpr[kept]})
    return {"curve": curve, "area": float(np.trapezoid(tpr, fpr))}
