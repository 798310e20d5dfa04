"""Communities by the two-level map equation (Rosvall and Bergstrom, 2008), by NetworKit.

Its `LouvainMapEquation` moves and merges vertices as the Louvain method does, in nearly linear
time. It lacks the Infomap program's directed flow, nested modules and fine-tuning.
"""

from typing import Any

import numpy as np

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import require_finite_sum
from kiteboxes.kernels.graph.segments import by_falling_size
from kiteboxes.runtime.compiled import Array

MOST_SWEEPS = 32


def infomap(network: Network, seed: int) -> dict[str, Any]:
    require_finite_sum(network)
    if not network.pairs:
        return {"labels": np.arange(network.size), "code_length": None}
    graph = networkit_bridge.graph_of(network)
    with networkit_bridge.repeatable(seed) as networkit:
        search = networkit.community.LouvainMapEquation(graph, True, MOST_SWEEPS, "none").run()
    labels = np.array(search.getPartition().getVector())
    length = _code_length(network, labels)
    # Merging pair by pair can get stuck on a graph that is best not divided at all.
    if length > _entropy(network.strengths / network.strengths.sum()):
        components = networkit.components.ConnectedComponents(graph).run()
        labels = np.array(components.getPartition().getVector())
        length = _code_length(network, labels)
    return {"labels": by_falling_size(labels), "code_length": length}


def _code_length(network: Network, labels: Array) -> float:
    """The map equation, in bits for each step of a random walk."""
    pairs, total = network.pairs, network.strengths.sum()
    visits, src, dst = network.strengths / total, labels[pairs.src], labels[pairs.dst]
    crossing = pairs.weights_or_ones * (src != dst) / total
    exits = np.bincount(src, crossing, len(labels)) + np.bincount(dst, crossing, len(labels))
    inside = np.bincount(labels, visits, len(labels))
    index = _entropy(exits) - _entropy(exits.sum(keepdims=True))
    return index + _entropy(exits) + _entropy(visits) - _entropy(exits + inside)


def _entropy(shares: Array) -> float:
    positive = shares[shares > 0]
    return float(-(positive * np.log2(positive)).sum())
