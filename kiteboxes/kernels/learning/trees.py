"""Fitting decision trees with scikit-learn, and copying them into arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.learning.features import Blocks, number_classes
from kiteboxes.kernels.learning.training import SEEDS, Fields, repeatable
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.threads import in_threads

SMALLEST_GAP, LARGEST_FLOAT32 = 1e-7, 1e38
"""scikit-learn does not split between closer values, and refuses larger ones."""


@repeatable()
def decision_tree(
    blocks: Blocks,
    label: pl.Series,
    impurity: str,
    max_bins: int | None = None,
    max_depth: int = 5,
    min_info_gain: float = 0.0,
    min_instances_per_node: int = 1,
    seed: int = 0,
) -> Fields:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    settings = {
        "criterion": impurity,
        "max_depth": min(max_depth, len(label)),
        "min_samples_leaf": min(min_instances_per_node, len(label)),
        "random_state": seed % SEEDS,
    }
    ranks, cuts = ranked(blocks, max_bins)
    if impurity == "squared_error":
        wanted, mean, spread = standardized(label)
        tree = DecisionTreeRegressor(**settings).fit(ranks, wanted).tree_
        nodes = flat_nodes([tree], cuts, min_info_gain / spread**2)
        return nodes | {"values": nodes["values"] * spread + mean}
    classes, codes = number_classes(label)
    tree = DecisionTreeClassifier(**settings).fit(ranks, codes).tree_
    return flat_nodes([tree], cuts, min_info_gain) | {"classes": classes}


def standardized(label: pl.Series) -> tuple[Array, float, float]:
    """The label at mean 0 and variance 1, because trees lose precision on huge or tiny values."""
    wanted = label.cast(pl.Float64).to_numpy()
    mean, spread = wanted.mean(), wanted.std() or 1.0
    return (wanted - mean) / spread, mean, spread


def ranked(
    blocks: Blocks, max_bins: int | None, only_if_needed: bool = False
) -> tuple[Array, list[Array | None]]:
    """Each value's bin, and for each column the cuts between its bins.

    scikit-learn's trees round to 32 bits, which would merge large ids or times. Ranks survive that.
    With `only_if_needed`, a column that survives it too stays as it is, and has no cuts.
    """
    columns = [row for block in blocks for row in block]
    ranks = np.empty((len(columns), len(columns[0])), np.float32)

    def rank_into(column: Array, out: Array) -> Array | None:
        if only_if_needed and _survives_rounding(column):
            out[:] = column
            return None
        values, rank, counts = np.unique(column, return_inverse=True, return_counts=True)
        last = np.arange(len(values) - 1)
        if max_bins and len(values) > max_bins:
            quantiles = np.arange(1, max_bins) * len(column) / max_bins
            last = np.unique(np.searchsorted(np.cumsum(counts), quantiles).clip(max=last[-1]))
            rank = np.searchsorted(last, rank)
        out[:] = rank
        middle = values[last] / 2 + values[last + 1] / 2
        return np.where(middle < values[last + 1], middle, values[last])

    return ranks.T, in_threads(rank_into, columns, ranks)


def _survives_rounding(column: Array) -> bool:
    """Whether scikit-learn can split between neighbors that lie a typical distance apart."""
    values = np.unique(column)
    largest = max(-values[0], values[-1])
    gap = np.median(np.diff(values)) if len(values) > 1 else 1.0
    return bool(largest < LARGEST_FLOAT32 and gap > max(SMALLEST_GAP, largest * 2**-23))


def _unrounded(thresholds: Array) -> Array:
    """The cuts that send a value the way that the thresholds send it once rounded to 32 bits."""
    below = thresholds.astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, -np.inf), below)
    return np.asarray((below.astype(float) + np.nextafter(below, np.inf)) / 2)


def flat_nodes(trees: Sequence[Any], cuts: list[Array | None], min_gain: float = 0.0) -> Fields:
    """The trees laid end to end. A node whose split gains less than `min_gain` becomes a leaf."""

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    splits, column = joined("children_left") >= 0, joined("feature")
    left, right = (
        np.where(splits, joined(f"children_{side}") + np.repeat(roots, sizes), -1)
        for side in ("left", "right")
    )
    weight = joined("weighted_n_node_samples")
    impurity = joined("impurity") * weight
    gain = (impurity - impurity[left] - impurity[right]).clip(min=0)
    splits &= gain >= min_gain * weight
    used, level = np.zeros(len(splits), bool), roots
    while len(level := level[splits[level]]):
        used[level] = True
        level = np.r_[left[level], right[level]]
    tables = [np.empty(0) if each is None else each for each in cuts]
    starts, threshold = np.cumsum([0, *map(len, tables)]), joined("threshold")
    by_rank = used & np.array([each is not None for each in cuts])[column.clip(0)]
    cut = np.where(used, _unrounded(threshold), 0)
    cut[by_rank] = np.concatenate(tables)[starts[column[by_rank]] + threshold[by_rank].astype(int)]
    importances = np.bincount(column[used], gain[used], len(cuts))
    return {
        "roots": roots,
        "left": np.where(used, left, -1),
        "right": np.where(used, right, -1),
        "column": np.where(used, column, -1),
        "cut": cut,
        "values": joined("value")[:, 0],
        "importances": importances / (importances.sum() or 1),
    }
