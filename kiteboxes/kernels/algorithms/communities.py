"""Communities of high modularity, by NetworKit, and strongly connected components.

Louvain is from Blondel and others (2008), and Leiden from Traag and others (2019).
"""

import itertools
from typing import Any

import numpy as np

from kiteboxes.kernels import networkit_graph
from kiteboxes.kernels.algorithms.effort import generator
from kiteboxes.kernels.algorithms.groups import by_falling_size, components
from kiteboxes.kernels.algorithms.network import Network, Pairs, on_network
from kiteboxes.kernels.compiled import Array

EDGES_FOR_RETRIES = 1_000_000
"""Fruitless starts may read this many edges in all, so small graphs get many starts."""
MOST_FRUITLESS_STARTS = 20
SHUFFLED_TOGETHER = 4096


@on_network
def louvain(network: Network, resolution: float, seed: int) -> dict[str, Any]:
    return _result(network, _louvain(network, resolution, generator(seed), refine=False))


@on_network
def leiden(network: Network, resolution: float, iterations: int, seed: int) -> dict[str, Any]:
    labels = np.arange(network.size)
    if network.pairs:
        with networkit_graph.repeatable(seed) as networkit:
            method = networkit.community.ParallelLeiden(
                network.networkit(), iterations=iterations, gamma=resolution
            )
            labels = np.array(method.run().getPartition().getVector())
    return _result(network, _connected_parts(network, labels))


@on_network
def strong_components(network: Network) -> Array:
    return by_falling_size(components(network.size, network.edges.src, network.edges.dst, "strong"))


@on_network
def modular_clustering(
    network: Network, most_starts: int | None, least_gain: float, seed: int
) -> dict[str, Any]:
    """The best of several starts of Louvain with refinement on every level."""
    patience = min(MOST_FRUITLESS_STARTS, EDGES_FOR_RETRIES // max(1, len(network.pairs)))
    best, score, last_gain = np.arange(network.size), -np.inf, 0
    random = generator(seed)
    for start in itertools.islice(itertools.count(), most_starts if network.pairs else 0):
        labels = _connected_parts(network, _louvain(network, 1.0, random, refine=True))
        found = modularity(network, labels)
        if found > score + least_gain:
            last_gain = start
        if found > score:
            best, score = labels, found
        if start - last_gain >= patience:
            break
    return _result(network, best)


def _louvain(
    network: Network, resolution: float, random: np.random.Generator, refine: bool
) -> Array:
    if not network.pairs:
        return np.arange(network.size)
    # NetworKit's own random order is several times slower than shuffling the vertices once.
    # They move only within blocks, so that near ones stay near in memory.
    pairs, blocks = network.pairs, np.arange(network.size) // SHUFFLED_TOGETHER
    place = np.argsort(blocks + random.random(network.size))
    shuffled = Pairs(place[pairs.src], place[pairs.dst], pairs.weights)
    with networkit_graph.repeatable(0) as networkit:
        graph = shuffled.networkit(network.size, directed=False)
        found = networkit.community.PLM(graph, refine, resolution, "none").run()
    labels: Array = np.array(found.getPartition().getVector())[place]
    return labels


def _connected_parts(network: Network, labels: Array) -> Array:
    """Splits the communities that are in pieces, which can only raise modularity."""
    pairs = network.pairs
    inside = labels[pairs.src] == labels[pairs.dst]
    return components(network.size, pairs.src[inside], pairs.dst[inside])


def _result(network: Network, labels: Array) -> dict[str, Any]:
    score = modularity(network, labels) if network.pairs else None
    return {"labels": by_falling_size(labels), "modularity": score}


def modularity(network: Network, labels: Array) -> float:
    pairs = network.pairs
    shares = pairs.weights_or_ones / pairs.weights_or_ones.sum()
    src, dst = labels[pairs.src], labels[pairs.dst]
    volumes = sum(np.bincount(end, shares, labels.max() + 1) for end in (src, dst))
    return float(shares[src == dst].sum() - np.square(volumes / 2).sum())
