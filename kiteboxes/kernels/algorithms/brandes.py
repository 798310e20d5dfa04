"""Shortest-path searches from many sources, and the sums that centralities take over them.

A search is breadth-first, or Dijkstra's if edges have lengths. Betweenness follows Brandes (2001).
"""

import functools
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from kiteboxes.kernels.algorithms import multi_source_bfs
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.work_estimates import HOUR, QUICK_SECONDS, Sampling
from kiteboxes.runtime.compiled import Array, compiled, in_threads, thread_count

MOST_BATCHES = 64
STEPS_PER_BATCH = 2_000_000
PILOTS = 16
LONG_PATH = 30
SECONDS_PER_EDGE = 4e-9
SECONDS_PER_VERTEX = 3e-8
SECONDS_PER_HEAP_VERTEX = 2e-7
ONE = cast(int, np.int64(1))
"""For a literal 1, Numba would compile the search a second time."""
MANY_PATHS = 2.0**500
"""Path counts outgrow floats on large grids, so they are kept as multiples of powers of this."""


class Reach(NamedTuple):
    """For each vertex, sums over the other sources that reach it."""

    sources: Array
    distance: Array
    inverse_distance: Array
    visits: Array
    """How often the searches read its edges."""


def distances(graph: Adjacency, sources: Array) -> Array:
    """From the nearest of `sources` to each vertex. Infinite where there is no path."""
    size = len(graph.offsets) - 1
    found, order = np.full(size, np.inf), np.empty(size + 1, np.uint32)
    order[: len(sources)] = sources
    _search(*graph, len(sources), np.inf, found, order, *_heap(graph))
    return found


def reach(graph: Adjacency, sampling: Sampling, limit: float) -> Reach:
    """From the sample's vertices. Searches share work if they count hops and overlap in time."""
    size, together = len(graph.offsets) - 1, multi_source_bfs.TOGETHER
    sources = sampling.sources(size)
    if len(graph.weights) or (len(sources) < size and _has_long_paths(graph)):
        together = 1
    elif len(sources) == size:
        sources = multi_source_bfs.in_close_groups(graph.offsets, graph.neighbors)

    def batch(sources: Array) -> Array:
        sums = np.zeros((size, len(Reach._fields)))
        if together == 1:
            _add_distances(*graph, sources, limit, np.inf, sums, *_heap(graph))
        else:
            multi_source_bfs.add_hops(graph.offsets, graph.neighbors, sources, limit, sums)
        return sums

    sampling.require_patience(_forecast(graph, sources, together, lambda pilot: batch(pilot)[:, 3]))
    return Reach(*_summed(batch, _batches(graph, sources, together)).T)


def first_to_reach(graph: Adjacency, sources: Array, most: int) -> Array:
    """Per vertex, of the first `most` sources to reach it: the others, and their distances' sum."""
    sums = np.zeros((len(graph.offsets) - 1, len(Reach._fields)))
    _add_distances(*graph, sources, np.inf, float(most), sums, *_heap(graph))
    return sums.T[:2]


def radii(graph: Adjacency, sources: Array, ratio: float) -> Array:
    """How far each source must look to see that share of what it reaches, and any other vertex."""

    def batch(sources: Array) -> Array:
        found = np.empty(len(sources))
        _find_radii(*graph, sources, ratio, found, *_heap(graph))
        return found

    return np.concatenate(in_threads(batch, _batches(graph, sources)))


def dependencies(graph: Adjacency, sources: Array, of_edges: bool, tolerance: float) -> Array:
    """The shortest paths from `sources` that pass each vertex, or each slot of `graph`.

    A path counts as shortest if it is longer by no more than the share `tolerance`.
    """

    def batch(sources: Array) -> Array:
        sums = np.zeros(len(graph.neighbors) if of_edges else len(graph.offsets) - 1)
        _add_dependencies(*graph, sources, of_edges, tolerance, sums, *_heap(graph))
        return sums

    return _summed(batch, _batches(graph, sources))


