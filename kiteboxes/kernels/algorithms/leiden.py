"""The Leiden method (Traag and others, 2019). A pass takes nearly linear time.

It is the Louvain method, except that each community is refined into connected parts before the
graph is coarsened, so that a part can still move to another community. Modular clustering keeps
the best of several random starts of it.
"""

import itertools
from typing import Any

import numpy as np

from kiteboxes.kernels.algorithms.louvain import Level, modularity, run_passes, scored_communities
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.union_find import components
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array, compiled

EDGES_FOR_RETRIES = 1_000_000
"""Fruitless starts may read this many edges in all, so small graphs get many starts."""
MOST_FRUITLESS_STARTS = 20
PASSES_PER_START = 2


def leiden(network: Network, resolution: float, passes: int, seed: int) -> dict[str, Any]:
    return scored_communities(network, _labels(network, resolution, passes, generator(seed)))


def modular_clustering(
    network: Network, most_starts: int | None, least_gain: float, seed: int
) -> dict[str, Any]:
    patience = min(MOST_FRUITLESS_STARTS, EDGES_FOR_RETRIES // max(1, len(network.pairs)))
    best, score, last_gain = np.arange(network.size), -np.inf, 0
    random = generator(seed)
    for start in itertools.islice(itertools.count(), most_starts if network.pairs else 0):
        labels = _labels(network, 1.0, PASSES_PER_START, random)
        found = modularity(network, labels)
        if found > score + least_gain:
            last_gain = start
        if found > score:
            best, score = labels, found
        if start - last_gain >= patience:
            break
    return scored_communities(network, best)


def _labels(network: Network, resolution: float, passes: int, random: np.random.Generator) -> Array:
    labels, pairs = run_passes(network, resolution, passes, random, _refine), network.pairs
    # Splitting a community that is in pieces can only raise modularity.
    inside = labels[pairs.src] == labels[pairs.dst]
    return components(network.size, pairs.src[inside], pairs.dst[inside])


@compiled
def _refine(level: Level, penalty: float, order: Array, labels: Array) -> Array:
    """Each vertex that is still alone joins the adjacent part of its community that gains most."""
    offsets, neighbors, weights, volumes = level
    size, parts = len(labels), np.arange(len(labels))
    totals, pull = volumes.copy(), np.zeros(size)
    joined, met = np.zeros(size, np.uint8), np.empty(size + 1, np.int64)
    for v in order:
        if joined[v]:
            continue
        count, best, gain = 0, v, 0.0
        for e in range(offsets[v], offsets[v + 1]):
            if neighbors[e] != v and labels[neighbors[e]] == labels[v]:
                part = met[count] = parts[neighbors[e]]
                count += pull[part] == 0
                pull[part] += weights[e] if len(weights) else 1.0
        for part in met[:count]:
            if pull[part] - penalty * volumes[v] * totals[part] > gain:
                best, gain = part, pull[part] - penalty * volumes[v] * totals[part]
            pull[part] = 0
        if best != v:
            parts[v], joined[best] = best, 1
            totals[best] += volumes[v]
    return parts
