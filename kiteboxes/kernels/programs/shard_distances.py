"""Shortest paths within one shard. Each function lowers `distances`, starting at `fresh` vertices.

Bellman-Ford takes O(edges) a round. Stepping (Dong et al., SPAA 2021) relaxes only the nearest of
the waiting vertices in a round, which comes to about O(edges) in all. Unlike Dijkstra's algorithm,
O(edges log vertices), it lets the processor wait for many memory reads at once.
"""

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.runtime.compiled import Array, compiled

SAMPLES = 4
"""A step takes the waiting vertices that are no farther than the nearest of so many."""
STEPPING_PASSES = 4
"""Stepping can be quadratic. After this many passes' worth of edges, Dijkstra takes over."""
FIRST_CYCLE_CHECK = 16
"""Rounds before the first look for a negative cycle. The interval doubles from there."""
_UNLIMITED = 2**62


def some_hops(edges: Adjacency, distances: Array, fresh: Array, hops: int) -> None:
    _Search(edges, distances, fresh).advance(rounds=min(hops, _UNLIMITED))


def all_hops(edges: Adjacency, distances: Array, fresh: Array, tolerance: float) -> None:
    if edges.weights.min(initial=0) < 0:
        return _with_negative_lengths(edges, distances, fresh, tolerance)
    search = _Search(edges, distances, fresh)
    search.advance(work=STEPPING_PASSES * len(edges.neighbors) + 1, samples=SAMPLES)
    if len(search.waiting):
        _dijkstra(edges, distances, search.waiting)


class _Search:
    def __init__(self, edges: Adjacency, distances: Array, fresh: Array) -> None:
        size = len(distances)
        self._queue, queued = np.empty(size + 1, np.uint32), np.zeros(size, np.bool_)
        self._queue[: len(fresh)], queued[fresh] = fresh, True
        self.waiting = self._queue[: len(fresh)]
        self.parents = np.empty(0, np.uint32)
        """If not empty, it records where each distance came from."""
        self.tolerance = 0.0
        """With `parents`: a gain of only this share of its terms is taken for rounding."""
        scratch = np.empty_like(self._queue), np.empty(size), np.empty((size, 3), np.int64)
        self._arrays = *edges, distances, self._queue, queued, *scratch

    def advance(self, rounds: int = _UNLIMITED, work: int = _UNLIMITED, samples: int = 0) -> None:
        settings = rounds, work, samples, self.tolerance, self.parents
        size = _relax(len(self.waiting), *settings, *self._arrays)
        self.waiting = self._queue[:size]


def _with_negative_lengths(
    edges: Adjacency, distances: Array, fresh: Array, tolerance: float
) -> None:
    """Only a negative cycle makes the parents form a cycle, or takes a round per vertex."""
    search, size, rounds = _Search(edges, distances, fresh), len(distances), FIRST_CYCLE_CHECK
    search.parents = np.full(size + 1, size, np.uint32)  # The extra vertex is before all starts.
    search.tolerance = tolerance
    while True:
        search.advance(rounds)
        if not len(search.waiting):
            return
        ancestors = search.parents
        for _ in range(size.bit_length()):
            ancestors = ancestors[ancestors]
        if rounds > size or (ancestors != size).any():
            raise KiteboxesError(
                "A cycle of negative total length can be reached, so there are no shortest "
                "distances. Remove the negative lengths, or set `iterations` to limit the hops."
            )
        rounds *= 2


def _dijkstra(edges: Adjacency, distances: Array, fresh: Array) -> None:
    size = len(distances)
    heap, keys, slots = np.empty(size, np.uint32), np.empty(size), np.full(size, -1)
    ordered = fresh[np.argsort(distances[fresh])]  # A sorted array is a heap.
    heap[: len(fresh)], keys[: len(fresh)] = ordered, distances[ordered]
    slots[ordered] = np.arange(len(fresh))
    _visit_nearest_first(len(fresh), *edges, distances, heap, keys, slots)


@compiled
def _relax(
    waiting: int,
    rounds: int,
    work: int,
    samples: int,
    tolerance: float,
    parents: Array,
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    distances: Array,
    queue: Array,
    queued: Array,
    taken: Array,
    starts: Array,
    spans: Array,
) -> int:
    """Returns how many vertices still wait. Without `samples`, a round adds exactly one hop."""
    while waiting and rounds and work > 0:
        horizon, size, left = np.inf, 0, 0
        for k in range(samples):
            if distances[queue[k * waiting // samples]] < horizon:
                horizon = distances[queue[k * waiting // samples]]
        for k in range(waiting):
            near = distances[queue[k]] <= horizon
            taken[size] = queue[left] = queue[k]
            size, left = size + near, left + 1 - near
        waiting, rounds = left, rounds - 1
        # These two loops have no branches to mispredict, so their cache misses overlap.
        for k in range(size):
            source = taken[k]
            starts[k], queued[source] = distances[source], False
            spans[k, 0], spans[k, 1] = offsets[source], offsets[source + 1]
        for k in range(size if len(neighbors) else 0):
            i = spans[k, 0] - (spans[k, 0] == len(neighbors))
            spans[k, 2] = neighbors[i] + (lengths[i] > 0 if len(lengths) else 0)  # Only to fetch.
        for k in range(size):
            work -= spans[k, 1] - spans[k, 0]
            for i in range(np.uint64(spans[k, 0]), np.uint64(spans[k, 1])):
                target = neighbors[i]
                distance = starts[k] + (lengths[i] if len(lengths) else 1.0)
                if distance < distances[target]:
                    if len(parents):
                        rounding = tolerance * (abs(starts[k]) + abs(distance))
                        if distance + rounding >= distances[target]:
                            continue
                        parents[target] = taken[k]
                    distances[target], queue[waiting] = distance, target
                    waiting += not queued[target]
                    queued[target] = True
    return waiting


@compiled
def _visit_nearest_first(
    size: int,
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    distances: Array,
    heap: Array,
    keys: Array,
    slots: Array,
) -> None:
    """`heap` and `keys` are a binary heap of `size` vertices. `slots` is -1 outside it."""
    while size:
        source, reached = heap[0], keys[0]
        size -= 1
        last, key, slot = heap[size], keys[size], 0
        while 2 * slot + 1 < size:
            child = 2 * slot + 1 + (keys[2 * slot + 2] < keys[2 * slot + 1])
            if keys[child] >= key:
                break
            heap[slot], keys[slot], slots[heap[child]] = heap[child], keys[child], slot
            slot = child
        heap[slot], keys[slot], slots[last] = last, key, slot
        for i in range(offsets[source], offsets[source + 1]):
            target = neighbors[i]
            distance = reached + (lengths[i] if len(lengths) else 1.0)
            if distance < distances[target]:
                distances[target], slot = distance, slots[target]
                if slot < 0:
                    slot, size = size, size + 1
                while slot and keys[(slot - 1) >> 1] > distance:
                    above = (slot - 1) >> 1
                    heap[slot], keys[slot], slots[heap[above]] = heap[above], keys[above], slot
                    slot = above
                heap[slot], keys[slot], slots[target] = target, distance, slot
