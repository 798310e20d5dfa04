"""Communities of high modularity, by the Louvain method (Blondel and others, 2008)."""

import itertools
from typing import Any

import numpy as np

from kiteboxes.kernels import networkit_graph
from kiteboxes.kernels.algorithms.network import Network, on_network
from kiteboxes.kernels.compiled import Array

EDGES_FOR_RETRIES = 1_000_000
"""Fruitless starts may read this many edges in all, so small graphs get many starts."""
MOST_FRUITLESS_STARTS = 20


@on_network
def louvain(network: Network, resolution: float, seed: int) -> dict[str, Any]:
    with networkit_graph.repeatable(seed):
        labels = _louvain(network, resolution, refine=False)
    return _result(network, labels)


@on_network
def modular_clustering(
    network: Network, most_starts: int | None, least_gain: float, seed: int
) -> dict[str, Any]:
    """The best of several starts of Louvain with refinement on every level."""
    patience = min(MOST_FRUITLESS_STARTS, EDGES_FOR_RETRIES // max(1, len(network.pairs)))
    best, score, last_gain = np.arange(network.size), -np.inf, 0
    with networkit_graph.repeatable(seed):
        for start in itertools.islice(itertools.count(), most_starts if network.pairs else 0):
            labels = _louvain(network, 1.0, refine=True)
            found = modularity(network, labels)
            if found > score + least_gain:
                last_gain = start
            if found > score:
                best, score = labels, found
            if start - last_gain >= patience:
                break
    return _result(network, best)


def _louvain(network: Network, resolution: float, refine: bool) -> Array:
    if not network.pairs:
        return np.arange(network.size)
    method = networkit_graph.load().community.PLM
    found = method(network.networkit(), refine, resolution, "none randomized").run()
    return np.array(found.getPartition().getVector())


def _result(network: Network, labels: Array) -> dict[str, Any]:
    score = modularity(network, labels) if network.pairs else None
    return {"labels": by_falling_size(labels), "modularity": score}


def modularity(network: Network, labels: Array) -> float:
    pairs = network.pairs
    shares = pairs.weights_or_ones / pairs.weights_or_ones.sum()
    src, dst = labels[pairs.src], labels[pairs.dst]
    volumes = sum(np.bincount(end, shares, labels.max() + 1) for end in (src, dst))
    return float(shares[src == dst].sum() - np.square(volumes / 2).sum())


def by_falling_size(labels: Array) -> Array:
    """Renumbers from 0, the largest group first. Of equal ones, that with the first member."""
    _, first, dense, sizes = np.unique(labels, True, True, True)
    numbers: Array = np.argsort(np.lexsort((first, -sizes)))[dense]
    return numbers
