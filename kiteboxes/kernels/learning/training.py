"""Fitting models. Each fitter takes the feature matrix and the labels, and returns model fields."""

import functools
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.compiled import Array
from kiteboxes.kernels.learning.features import encode, require_moderate, summarize
from kiteboxes.kernels.learning.prediction import linear, sigmoid

Fields = dict[str, Any]

UNTIL_CONVERGED = 10**7
SEEDS = 2**32


@contextmanager
def repeatable() -> Iterator[None]:
    """On several threads, scikit-learn adds up in an order that differs between runs."""
    from sklearn.exceptions import ConvergenceWarning

    with (
        _thread_pools().limit(limits=1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        yield


@functools.cache
def _thread_pools() -> Any:
    """Finding them takes longer than a small fit. Importing scikit-learn has loaded them all."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def train(
    columns: Mapping[str, pl.Series],
    label: str | None,
    method: str,
    dtype: pl.DataType,
    fit: Callable[..., Fields],
    settings: Mapping[str, Any],
) -> pl.Series:
    named = {name: column.alias(name) for name, column in columns.items()}
    features = [column for name, column in named.items() if name != label]
    if not len(features[0]):
        raise KiteboxesError(
            "There is nothing to learn from: no vertex has all the chosen attributes defined."
        )
    for column in named.values():
        require_moderate(column)
    summaries = {feature.name: summarize(feature) for feature in features}
    with repeatable():
        fields = fit(
            encode(features, summaries), None if label is None else named[label], **settings
        )
    plain = {
        k: v.tolist() if isinstance(v, np.ndarray | np.generic) else v for k, v in fields.items()
    }
    return pl.Series([{"method": method, "features": summaries, **plain}], dtype=dtype)


def linear_regression(matrix: Array, label: pl.Series, method: str, penalty: float) -> Fields:
    from sklearn.linear_model import Lasso, LinearRegression, Ridge

    wanted = label.cast(pl.Float64).to_numpy()
    spread = wanted.std()
    if method == "Linear regression" or not penalty or not spread:
        estimator = LinearRegression()
    elif method == "Lasso":
        estimator = Lasso(penalty, precompute=True, tol=1e-6, max_iter=UNTIL_CONVERGED)
    else:
        # Spark's scaling, under which a penalty means the same as in LynxKite.
        estimator = Ridge(len(matrix) * penalty / spread)
    [coefficients], [intercept] = _fit_standardized(estimator, matrix, wanted)
    errors = linear(matrix, coefficients, intercept) - wanted
    r2 = 1 - np.mean(errors**2) / spread**2 if spread else None
    return {"coefficients": coefficients, "intercept": intercept, "r2": r2}


def logistic_regression(
    matrix: Array, label: pl.Series, threshold: float | None, **settings: Any
) -> Fields:
    classes, codes = number_classes(label)
    if classes != [0, 1]:
        shown = ", ".join(map(str, classes[:5])) + ", ..." * (len(classes) > 5)
        raise KiteboxesError(
            f"The label must take exactly the values 0 and 1, and it takes {shown}. A decision "
            "tree can learn other classes."
        )
    [coefficients], [intercept] = _fit_logistic(matrix, codes, **settings)
    if threshold is None:
        threshold = _best_threshold(sigmoid(linear(matrix, coefficients, intercept)), codes)
    plane = {"coefficients": coefficients, "intercept": intercept}
    return {**plane, "threshold": threshold, "classes": classes}


def multinomial_regression(matrix: Array, label: pl.Series) -> Fields:
    classes, codes = number_classes(label)
    coefficients, intercepts = np.zeros((len(classes), matrix.shape[1])), np.zeros(len(classes))
    if len(classes) > 1:
        # Two classes get one plane, which is the second's.
        fitted = slice(len(classes) == 2, None)
        coefficients[fitted], intercepts[fitted] = _fit_logistic(matrix, codes)
    return {"coefficients": coefficients, "intercepts": intercepts, "classes": classes}


def naive_bayes(matrix: Array, label: pl.Series) -> Fields:
    from sklearn.naive_bayes import MultinomialNB

    if (least := matrix.min()) < 0:
        raise KiteboxesError(f"Naive Bayes reads features as counts, but one is {least:g}.")
    classes, codes = number_classes(label)
    fitted = MultinomialNB().fit(matrix, codes)
    planes = {"coefficients": fitted.feature_log_prob_, "intercepts": fitted.class_log_prior_}
    return {**planes, "classes": classes}


def k_means(matrix: Array, _: None, k: int, max_iter: int | None, seed: int) -> Fields:
    from sklearn.cluster import KMeans

    # The first rows nearly always settle it, at a fraction of the cost.
    if pl.DataFrame(matrix[: 10 * k]).n_unique() < k > (points := pl.DataFrame(matrix).n_unique()):
        raise KiteboxesError(
            f"`k` is {k}, but there are only {points} different points to cluster."
        )
    fitted = KMeans(k, max_iter=max_iter or UNTIL_CONVERGED, random_state=seed % SEEDS).fit(matrix)
    centers = sorted(fitted.cluster_centers_.tolist())
    return {"centers": centers, "squared_error": fitted.inertia_, "classes": list(range(k))}


def number_classes(label: pl.Series) -> tuple[list[Any], Array]:
    classes = label.unique().sort()
    return classes.to_list(), classes.search_sorted(label).to_numpy()


def _fit_standardized(estimator: Any, matrix: Array, wanted: Array) -> tuple[Array, Array]:
    """Fits on columns of mean 0 and variance 1. The planes come back in the features' own units."""
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    estimator.fit(scaler.fit_transform(matrix), wanted)
    coefficients = np.atleast_2d(estimator.coef_) / scaler.scale_
    return coefficients, estimator.intercept_ - coefficients @ scaler.mean_


def _fit_logistic(
    matrix: Array,
    codes: Array,
    max_iter: int | None = None,
    elastic_net_param: float = 0.0,
    reg_param: float = 0.0,
) -> tuple[Array, Array]:
    from sklearn.linear_model import LogisticRegression

    l1_ratio = elastic_net_param if reg_param else 0.0
    estimator = LogisticRegression(
        C=1 / (len(matrix) * reg_param) if reg_param else np.inf,
        l1_ratio=l1_ratio,
        solver="saga" if l1_ratio else "lbfgs",
        tol=1e-6,
        max_iter=max_iter or UNTIL_CONVERGED,
        random_state=0,
    )
    return _fit_standardized(estimator, matrix, codes)


def _best_threshold(chances: Array, codes: Array) -> float:
    """Halfway between the lowest chance that the best F1 score accepts and the next one."""
    order = np.argsort(-chances)
    falling, hits = np.r_[chances[order], 0.0], np.cumsum(codes[order])
    f1 = 2 * hits / (np.arange(1, len(hits) + 1) + hits[-1])
    last = np.argmax(np.where(falling[:-1] > falling[1:], f1, 0))
    return float(falling[last : last + 2].mean())