def forecast(graph: Adjacency, sources: Array) -> float:
    """The seconds that a search from each source takes in all. If short, only an upper bound."""
    return _forecast(graph, sources, 1, lambda pilot: distances(graph, pilot) < np.inf)


def _has_long_paths(graph: Adjacency) -> bool:
    from_hub = distances(graph, np.diff(graph.offsets).argmax(0, keepdims=True))
    return bool(from_hub[from_hub < np.inf].mean() > LONG_PATH)


def visit_costs(graph: Adjacency) -> Array:
    """The seconds that a search spends on each vertex that it reaches."""
    visit = SECONDS_PER_HEAP_VERTEX if len(graph.weights) else SECONDS_PER_VERTEX
    return np.diff(graph.offsets) * SECONDS_PER_EDGE + visit


def _forecast(
    graph: Adjacency, sources: Array, together: int, visits: Callable[[Array], Array]
) -> float:
    costs = visit_costs(graph)
    worst, count = float(len(sources) * costs.sum()), PILOTS if together == 1 else 2
    if worst < (QUICK_SECONDS if len(sources) > 10 * count * together else HOUR):
        return worst  # Pilot searches would not be worth their time.
    starts = np.random.default_rng(0).integers(max(1, len(sources) - together), size=count)
    spent = in_threads(lambda i: (costs * visits(sources[i : i + together])).sum(), starts)
    return float(len(sources) / together * np.mean(spent))


