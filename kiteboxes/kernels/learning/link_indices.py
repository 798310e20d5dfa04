"""NetworKit's link-prediction indices that Score pairs lacks.

Two of NetworKit's classes are wrong. `AdjustedRandIndex` takes unions for differences, so that
index (Hoffman, Steinley and Brusco, 2015) is made here from the common neighbors. `KatzIndex`
forgets how many walks lead to each vertex, so that one (Katz, 1953) is a sparse product.
"""

from typing import Any, Literal

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import degrees, for_each
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

Index = Literal[
    "Neighborhood cosine",
    "Total neighbors",
    "Adjusted Rand",
    "Friends measure",
    "Katz",
    "Algebraic distance",
]

SECONDS_PER_NEIGHBOR = 2e-8
SECONDS_PER_PRODUCT = 1e-9
WALK_COUNTS_AT_ONCE = 1 << 22


def link_index(
    network: Network,
    pairs: pl.DataFrame,
    index: Index,
    steps: int,
    damping: float,
    seed: int,
    run_anyway: bool,
) -> dict[str, Any]:
    src, dst = pairs["src"].to_numpy(), pairs["dst"].to_numpy()
    if not len(src):
        return {"score": np.empty(0), "linked": np.empty(0, np.bool_)}
    degree = degrees(network).astype(float)
    seconds = _forecast(network, degree, src, dst, index, steps)
    require_patience(seconds, f"Scoring by {index}", "Score fewer pairs", run_anyway)
    graph, indices = networkit_bridge.graph_of(network), networkit_bridge.load().linkprediction
    if index == "Katz":
        scores = _katz(network, src, dst, steps, damping)
    elif index == "Algebraic distance":
        with networkit_bridge.repeatable(seed) as networkit:
            distances = networkit.distance.AlgebraicDistance(graph, 10, 30, 0.5, 2)
            distances.preprocess()
        found = -for_each(distances.distance, src, dst)
        scores = np.where(degree[src] * degree[dst] > 0, found, np.nan)
    elif index == "Friends measure":
        scores = for_each(indices.NeighborsMeasureIndex(graph).run, src, dst)
    else:
        common = for_each(indices.CommonNeighborsIndex(graph).run, src, dst)
        scores = _from_common(index, common, degree[src], degree[dst], network.size)
    return {
        "score": pl.Series(np.where(src == dst, np.nan, scores)).fill_nan(None),
        "linked": for_each(graph.hasEdge, src, dst, dtype=bool),
    }


def _forecast(
    network: Network, degree: Array, src: Array, dst: Array, index: Index, steps: int
) -> float:
    if index == "Katz":
        each = steps * (network.size + 2 * len(network.pairs))
        return len(np.unique(src)) * each * SECONDS_PER_PRODUCT
    if index == "Friends measure":
        return float((degree[src] * degree[dst]).sum() * SECONDS_PER_NEIGHBOR)
    if index == "Algebraic distance":
        return 0
    return float((degree[src] + degree[dst]).sum() * SECONDS_PER_NEIGHBOR)


def _from_common(index: Index, both: Array, first: Array, second: Array, size: int) -> Array:
    either: Array = first + second - both
    if index == "Total neighbors":
        return either
    if index == "Neighborhood cosine":
        above, below = both, np.sqrt(first * second)
    else:
        above = 2 * (both * (size - either) - (first - both) * (second - both))
        below = first * (size - second) + second * (size - first)
    return np.asarray(np.divide(above, below, out=np.zeros(len(both)), where=below > 0))


def _katz(network: Network, src: Array, dst: Array, steps: int, damping: float) -> Array:
    matrix, scores = network.matrix() * damping, np.zeros(len(src))
    order = np.argsort(src, kind="stable")
    sources, first, column = np.unique(src[order], return_index=True, return_inverse=True)
    bounds, width = np.r_[first, len(src)], WALK_COUNTS_AT_ONCE // network.size + 1
    for start in range(0, len(sources), width):
        block = sources[start : start + width]
        rows = slice(bounds[start], bounds[start + len(block)])
        walks = np.zeros((network.size, len(block)))
        walks[block, np.arange(len(block))] = 1
        for _ in range(steps):
            walks = matrix @ walks
            scores[order[rows]] += walks[dst[order[rows]], column[rows] - start]
    return scores
