"""Communities of high modularity, and strongly connected components."""

import itertools
from typing import Any

import numpy as np

from kiteboxes.kernels import networkit_graph
from kiteboxes.kernels.algorithms import moving
from kiteboxes.kernels.algorithms.effort import generator
from kiteboxes.kernels.algorithms.groups import by_falling_size, components
from kiteboxes.kernels.algorithms.network import Network, Pairs, on_network
from kiteboxes.kernels.compiled import Array

EDGES_FOR_RETRIES = 1_000_000
"""Fruitless starts may read this many edges in all, so small graphs get many starts."""
MOST_FRUITLESS_STARTS = 20
COMPILED_FROM = 100_000
"""With fewer edges and vertices, NetworKit is done before our faster kernels have compiled."""
PASSES_PER_START = 2


@on_network
def louvain(network: Network, resolution: float, seed: int) -> dict[str, Any]:
    labels, random = np.arange(network.size), generator(seed)
    if network.pairs and _is_small(network):
        labels = _by_networkit(network, resolution, random, refine=False)
    elif network.pairs:
        labels = moving.improve(
            moving.first_level(network), labels, resolution, random, leiden=False
        )
    return _result(network, labels)


@on_network
def leiden(network: Network, resolution: float, passes: int, seed: int) -> dict[str, Any]:
    labels = _leiden(network, resolution, passes, generator(seed))
    return _result(network, _connected_parts(network, labels))


@on_network
def strong_components(network: Network) -> Array:
    return by_falling_size(components(network.size, network.edges.src, network.edges.dst, "strong"))


@on_network
def modular_clustering(
    network: Network, most_starts: int | None, least_gain: float, seed: int
) -> dict[str, Any]:
    """The best of several starts of a method that refines on every level."""
    patience = min(MOST_FRUITLESS_STARTS, EDGES_FOR_RETRIES // max(1, len(network.pairs)))
    best, score, last_gain = np.arange(network.size), -np.inf, 0
    random = generator(seed)
    for start in itertools.islice(itertools.count(), most_starts if network.pairs else 0):
        if _is_small(network):
            labels = _by_networkit(network, 1.0, random, refine=True)
        else:
            labels = _leiden(network, 1.0, PASSES_PER_START, random)
        labels = _connected_parts(network, labels)
        found = modularity(network, labels)
        if found > score + least_gain:
            last_gain = start
        if found > score:
            best, score = labels, found
        if start - last_gain >= patience:
            break
    return _result(network, best)


def _is_small(network: Network) -> bool:
    return len(network.pairs) + network.size < COMPILED_FROM


def _leiden(network: Network, resolution: float, passes: int, random: np.random.Generator) -> Array:
    labels, level = np.arange(network.size), moving.first_level(network)
    for _ in range(passes if network.pairs else 0):
        labels = moving.improve(level, labels, resolution, random, leiden=True)
    return labels


def _by_networkit(
    network: Network, resolution: float, random: np.random.Generator, refine: bool
) -> Array:
    # NetworKit's own random order is several times slower than shuffling the vertices once.
    pairs, place = network.pairs, random.permutation(network.size)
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
