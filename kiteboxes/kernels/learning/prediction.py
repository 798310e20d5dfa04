"""Applying a model to one partition. It needs no scikit-learn."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.compiled import Array, compiled
from kiteboxes.kernels.learning import models
from kiteboxes.kernels.learning.features import encode


def predict(features: pl.DataFrame, stored: pl.Series, names: list[str]) -> pl.DataFrame:
    """The columns of `models.output_types`, undefined where a feature is. Errors use `names`."""
    model, form = stored.to_list()[0], models.form_of(stored.dtype)
    matrix = encode([f.alias(n) for f, n in zip(features, names, strict=True)], model["features"])
    complete = np.asarray(np.isfinite(matrix).all(axis=1))
    matrix[~complete] = 0
    if form == models.LINEAR:
        made = pl.DataFrame(
            {"prediction": linear(matrix, model["coefficients"], model["intercept"])}
        )
    elif form == models.REGRESSION_TREES:
        made = pl.DataFrame({"prediction": _leaf_sums(matrix, model)})
    else:
        made = pl.DataFrame(_classify(matrix, model, form))
        classes = stored.struct.field("classes")[0]
        made = made.with_columns(prediction=classes.gather(made["prediction"]))
    return (
        made
        if complete.all()
        else made.select(pl.when(pl.Series(complete)).then(pl.all()).name.keep())
    )


def linear(matrix: Array, coefficients: list[float], intercept: float) -> Array:
    """Column by column: a matrix product rounds a row differently depending on where it is."""
    total = np.full(len(matrix), intercept)
    for column, coefficient in zip(matrix.T, coefficients, strict=True):
        total += column * coefficient
    return total


def sigmoid(scores: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-scores)))


def _classify(
    matrix: Array, model: Mapping[str, Any], form: models.Form | None
) -> dict[str, Array]:
    """The prediction is an index into the model's classes. Of equals, the first wins."""
    if form == models.CENTERS:
        return {"prediction": _nearest(np.ascontiguousarray(matrix), np.array(model["centers"]))}
    if form == models.LOGISTIC:
        one = sigmoid(linear(matrix, model["coefficients"], model["intercept"]))
        chosen = one > model["threshold"]
        return {
            "prediction": chosen.astype(np.int64),
            "certainty": np.where(chosen, one, 1 - one),
            "probability_of_0": 1 - one,
            "probability_of_1": one,
        }
    if form == models.SOFTMAX:
        planes = zip(model["coefficients"], model["intercepts"], strict=True)
        scores = np.column_stack([linear(matrix, *plane) for plane in planes])
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        return {"prediction": scores.argmax(axis=1), "certainty": 1 / shares.sum(axis=1)}
    [leaves] = _leaves(matrix, model)
    shares = np.array(model["values"])
    return {"prediction": shares.argmax(axis=1)[leaves], "certainty": shares.max(axis=1)[leaves]}


def _leaf_sums(matrix: Array, model: Mapping[str, Any]) -> Array:
    values, total = np.array(model["values"])[:, 0], np.zeros(len(matrix))
    for leaves in _leaves(matrix, model):
        total += values[leaves]
    return total


def _leaves(matrix: Array, model: Mapping[str, Any]) -> Iterator[Array]:
    """For each tree, the leaf of each row."""
    rows = np.ascontiguousarray(matrix)
    nodes = [np.array(model[name]) for name in ("left", "right", "column", "cut")]
    return (_descend(rows, root, *nodes) for root in model["roots"])


@compiled
def _descend(rows: Array, root: int, left: Array, right: Array, column: Array, cut: Array) -> Array:
    leaves = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        node = root
        while left[node] >= 0:
            node = left[node] if rows[i, column[node]] <= cut[node] else right[node]
        leaves[i] = node
    return leaves


@compiled
def _nearest(rows: Array, centers: Array) -> Array:
    nearest = np.zeros(len(rows), np.int64)
    for i in range(len(rows)):
        least = np.inf
        for center in range(len(centers)):
            distance = 0.0
            for j in range(rows.shape[1]):
                distance += (rows[i, j] - centers[center, j]) ** 2
            if distance < least:
                least, nearest[i] = distance, center
    return nearest
