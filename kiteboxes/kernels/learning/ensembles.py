"""Random forests (Breiman, 2001) and histogram gradient boosting (Ke et al., 2017).

scikit-learn fits them, and their trees are copied into flat arrays. A tree of a forest costs about
a sort of each feature that it tries, and a round of boosting costs a few passes over the features.
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.learning.features import Blocks, as_matrix, number_classes
from kiteboxes.kernels.learning.training import SEEDS, Fields, repeatable
from kiteboxes.kernels.learning.trees import flat_nodes, ranked, standardized
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.threads import thread_count

BYTES_PER_NODE = 100
VALIDATION_SHARE = 0.1


@repeatable()
def random_forest(
    blocks: Blocks,
    label: pl.Series,
    classifies: bool,
    trees: int = 100,
    max_depth: int | None = None,
    min_instances_per_node: int = 1,
    feature_share: float | None = None,
    balance_classes: bool = False,
    seed: int = 0,
) -> Fields:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    settings = {
        "n_estimators": trees,
        "max_depth": max_depth and min(max_depth, len(label)),
        "min_samples_leaf": min(min_instances_per_node, len(label)),
        "max_features": float(feature_share) if feature_share else "sqrt",
        "random_state": seed % SEEDS,
        "n_jobs": thread_count(),
    }
    classes, codes = number_classes(label) if classifies else ([], None)
    nodes = trees * min(len(label) / min_instances_per_node, 2.0 ** min(max_depth or 64, 64) * 2)
    require_memory(
        nodes * (BYTES_PER_NODE + 16 * len(classes)), f"A forest of {trees:,} trees this deep"
    )
    matrix, cuts = ranked(blocks, None, only_if_needed=True)
    if classifies:
        weights = "balanced" if balance_classes else None
        forest = RandomForestClassifier(class_weight=weights, **settings).fit(matrix, codes)
        return flat_nodes([m.tree_ for m in forest.estimators_], cuts) | {"classes": classes}
    wanted, mean, spread = _moderate(label)
    forest = RandomForestRegressor(**settings).fit(matrix, wanted)
    fields = flat_nodes([member.tree_ for member in forest.estimators_], cuts)
    return fields | {"values": (fields["values"] * spread + mean) / trees}


@repeatable()
def gradient_boosting(
    blocks: Blocks,
    label: pl.Series,
    classifies: bool,
    rounds: int = 100,
    learning_rate: float = 0.1,
    max_leaves: int = 31,
    max_depth: int | None = None,
    min_instances_per_node: int = 20,
    feature_share: float = 1.0,
    penalty: float = 0.0,
    early_stopping: bool = False,
    balance_classes: bool = False,
    seed: int = 0,
) -> Fields:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    settings = {
        "max_iter": rounds,
        "learning_rate": learning_rate,
        "max_leaf_nodes": max_leaves,
        "max_depth": max_depth,
        "min_samples_leaf": min_instances_per_node,
        "max_features": float(feature_share),
        "l2_regularization": penalty,
        "early_stopping": early_stopping,
        "validation_fraction": VALIDATION_SHARE,
        "random_state": seed % SEEDS,
    }
    classes, codes = number_classes(label) if classifies else ([], None)
    _require_enough(len(label), codes, min_instances_per_node, early_stopping)
    matrix = as_matrix(blocks, "F")
    if classifies:
        weights = "balanced" if balance_classes else None
        fitted = HistGradientBoostingClassifier(class_weight=weights, **settings).fit(matrix, codes)
        return boosted_nodes(fitted) | {"classes": classes}
    wanted, mean, spread = _moderate(label)
    fields = boosted_nodes(HistGradientBoostingRegressor(**settings).fit(matrix, wanted))
    first_tree = slice(*fields["roots"][1:2] if len(fields["roots"]) > 1 else [None])
    fields["values"] *= spread
    fields["values"][first_tree] += fields["intercepts"][0] * spread + mean
    return fields


def _require_enough(count: int, codes: Array | None, per_leaf: int, early_stopping: bool) -> None:
    if count < 2 * per_leaf:
        raise KiteboxesError(
            f"A leaf needs {per_leaf:,} examples and there are only {count:,}, so no tree could "
            "split. Lower `min_instances_per_node`, or use a random forest."
        )
    if early_stopping and codes is not None:
        sizes = np.bincount(codes)
        if sizes.min() < 2 or count * VALIDATION_SHARE < len(sizes):
            raise KiteboxesError(
                "Early stopping sets aside a tenth of each class, and there are too few examples "
                "for that. Turn off `early_stopping`."
            )


def _moderate(label: pl.Series) -> tuple[Array, float, float]:
    """The label as it is, so that results equal scikit-learn's, unless that loses precision."""
    scaled, mean, spread = standardized(label)
    if 1e-3 < spread < 1e9 and abs(mean) < 1e4 * spread:
        return label.cast(pl.Float64).to_numpy(), 0.0, 1.0
    return scaled, mean, spread


def boosted_nodes(*fitted: Any) -> Fields:
    """scikit-learn has these trees only in private fields. Tests compare our predictions to its."""
    trees = [tree.nodes for each in fitted for in_round in each._predictors for tree in in_round]
    sizes = list(map(len, trees))
    roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
    splits, start = nodes["is_leaf"] == 0, np.repeat(roots, sizes)
    width = fitted[0].n_features_in_
    gains = np.bincount(nodes["feature_idx"][splits], nodes["gain"][splits], width)
    return {
        "roots": roots,
        "left": np.where(splits, nodes["left"] + start, -1),
        "right": np.where(splits, nodes["right"] + start, -1),
        "column": np.where(splits, nodes["feature_idx"], -1),
        "cut": np.where(splits, nodes["num_threshold"], 0),
        "values": nodes["value"][:, None].copy(),
        "importances": gains / (gains.sum() or 1),
        "intercepts": sum(each._baseline_prediction.ravel() for each in fitted),
    }
