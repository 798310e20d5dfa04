"""Shortest paths within one shard. Each function lowers `distances`, starting at `fresh` vertices.

Bellman-Ford with a queue takes O(edges) a round. It serves for a limit on the hops, for negative
lengths, and for edges without lengths, where it is a breadth-first search. Dijkstra does the rest.
"""

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph import interruptible
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.search import Scratch, dijkstra
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.stopping import raise_if_stopped

MOST_PASSES = 4
"""From starts at many distances, Bellman-Ford can be quadratic. Dijkstra then takes over."""
FIRST_CYCLE_CHECK = 16
"""Rounds before the first look for a negative cycle. The interval doubles from there."""
HEAP_COST = 10
"""Taking a vertex from the heap takes as long as reading this many edges."""
_UNLIMITED = 2**62


def some_hops(edges: Adjacency, distances: Array, fresh: Array, hops: int) -> None:
    _Search(edges, distances, fresh).advance(rounds=min(hops, _UNLIMITED))


def all_hops(edges: Adjacency, distances: Array, fresh: Array, tolerance: float) -> None:
    if edges.weights.min(initial=0) < 0:
        return _with_negative_lengths(edges, distances, fresh, tolerance)
    search = _Search(edges, distances, fresh)
    if not len(edges.weights):
        search.advance(work=MOST_PASSES * len(edges.neighbors) + 1)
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
        """If there are `parents`, a distance that falls by only this share counts as rounding."""
        self._is_breadth_first = not len(edges.weights) and len(np.unique(distances[fresh])) == 1
        """Then a vertex is queued only once, and its flag is quicker to read than its distance."""
        scratch = np.empty_like(self._queue), np.empty(size), np.empty((size, 2), np.int64)
        self._edges, self._arrays = edges, (distances, self._queue, queued, *scratch)

    def advance(self, rounds: int = _UNLIMITED, work: int = _UNLIMITED) -> None:
        """Makes that many rounds, or fewer if they have read `work` edges."""
        progress = np.array([len(self.waiting), rounds, work, 0, 0])
        settings = (
            interruptible.EDGES_PER_CALL,
            self._is_breadth_first,
            self.tolerance,
            self.parents,
        )
        while _relax(progress, *settings, self._edges, self._arrays):
            raise_if_stopped()
        self.waiting = self._queue[: progress[0]]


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
    size, room = len(fresh), len(fresh) + len(edges.neighbors)
    keys, queued = np.empty(room), np.empty(room, np.uint32)
    queued[:size] = fresh[np.argsort(distances[fresh])]  # A sorted array is a heap.
    keys[:size] = distances[queued[:size]]
    # A call ends when it has filled `order`.
    work_per_vertex = HEAP_COST + len(edges.neighbors) // edges.size
    order = np.empty(interruptible.EDGES_PER_CALL // work_per_vertex + 1, np.uint32)
    while size:
        raise_if_stopped()
        _, size = dijkstra(edges, np.inf, Scratch(distances, order, keys, queued), size)


@compiled
def _relax(
    progress: Array,
    allowed: int,
    once: bool,
    tolerance: float,
    parents: Array,
    edges: Adjacency,
    arrays: tuple[Array, ...],
) -> bool:
    """Returns whether it paused after `allowed` steps. `progress` then says where to go on.

    A round takes all `size` vertices from the queue, and so adds exactly one hop.
    """
    offsets, neighbors, lengths = edges
    distances, queue, queued, taken, starts, spans = arrays
    waiting, rounds, work, size, done = progress
    while allowed > 0:
        if done == size:
            if not (waiting and rounds and work > 0):
                break
            size, done, waiting = waiting, 0, 0
            allowed, rounds = allowed - size, rounds - 1
            # This loop has no branches to mispredict, so its cache misses overlap.
            for k in range(size):
                source = taken[k] = queue[k]
                starts[k], queued[source] = distances[source], once
                spans[k, 0], spans[k, 1] = offsets[source], offsets[source + 1]
        first = done
        while done < size and allowed > 0:
            degree = spans[done, 1] - spans[done, 0]
            work, allowed, done = work - degree, allowed - degree, done + 1
        for k in range(np.uint64(first), np.uint64(done)):
            for i in range(np.uint64(spans[k, 0]), np.uint64(spans[k, 1])):
                target = neighbors[i]
                distance = starts[k] + (lengths[i] if len(lengths) else 1.0)
                if not (once and queued[target]) and distance < distances[target]:
                    if len(parents):
                        rounding = tolerance * (abs(starts[k]) + abs(distance))
                        if distance + rounding >= distances[target]:
                            continue
                        parents[target] = taken[k]
                    distances[target], queue[waiting] = distance, target
                    waiting += not queued[target]
                    queued[target] = True
    progress[0], progress[1], progress[2] = waiting, rounds, work
    progress[3], progress[4] = size, done
    return allowed <= 0
