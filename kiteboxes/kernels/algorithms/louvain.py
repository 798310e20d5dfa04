"""The Louvain method (Blondel and others, 2008). A pass takes nearly linear time.

It raises modularity by moving vertices between communities, on ever coarser graphs. On the way back
down they move again, which is the multilevel refinement of Rotta and Noack (2011). NetworKit's
version is slower, and repeats only on one thread.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kiteboxes.kernels.communities.coarsening import coarser
from kiteboxes.kernels.communities.levels import Level, level_of, renumber, weight_inside
from kiteboxes.kernels.communities.sweeps import Search
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.segments import by_falling_size
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import expect

BYTES_PER_ARC, BYTES_PER_VERTEX = 48, 100
KEPT_GRAPHS = 3
"""Levels are kept for the way down while they have at most this many times the graph's arcs."""

Refinement = Callable[[Level, Search, Array, int], Array]
"""Splits communities into parts, given each vertex's community and the number of those."""


def louvain(network: Network, resolution: float, seed: int) -> dict[str, Any]:
    level, labels = finest_level(network), singletons(network.size)
    if len(level.neighbors):
        labels = one_pass(level, labels, Search(resolution / level.volumes.sum(), generator(seed)))
    return scored_communities(level, labels)


def finest_level(network: Network) -> Level:
    graph = network.adjacency()
    expect(memory=BYTES_PER_ARC * len(graph.neighbors) + BYTES_PER_VERTEX * graph.size)
    if not len(graph.weights) and len(graph.neighbors) < 2**32:
        # Coarser levels then count their edges in 32 bits.
        graph = graph._replace(weights=np.empty(0, np.uint32))
    return level_of(graph)


def singletons(size: int) -> Array:
    return np.arange(size, dtype=np.uint32)


def modularity(inside: float, labels: Array, volumes: Array) -> float:
    """At resolution 1, given the weight of the arcs within communities."""
    totals, total = np.bincount(labels, volumes), volumes.sum()
    return float(inside / total - np.square(totals / total).sum())


def scored_communities(level: Level, labels: Array) -> dict[str, Any]:
    """What the boxes that search for high modularity return."""
    score = None
    if len(level.neighbors):
        score = modularity(weight_inside(level, labels), labels, level.volumes)
    return {"labels": by_falling_size(labels.astype(np.int64)), "modularity": score}


def one_pass(
    level: Level, labels: Array, search: Search, refine: Refinement | None = None
) -> Array:
    """Each vertex's community, going on from the given labels, which it overwrites."""
    kept: list[tuple[Level, Array]] = []
    room = KEPT_GRAPHS * len(level.neighbors)
    while True:
        search.move(level, labels)
        groups, count = labels, renumber(labels)
        if count == len(labels):
            break
        if refine:
            parts = refine(level, search, labels, count)
            if (part_count := renumber(parts)) < len(labels):
                groups, count = parts, part_count
        if len(level.neighbors) <= room:
            room -= len(level.neighbors)
            kept.append((level, groups))
        else:
            kept[-1] = kept[-1][0], groups.take(kept[-1][1])
        level, coarse_labels = coarser(level, groups, count), np.empty(count, np.uint32)
        coarse_labels[groups] = labels
        labels = coarse_labels
    while kept:
        level, groups = kept.pop()
        search.move(level, labels := labels.take(groups))
    return labels


def coarsenings(level: Level, random: np.random.Generator) -> Iterator[tuple[Array, Level]]:
    """The steps of the way up: each vertex's community, and the graph of those communities."""
    level = level_of(Adjacency(*level[:3]), level.volumes)
    search = Search(1 / level.volumes.sum(), random)
    while True:
        search.move(level, groups := singletons(len(level.volumes)))
        if (count := renumber(groups)) == len(groups):
            return
        level = coarser(level, groups, count)
        yield groups.astype(np.int64), level
