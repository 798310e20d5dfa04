"""The best of several random starts of the Leiden method. A start takes nearly linear time."""

import itertools
from typing import Any

import numpy as np

from kiteboxes.kernels.algorithms.leiden import leiden_labels
from kiteboxes.kernels.algorithms.modularity import modularity, scored_communities
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import generator

EDGES_FOR_RETRIES = 1_000_000
"""Fruitless starts may read this many edges in all, so small graphs get many starts."""
MOST_FRUITLESS_STARTS = 20
PASSES_PER_START = 2


def modular_clustering(
    network: Network, most_starts: int | None, least_gain: float, seed: int
) -> dict[str, Any]:
    patience = min(MOST_FRUITLESS_STARTS, EDGES_FOR_RETRIES // max(1, len(network.pairs)))
    best, score, last_gain = np.arange(network.size), -np.inf, 0
    random = generator(seed)
    for start in itertools.islice(itertools.count(), most_starts if network.pairs else 0):
        labels = leiden_labels(network, 1.0, PASSES_PER_START, random)
        found = modularity(network, labels)
        if found > score + least_gain:
            last_gain = start
        if found > score:
            best, score = labels, found
        if start - last_gain >= patience:
            break
    return scored_communities(network, best)