def _batches(graph: Adjacency, sources: Array, together: int = 1) -> list[Array]:
    """They do not depend on the number of threads, so sums are always made in the same order."""
    groups = -(-len(sources) // together)
    steps = groups * (len(graph.offsets) + len(graph.neighbors))
    count = max(1, min(MOST_BATCHES, groups, 2 * (steps // STEPS_PER_BATCH)))
    return np.split(sources, np.arange(1, count) * groups // count * together)


def _summed(batch: Callable[[Array], Array], batches: list[Array]) -> Array:
    step = thread_count()
    waves = (in_threads(batch, batches[i : i + step]) for i in range(0, len(batches), step))
    return functools.reduce(np.add, (sums for wave in waves for sums in wave))


def _heap(graph: Adjacency) -> tuple[Array, Array]:
    """Room for the most entries that a search can queue."""
    size = len(graph.offsets) + len(graph.weights) if len(graph.weights) else 0
    return np.empty(size, np.uint32), np.empty(size)


@compiled
def _search(
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    sources: int,
    limit: float,
    distance: Array,
    order: Array,
    heap: Array,
    keys: Array,
) -> int:
    """Searches from `order[:sources]`, given infinite distances.

    Returns how many vertices it reached, and leaves them in `order`, nearest first.
    """
    for i in range(sources):
        distance[order[i]] = 0
    if not len(lengths):
        done, reached = 0, sources
        while done < reached and distance[order[done]] + 1 <= limit:
            v = order[done]
            done += 1
            further = distance[v] + 1
            for w in neighbors[offsets[v] : offsets[v + 1]]:
                if distance[w] > further:
                    distance[w], order[reached] = further, w
                    reached += 1
        return reached
    for i in range(sources):
        heap[i], keys[i] = order[i], 0
    queued, reached = sources, 0
    while queued:
        v, nearest = heap[0], keys[0]
        queued -= 1
        slot = 0
        while 2 * slot + 1 < queued:
            child = 2 * slot + 1 + (keys[2 * slot + 2] < keys[2 * slot + 1])
            if keys[child] >= keys[queued]:
                break
            heap[slot], keys[slot], slot = heap[child], keys[child], child
        heap[slot], keys[slot] = heap[queued], keys[queued]
        if nearest > distance[v]:
            continue  # It was queued again, by a shorter path.
        order[reached] = v
        reached += 1
        for i in range(offsets[v], offsets[v + 1]):
            w, further = neighbors[i], nearest + lengths[i]
            if further < distance[w] and further <= limit:
                distance[w], slot = further, queued
                queued += 1
                while slot and keys[(slot - 1) >> 1] > further:
                    above = (slot - 1) >> 1
                    heap[slot], keys[slot], slot = heap[above], keys[above], above
                heap[slot], keys[slot] = w, further
    return reached


@compiled
def _add_distances(
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    sources: Array,
    limit: float,
    most: float,
    sums: Array,
    heap: Array,
    keys: Array,
) -> None:
    """A vertex that has had `most` visits is closed by a negative distance, as are those beyond."""
    distance, order = np.full(len(sums), np.inf), np.empty(len(sums), np.uint32)
    for source in sources:
        if distance[source] < 0:
            continue
        order[0] = source
        reached = _search(offsets, neighbors, lengths, ONE, limit, distance, order, heap, keys)
        for v in order[:reached]:
            if v != source:
                sums[v, 0] += 1
                sums[v, 1] += distance[v]
                sums[v, 2] += 1 / distance[v]
            sums[v, 3] += 1
            distance[v] = np.inf if sums[v, 3] < most else -1


@compiled
def _find_radii(
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    sources: Array,
    ratio: float,
    found: Array,
    heap: Array,
    keys: Array,
) -> None:
    distance, order = np.full(len(offsets), np.inf), np.empty(len(offsets), np.uint32)
    for i in range(len(sources)):
        order[0] = sources[i]
        reached = _search(offsets, neighbors, lengths, ONE, np.inf, distance, order, heap, keys)
        found[i] = distance[order[max(2, int(np.ceil(ratio * reached))) - 1]]
        for v in order[:reached]:
            distance[v] = np.inf


@compiled
def _add_dependencies(
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    sources: Array,
    of_edges: bool,
    tolerance: float,
    sums: Array,
    heap: Array,
    keys: Array,
) -> None:
    size = len(offsets) - 1
    distance, order = np.full(size, np.inf), np.empty(size, np.uint32)
    paths, power, beyond = np.zeros(size), np.zeros(size), np.zeros(size)
    # The edges on shortest paths. Those of `order[i]` are `tight[first[i]:first[i + 1]]`.
    tight, first = np.empty(len(neighbors) + 1, np.int64), np.empty(size + 1, np.int64)
    for source in sources:
        order[0], paths[source], first[0] = source, 1, 0
        reached = _search(offsets, neighbors, lengths, ONE, np.inf, distance, order, heap, keys)
        for i in range(reached):
            v, count = order[i], first[i]
            here, distance[v] = distance[v], np.inf  # So no later edge to it can seem tight.
            for e in range(offsets[v], offsets[v + 1]):
                tight[count] = e
                least = distance[neighbors[e]]
                further = here + (lengths[e] if len(lengths) else 1.0)
                count += (least <= further) & (further <= least * (1 + tolerance))
            first[i + 1] = count
            if paths[v] > MANY_PATHS:
                paths[v], power[v] = paths[v] / MANY_PATHS, power[v] + 1
            for e in tight[first[i] : count]:
                w = neighbors[e]
                if power[w] == power[v]:
                    paths[w] += paths[v]
                else:
                    top = max(power[v], power[w])
                    paths[w] *= MANY_PATHS ** (power[w] - top)
                    paths[w] += paths[v] * MANY_PATHS ** (power[v] - top)
                    power[w] = top
        for i in range(reached - 1, -1, -1):
            v, through = order[i], 0.0
            for e in tight[first[i] : first[i + 1]]:
                w = neighbors[e]
                share = paths[v] * beyond[w]
                if power[w] != power[v]:
                    share *= MANY_PATHS ** (power[v] - power[w])
                through += share
                if of_edges:
                    sums[e] += share
            beyond[v] = (1 + through) / paths[v]
            if i and not of_edges:
                sums[v] += through
        for v in order[:reached]:
            paths[v] = power[v] = 0
