"""The modularity of a division into communities (Newman and Girvan, 2004). O(edges)."""

from typing import Any

import numpy as np

from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.segments import by_falling_size
from kiteboxes.runtime.compiled import Array


def modularity(network: Network, labels: Array) -> float:
    pairs = network.pairs
    weights, volumes = pairs.weights_or_ones, np.bincount(labels, network.strengths)
    total = volumes.sum()
    inside = np.einsum("i,i", weights, labels[pairs.src] == labels[pairs.dst])
    return float(2 * (inside / total) - np.square(volumes / total).sum())


def scored_communities(network: Network, labels: Array) -> dict[str, Any]:
    """What the boxes that search for high modularity return."""
    score = modularity(network, labels) if network.pairs else None
    return {"labels": by_falling_size(labels), "modularity": score}
