"""The small trees, forests and boosted trees of Predict vertex attribute, with Spark's sizes."""

import numpy as np
import polars as pl

from kiteboxes.kernels.learning.ensembles import boosted_nodes, gradient_boosting
from kiteboxes.kernels.learning.features import Blocks, as_matrix, number_classes
from kiteboxes.kernels.learning.training import SEEDS, Fields, repeatable
from kiteboxes.kernels.learning.trees import decision_tree, flat_nodes, ranked, standardized
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.threads import thread_count

TREES, DEPTH = 20, 5
BOOSTING = "Gradient-boosted trees"
MOST_CODES = 20
"""A label with more different values is more likely a quantity than a class."""


@repeatable()
def trees_by_method(blocks: Blocks, label: pl.Series, method: str, task: str, seed: int) -> Fields:
    """Fits a tree, a random forest or boosted trees, as the fields of `models.CODED_TREES`."""
    numbers = label.cast(pl.Float64)
    if task == "auto":
        are_codes = numbers.n_unique() <= MOST_CODES and (numbers == numbers.floor()).all()
        task = "classification" if are_codes else "regression"
    if task == "classification":
        fields = classifying_trees(blocks, numbers, method, seed)
        if method == BOOSTING:
            fields["values"] = _scores_by_class(fields)
    elif method == "Decision tree":
        fields = decision_tree(blocks, numbers, "squared_error", seed=seed)
    elif method == BOOSTING and len(label) > 1:
        fields = _boosted_regression(blocks, numbers, seed)
    else:
        fields = _regressing_forest(blocks, numbers, seed)
    codes = fields.pop("classes", [])
    return fields | {"codes": codes}


@repeatable()
def classifying_trees(blocks: Blocks, label: pl.Series, method: str, seed: int) -> Fields:
    """The fields of `models.BOOSTED_TREES`, or else of `models.CLASSIFICATION_TREES`."""
    from sklearn.ensemble import RandomForestClassifier

    if method == "Decision tree":
        return decision_tree(blocks, label, "gini", seed=seed)
    if method == BOOSTING:
        return gradient_boosting(
            blocks,
            label,
            classifies=True,
            rounds=TREES,
            max_leaves=2**DEPTH,
            max_depth=DEPTH,
            min_instances_per_node=1,
            seed=seed,
        )
    (ranks, cuts), (classes, codes) = ranked(blocks, None), number_classes(label)
    forest = RandomForestClassifier(
        TREES, max_depth=DEPTH, n_jobs=thread_count(), random_state=seed % SEEDS
    )
    members = forest.fit(ranks, codes).estimators_
    return flat_nodes([member.tree_ for member in members], cuts) | {"classes": classes}


def _scores_by_class(boosted: Fields) -> Array:
    """Each round has a tree for each class. With two classes, it has one only for the second."""
    roots, intercepts = boosted["roots"], boosted["intercepts"]
    tree = np.searchsorted(roots, np.arange(len(boosted["values"])), "right") - 1
    turn, scored = tree % len(intercepts), np.eye(len(boosted["classes"]))[-len(intercepts) :]
    values = boosted["values"][:, 0] + intercepts[turn] * (tree < len(intercepts))
    return np.asarray(values[:, None] * scored[turn])


def _boosted_regression(blocks: Blocks, label: pl.Series, seed: int) -> Fields:
    """As in Spark, the first tree counts in full and the later ones correct it."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    matrix, (wanted, mean, spread) = as_matrix(blocks, "F"), standardized(label)
    shape = {"max_depth": DEPTH, "max_leaf_nodes": None, "min_samples_leaf": 1}
    settings = shape | {"early_stopping": False, "random_state": seed % SEEDS}
    first = HistGradientBoostingRegressor(max_iter=1, learning_rate=1, **settings)
    left = wanted - first.fit(matrix, wanted).predict(matrix)
    rest = HistGradientBoostingRegressor(max_iter=TREES, **settings).fit(matrix, left)
    fields = boosted_nodes(first, rest)
    fields["values"] *= spread
    fields["values"][: fields["roots"][1]] += fields["intercepts"][0] * spread + mean
    return fields


def _regressing_forest(blocks: Blocks, label: pl.Series, seed: int) -> Fields:
    from sklearn.ensemble import RandomForestRegressor

    (ranks, cuts), (wanted, mean, spread) = ranked(blocks, None), standardized(label)
    forest = RandomForestRegressor(
        TREES, max_depth=DEPTH, max_features=1 / 3, n_jobs=thread_count(), random_state=seed % SEEDS
    )
    fields = flat_nodes([member.tree_ for member in forest.fit(ranks, wanted).estimators_], cuts)
    return fields | {"values": (fields["values"] * spread + mean) / TREES}
