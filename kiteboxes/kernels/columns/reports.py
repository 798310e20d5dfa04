"""Figures for reports: percentiles from counts, and the ROC curve of a score."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import gather, keep, true_positions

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


def roc_curve(scores: pl.Series, positive: pl.Series) -> dict[str, Any]:
    """The curve and the area under it, from rows whose scores descend."""
    ends = (scores != scores.shift(-1)).fill_null(True).rechunk()
    rows = true_positions(ends, 1, pl.Int64())
    counts = pl.LazyFrame({"true": keep(positive.cum_sum(), ends).cast(pl.Int64), "rows": rows})
    positives = int(positive.sum())
    if positives in (0, len(scores)):
        return {"curve": ROC_SCHEMA.to_frame(), "area": None}
    true, fpr, tpr = pl.col("true"), pl.col("fpr"), pl.col("tpr")
    rates = counts.select(
        fpr=(pl.col("rows") - true) / (len(scores) - positives), tpr=true / positives
    )
    points = pl.concat([pl.LazyFrame({"fpr": [0.0], "tpr": [0.0]}), rates]).collect()
    area = points.lazy().select((fpr.diff() * (tpr + tpr.shift())).sum() / 2).collect().item()
    # Both ends of every move into another step stay, so a long straight stretch stays straight.
    steps = points.lazy().select((fpr + tpr) * STEPS_PER_UNIT).collect().to_series()
    moves = steps.search_sorted(pl.Series(range(1, 2 * STEPS_PER_UNIT + 1), dtype=pl.Float64))
    kept = pl.concat([moves - 1, moves]).clip(0, points.height - 1).extend_constant(0, 1)
    return {
        "curve": pl.DataFrame([gather([c], 0, kept.unique().sort()) for c in points]),
        "area": area,
    }
