"""Applying a model to one partition. It needs no scikit-learn."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.learning import models
from kiteboxes.kernels.learning.features import by_chunks, encode
from kiteboxes.runtime.compiled import Array, compiled


def predict(features: pl.DataFrame, stored: pl.Series, names: list[str]) -> pl.DataFrame:
    """The columns of `models.output_types`, undefined where a feature is. Errors use `names`."""
    model, form = stored.to_list()[0], models.form_of(stored.dtype)
    model |= {name: np.array(model[name]) for name in form.fields} if form else {}
    blocks = encode([f.alias(n) for f, n in zip(features, names, strict=True)], model["features"])

    def of_chunk(chunk: Array) -> dict[str, Array]:
        complete = np.asarray(np.isfinite(chunk).all(axis=0))
        if not complete.all():
            chunk[:, ~complete] = 0
        return _outputs(chunk, model, form) | {"complete": complete}

    chunks = by_chunks(of_chunk, blocks)
    made = pl.DataFrame({name: np.concatenate([c[name] for c in chunks]) for name in chunks[0]})
    complete = made.drop_in_place("complete")
    if "classes" in model:
        made = made.with_columns(
            prediction=stored.struct.field("classes")[0].gather(made["prediction"])
        )
    return made if complete.all() else made.select(pl.when(complete).then(pl.all()).name.keep())


def linear(chunk: Array, coefficients: Array, intercept: float) -> Array:
    """Adds row by row, because a matrix product's rounding depends on where a vertex lies."""
    total = np.full(chunk.shape[1], intercept)
    for row, coefficient in zip(chunk, coefficients, strict=True):
        total += row * coefficient
    return total


def sigmoid(scores: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-scores)))


def _outputs(chunk: Array, model: Mapping[str, Any], form: models.Form | None) -> dict[str, Array]:
    """A predicted class is an index into the model's `classes`. The first one wins a tie."""
    if form == models.LINEAR:
        return {"prediction": linear(chunk, model["coefficients"], model["intercept"])}
    if form in (models.REGRESSION_TREES, models.CODED_TREES):
        values = (model["values"][leaves] for leaves in _leaves(chunk, model))
        sums, codes = sum(values, np.zeros((chunk.shape[1], 1))), model.get("codes", np.empty(0))
        return {"prediction": codes[sums.argmax(axis=1)] if len(codes) else sums[:, 0]}
    if form == models.CENTERS:
        from scipy.spatial.distance import cdist

        return {"prediction": cdist(chunk.T, model["centers"], "sqeuclidean").argmin(axis=1)}
    if form == models.LOGISTIC:
        one = sigmoid(linear(chunk, model["coefficients"], model["intercept"]))
        chosen = one > model["threshold"]
        return {
            "prediction": chosen.astype(np.int64),
            "certainty": np.where(chosen, one, 1 - one),
            "probability_of_0": 1 - one,
            "probability_of_1": one,
        }
    if form == models.SOFTMAX:
        per_class = zip(model["coefficients"], model["intercepts"], strict=True)
        scores = np.array([linear(chunk, *weights) for weights in per_class])
        shares = np.exp(scores - scores.max(axis=0))
        return {"prediction": scores.argmax(axis=0), "certainty": 1 / sum(shares)}
    [leaves] = _leaves(chunk, model)
    shares = model["values"][leaves]
    return {"prediction": shares.argmax(axis=1), "certainty": shares.max(axis=1)}


def _leaves(chunk: Array, model: Mapping[str, Any]) -> Iterator[Array]:
    """For each tree, the leaf of each vertex."""
    rows = np.ascontiguousarray(chunk.T)
    nodes = [model[name] for name in ("left", "right", "column", "cut")]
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
