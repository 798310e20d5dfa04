"""Communities of high modularity, and strongly connected components."""

import itertools
from typing import Any

import numpy as np

from kiteboxes.kernels.algorithms import louvain as moving
from kiteboxes.kernels.graph.network import Network, on_network
from kiteboxes.kernels.graph.partitions import by_falling_size, components, strong_components
from kiteboxes.kernels.graph.work_estimates import expect, generator
from kiteboxes.runtime.compiled import Array

EDGES_FOR_RETRIES = 1_000_000
"""Fruitless starts may read this many edges in all, so small graphs get many starts."""
MOST_FRUITLESS_STARTS = 20
PASSES_PER_START = 2
SECONDS_PER_EDGE, SECONDS_PER_PASS = 3e-7, 1e-3


@on_network
def louvain(network: Network, resolution: float, seed: int) -> dict[str, Any]:
    labels = _improved(network, resolution, 1, generator(seed), leiden=False)
    return _result(network, labels)


@on_network
def leiden(network: Network, resolution: float, passes: int, seed: int) -> dict[str, Any]:
    labels = _improved(network, resolution, passes, generator(seed), leiden=True)
    return _result(network, _connected_parts(network, labels))


@on_network
def strongly_connected(network: Network) -> Array:
    return by_falling_size(strong_components(network.size, network.edges.src, network.edges.dst))


@on_network
def modular_clustering(
    network: Network, most_starts: int | None, least_gain: float, seed: int
) -> dict[str, Any]:
    """The best of several starts of the Leiden method."""
    patience = min(MOST_FRUITLESS_STARTS, EDGES_FOR_RETRIES // max(1, len(network.pairs)))
    best, score, last_gain = np.arange(network.size), -np.inf, 0
    random = generator(seed)
    for start in itertools.islice(itertools.count(), most_starts if network.pairs else 0):
        labels = _improved(network, 1.0, PASSES_PER_START, random, leiden=True)
        labels = _connected_parts(network, labels)
        found = modularity(network, labels)
        if found > score + least_gain:
            last_gain = start
        if found > score:
            best, score = labels, found
        if start - last_gain >= patience:
            break
    return _result(network, best)


def _improved(
    network: Network, resolution: float, passes: int, random: np.random.Generator, *, leiden: bool
) -> Array:
    expect(passes * (len(network.pairs) * SECONDS_PER_EDGE + SECONDS_PER_PASS))
    labels, level = np.arange(network.size), moving.first_level(network)
    for _ in range(passes if network.pairs else 0):
        labels = moving.improve(level, labels, resolution, random, leiden=leiden)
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
    weights, volumes = pairs.weights_or_ones, np.bincount(labels, network.strengths)
    total = volumes.sum()
    inside = np.einsum("i,i", weights, labels[pairs.src] == labels[pairs.dst])
    return float(2 * (inside / total) - np.square(volumes / total).sum())
