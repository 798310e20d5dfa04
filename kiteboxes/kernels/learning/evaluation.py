"""Measuring predictions against the truth, beside the best constant guess."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError, errors_about
from kiteboxes.kernels.columns.reports import roc_curve
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.kernels.learning import prediction, training
from kiteboxes.kernels.learning.tree_methods import MOST_CODES
from kiteboxes.runtime.compiled import Array

METRICS = pl.Schema({"metric": pl.String, "value": pl.Float64, "baseline": pl.Float64})
PER_CLASS = pl.Schema(
    {"precision": pl.Float64, "recall": pl.Float64, "f1": pl.Float64, "count": pl.Int64}
)
Metrics = dict[str, float | None]


def evaluate(rows: pl.DataFrame, task: str) -> dict[str, pl.DataFrame]:
    """`rows` has `actual` and `predicted`, and may have `certainty` and `fold`."""
    if rows.is_empty():
        raise KiteboxesError(
            "There are no vertices to evaluate. Check the filters before this box."
        )
    classifies = task == "classification" or (task == "auto" and _look_like_classes(rows))
    measure = _classification_metrics if classifies else _regression_metrics
    folds = rows.partition_by("fold") if "fold" in rows.columns else [rows]
    found = _average([measure(fold) for fold in folds])
    guessed = _average([measure(_best_constant(fold, classifies)) for fold in folds])
    metrics = found.join(
        guessed.select("metric", baseline="value"), "metric", "left", maintain_order="left"
    )
    confusion = _confusion(rows if classifies else rows.clear())
    return {"metrics": metrics, "confusion": confusion, "classes": _per_class(confusion)}


def out_of_fold(
    columns: Mapping[str, pl.Series],
    label: str,
    method: str,
    dtype: pl.DataType,
    fit: Callable[..., training.Fields],
    settings: Mapping[str, Any],
    task: str,
    folds: int,
    seed: int,
) -> pl.DataFrame:
    """Each row's `fold`, and what a model that was trained on the other folds says of it.

    The first arguments are those of `training.train`. Each class is dealt evenly to the folds.
    """
    actual = columns[label]
    if folds > len(actual):
        raise KiteboxesError(
            f"{folds:,} folds need as many labelled vertices, and there are {len(actual):,}. Lower "
            "`folds`."
        )
    order = generator(seed).permutation(len(actual))
    if task != "regression":
        order = (
            pl.DataFrame({"x": actual[order], "row": order})
            .sort("x", maintain_order=True)["row"]
            .to_numpy()
        )
    fold = np.empty(len(actual), np.int64)
    fold[order] = np.arange(len(actual)) % folds
    names, parts = [name for name in columns if name != label], []
    for number in range(folds):
        held = pl.Series(fold == number)
        with errors_about(f"Without fold {number + 1}"):
            rest = {name: column.filter(~held) for name, column in columns.items()}
            model = training.train(rest, label, method, dtype, fit, settings)
        features = pl.DataFrame({name: columns[name].filter(held) for name in names})
        parts.append(prediction.predict(features, model, names))
    in_order = pl.concat(parts)[np.argsort(np.argsort(fold, kind="stable"))]
    return in_order.with_columns(fold=fold)


def area_under_roc(scores: pl.Series, positive: pl.Series) -> float | None:
    order = scores.arg_sort(descending=True)
    area: float | None = roc_curve(scores.gather(order), positive.gather(order))["area"]
    return area


def _look_like_classes(rows: pl.DataFrame) -> bool:
    both = pl.concat([rows["actual"], rows["predicted"]]).cast(pl.Float64)
    return both.n_unique() <= MOST_CODES and (both == both.floor()).all()


def _average(folds: list[Metrics]) -> pl.DataFrame:
    rows = [item for fold in folds for item in fold.items()]
    frame = pl.DataFrame(rows, {"metric": pl.String, "value": pl.Float64}, orient="row")
    value = pl.col("value")
    return frame.group_by("metric", maintain_order=True).agg(value.mean(), spread=value.std())


def _best_constant(rows: pl.DataFrame, classifies: bool) -> pl.DataFrame:
    actual = pl.col("actual")
    guess = actual.mode().sort().first() if classifies else actual.cast(pl.Float64).mean()
    certain = {"certainty": pl.lit(1.0)} if "certainty" in rows.columns else {}
    return rows.with_columns(predicted=guess, **certain)


def _confusion(rows: pl.DataFrame) -> pl.DataFrame:
    pair = "actual", "predicted"
    return rows.group_by(pair).agg(count=pl.len().cast(pl.Int64)).sort(pair)


def _per_class(confusion: pl.DataFrame) -> pl.DataFrame:
    """A class that is never predicted has a precision of 0, and one that never occurs no recall."""
    count, none = pl.col("count"), pl.lit(0, pl.Int64)
    hits = count * (pl.col("actual") == pl.col("predicted"))
    sides = [
        confusion.select(pl.col("actual").alias("class"), count=count, said=none, hits=hits),
        confusion.select(pl.col("predicted").alias("class"), count=none, said=count, hits=none),
    ]
    said, hits = pl.col("said"), pl.col("hits")
    return (
        pl.concat(sides)
        .group_by("class")
        .sum()
        .sort("class")
        .select(
            "class",
            precision=(hits / said).fill_nan(0),
            recall=(hits / count).fill_nan(None),
            f1=2 * hits / (count + said),
            count=count,
        )
    )


def _classification_metrics(rows: pl.DataFrame) -> Metrics:
    classes = _per_class(_confusion(rows))
    recall, f1, count = pl.col("recall"), pl.col("f1"), pl.col("count")
    named = {
        "accuracy": (recall * count).sum() / count.sum(),
        "balanced accuracy": recall.mean(),
        "macro precision": pl.col("precision").mean(),
        "macro F1": f1.mean(),
        "weighted F1": (f1 * count).sum() / count.sum(),
    }
    metrics: Metrics = classes.select(**named).row(0, named=True)
    if classes.height == 2 and "certainty" in rows.columns:
        second, certainty = classes["class"][1], pl.col("certainty")
        chance = pl.when(pl.col("predicted") == second).then(certainty).otherwise(1 - certainty)
        # Rounding makes 0.7 and 1 - 0.3 a tie again.
        scores = rows.select(chance.round(14)).to_series()
        metrics["AUC"] = area_under_roc(scores, rows["actual"] == second)
    return metrics


def _regression_metrics(rows: pl.DataFrame) -> Metrics:
    def numbers(name: str) -> Array:
        return rows[name].cast(pl.Float64).to_numpy()

    actual = numbers("actual")
    errors = numbers("predicted") - actual
    squared = float(np.mean(errors**2))
    return {
        "RMSE": squared**0.5,
        "MAE": float(np.abs(errors).mean()),
        "R2": 1 - squared / float(actual.var()) if np.ptp(actual) else None,
    }
