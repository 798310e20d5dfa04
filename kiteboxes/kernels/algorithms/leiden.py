"""The Leiden method (Traag and others, 2019). A pass takes nearly linear time.

It is the Louvain method, except that each community is refined into connected parts before the
graph is coarsened, so that a part can still move to another community. The refinement is greedy, as
in GVE-Leiden (Sahu, 2023). Modular clustering keeps the best of several random starts of it.
"""

import itertools
from typing import Any

import numpy as np

from kiteboxes.kernels.algorithms.louvain import (
    finest_level,
    modularity,
    one_pass,
    scored_communities,
    singletons,
)
from kiteboxes.kernels.communities.levels import (
    WORK_PER_ARC,
    Level,
    fetch_ahead,
    renumber,
    rows_by_group,
    weight_inside,
)
from kiteboxes.kernels.communities.local_moving import run_length
from kiteboxes.kernels.communities.sweeps import TOLERANCE, Search
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.interruptible import in_row_pieces, over_rows
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.union_find import flatten, unite
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array, compiled

EDGES_FOR_RETRIES = 1_000_000
"""Fruitless starts may read this many edges in all, so small graphs get many starts."""
MOST_FRUITLESS_STARTS = 20
PASSES_PER_START = 2


def leiden(network: Network, resolution: float, passes: int, seed: int) -> dict[str, Any]:
    level = finest_level(network)
    return scored_communities(level, _labels(level, resolution, passes, generator(seed)))


def modular_clustering(
    network: Network, most_starts: int | None, least_gain: float, seed: int
) -> dict[str, Any]:
    level, random = finest_level(network), generator(seed)
    edges = len(level.neighbors) // 2
    patience = min(MOST_FRUITLESS_STARTS, EDGES_FOR_RETRIES // max(1, edges))
    best, score, last_gain = singletons(network.size), -np.inf, 0
    for start in itertools.islice(itertools.count(), most_starts if edges else 0):
        labels = _labels(level, 1.0, PASSES_PER_START, random)
        found = modularity(weight_inside(level, labels), labels, level.volumes)
        if found > score + least_gain:
            last_gain = start
        if found > score:
            best, score = labels, found
        if start - last_gain >= patience:
            break
    return scored_communities(level, best)


def _labels(level: Level, resolution: float, passes: int, random: np.random.Generator) -> Array:
    labels = singletons(len(level.volumes))
    if not len(level.neighbors):
        return labels
    search = Search(resolution / level.volumes.sum(), random)
    for number in range(passes):
        # Whoever asks for more than three passes is after smaller gains.
        search.tolerance = TOLERANCE / max(1, number - 1)
        labels = one_pass(level, labels, search, _parts)
    # Splitting a community that is in pieces can only raise modularity.
    pieces = singletons(len(labels))
    for start, stop in in_row_pieces(level.offsets):
        _unite_inside(start, stop, level, labels, pieces)
    flatten(pieces)
    renumber(pieces)
    return pieces


def _parts(level: Level, search: Search, labels: Array, count: int) -> Array:
    """A part is named by its founder's place among the members of all communities.

    So a name also tells the community, and the coarse graph has each community's vertices together.
    Communities are refined independently, so threads cannot change the result.
    """
    size, run = len(labels), run_length(len(labels))
    order = _hubs_first(level, search.random.permutation(np.arange(0, size, run)), run)
    members, arcs = rows_by_group(level, labels, count, order)
    parts = np.empty(size, np.uint32)
    parts[members.neighbors] = singletons(size)

    def refine(start: int, stop: int) -> None:
        largest = np.diff(members.offsets[start : stop + 1]).max(initial=0)
        _refine(start, stop, level, search.penalty, members, parts, largest)

    over_rows(refine, arcs * WORK_PER_ARC)
    return parts


@compiled
def _hubs_first(level: Level, starts: Array, run: int) -> Array:
    """The runs' vertices. Hubs that choose first pair up, so the coarse graph has fewer edges."""
    offsets, size = level.offsets, len(level.volumes)
    order, front, back = np.empty(size, np.uint32), 0, size - 1
    for start in starts:
        for v in range(start, min(start + run, size)):
            is_hub = (offsets[v + 1] - offsets[v]) * size > 2 * offsets[size]
            order[front if is_hub else back] = v
            front, back = front + is_hub, back - (not is_hub)
    return order


@compiled
def _refine(
    start: int,
    stop: int,
    level: Level,
    penalty: float,
    members: Adjacency,
    parts: Array,
    largest: int,
) -> None:
    """Each vertex that is still alone joins the adjacent part of its community that gains most."""
    offsets, neighbors, weights, volumes, _ = level
    # By part, counted from the community's first. The one after the last stands for all outside.
    totals, pull = np.zeros(largest + 1), np.zeros(largest + 1)
    joined, met = np.zeros(largest, np.bool_), np.empty(largest + 2, np.uint32)
    for community in range(start, stop):
        first = members.offsets[community]
        size = members.offsets[community + 1] - first
        for own in range(size):
            totals[own], joined[own] = volumes[members.neighbors[first + own]], False
        for own in range(size):
            fetch_ahead(level, members.neighbors, first + own, parts)
            if joined[own]:
                continue
            v, count = members.neighbors[first + own], 0
            for e in range(np.uint64(offsets[v]), np.uint64(offsets[v + 1])):
                part = min(np.uint64(parts[neighbors[e]] - first), np.uint64(size))
                met[np.uint64(count)] = part
                count += pull[part] == 0
                pull[part] += weights[e] if len(weights) else 1.0
            pull[own] = pull[size] = 0
            best, gain, cost = own, 0.0, penalty * totals[own]
            for k in range(count):
                offer, pull[met[k]] = pull[met[k]] - cost * totals[met[k]], 0
                if offer > gain:
                    best, gain = met[k], offer
            if best != own:
                parts[v], joined[best] = first + best, True
                totals[best] += totals[own]


@compiled
def _unite_inside(start: int, stop: int, level: Level, labels: Array, parents: Array) -> None:
    """Reads each edge at its higher end. The rows are sorted."""
    for v in range(start, stop):
        for e in range(level.offsets[v], level.offsets[v + 1]):
            if level.neighbors[e] >= v:
                break
            if labels[level.neighbors[e]] == labels[v]:
                unite(parents, v, level.neighbors[e])
