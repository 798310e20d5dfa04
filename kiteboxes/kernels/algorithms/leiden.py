"""The Leiden method (Traag and others, 2019). A pass takes nearly linear time.

It is the Louvain method, except that each community is refined into connected parts before the
graph is coarsened, so that a part can still move to another community.
"""

from typing import Any

import numpy as np

from kiteboxes.kernels.algorithms.louvain import Level, run_passes
from kiteboxes.kernels.algorithms.modularity import scored_communities
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.union_find import components
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array, compiled


def leiden(network: Network, resolution: float, passes: int, seed: int) -> dict[str, Any]:
    return scored_communities(network, leiden_labels(network, resolution, passes, generator(seed)))


def leiden_labels(
    network: Network, resolution: float, passes: int, random: np.random.Generator
) -> Array:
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
