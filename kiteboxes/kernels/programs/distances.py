"""Shortest distances from many sources.

Without a limit on hops, a shard runs Dijkstra's algorithm, O(edges log vertices), or breadth-first
search, O(edges), to the end of its own edges. Negative lengths and limited hops take Bellman-Ford
rounds over the vertices that changed, O(edges) each.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.compiled import Array, compiled
from kiteboxes.kernels.programs.adjacency import Adjacency, adjacency
from kiteboxes.kernels.programs.program import (
    MIRROR,
    VALUE,
    Inbox,
    Program,
    Round,
    ShardEdges,
    State,
    read_only,
)

EXACT_INTEGERS_BELOW = 2**53
FIRST_CYCLE_CHECK = 16
"""Rounds before the first look for a negative cycle. The interval doubles from there."""


@dataclass(frozen=True)
class Distances(Program):
    """Starts from the input `start`. Infinity stands for no start, and for no edge."""

    integers: bool = False

    scattered = (VALUE, "fresh")
    joint_mirrors = True

    @property
    def converges_in_shard(self) -> bool:
        return self.iterations is None

    def needs_one_shard(self) -> pl.Expr | None:
        # A negative cycle through several shards would show only after a round per vertex.
        return pl.col("weight") < 0 if self.converges_in_shard else None

    def index(self, edges: ShardEdges) -> Adjacency:
        return adjacency(edges.src, edges.dst, edges.weights, edges.sources)

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        starts = constants["start"].to_numpy()
        return _state(starts, starts < np.inf)

    def gather(self, index: Adjacency, mirrors: pl.DataFrame) -> pl.DataFrame:
        before = mirrors[VALUE].to_numpy()
        distances, fresh = before.copy(), mirrors["fresh"].arg_true().to_numpy()
        if not len(fresh):
            pass
        elif not self.converges_in_shard:
            _BellmanFord(index, distances, fresh).advance(1)
        elif len(index.weights):
            (_dijkstra if index.weights.min() >= 0 else _settle)(index, distances, fresh)
        else:  # From equal starts, Bellman-Ford is breadth-first search.
            (_dijkstra if np.ptp(before[fresh]) else _search)(index, distances, fresh)
        lowered = np.flatnonzero(distances < before)
        return pl.DataFrame({MIRROR: lowered.astype(np.uint32), VALUE: distances[lowered]})

    def apply(
        self, rows: range, constants: pl.DataFrame, state: State, inbox: Inbox, now: Round
    ) -> State:
        before = state.columns[VALUE].to_numpy()
        distances = before.copy()
        for where, partial in inbox:
            np.minimum.at(distances, where, partial[VALUE].to_numpy())
        state = _state(distances, distances < before)
        return state._replace(changed=0) if self.converges_in_shard and len(inbox) == 1 else state

    def finish(self, state: State) -> pl.Series:
        found = state.columns.select(pl.when(pl.col(VALUE) < np.inf).then(VALUE)).to_series()
        if self.integers and (found.abs() >= EXACT_INTEGERS_BELOW).any():
            raise KiteboxesError(
                "A distance reaches 2^53, beyond which it would not be exact. Use smaller "
                "numbers, or convert the lengths or the starting distances to floating point."
            )
        return found


def _state(distances: Array, fresh: Array) -> State:
    return State(pl.DataFrame({VALUE: distances, "fresh": fresh}), int(np.count_nonzero(fresh)))


class _BellmanFord:
    def __init__(self, edges: Adjacency, distances: Array, fresh: Array) -> None:
        size = len(distances)
        self.waiting = len(fresh)
        self.parents = np.full(size + 1, size, np.uint32)
        """Where each distance came from. The extra vertex stands for the start."""
        queue = np.empty(size, np.uint32)
        queue[: len(fresh)] = fresh
        scratch = np.empty_like(queue), np.empty(size), np.zeros(size, np.bool_)
        self._arrays = *map(read_only, edges), distances, self.parents, queue, *scratch

    def advance(self, rounds: int) -> None:
        self.waiting = _relax(self.waiting, rounds, *self._arrays)


def _search(edges: Adjacency, distances: Array, fresh: Array) -> None:
    _BellmanFord(edges, distances, fresh).advance(len(distances))


def _settle(edges: Adjacency, distances: Array, fresh: Array) -> None:
    """Bellman-Ford to the end. Only a negative cycle makes the parents form a cycle."""
    search, size, rounds = _BellmanFord(edges, distances, fresh), len(distances), FIRST_CYCLE_CHECK
    while True:
        search.advance(rounds)
        if not search.waiting:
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
    _visit_nearest_first(len(fresh), *map(read_only, edges), distances, heap, keys, slots)


@compiled
def _relax(
    waiting: int,
    rounds: int,
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    distances: Array,
    parents: Array,
    queue: Array,
    frontier: Array,
    starts: Array,
    queued: Array,
) -> int:
    """Each round adds exactly one hop. Returns how many vertices then wait in `queue`."""
    while waiting and rounds:
        size, waiting, rounds = waiting, 0, rounds - 1
        for k in range(size):
            frontier[k], starts[k] = queue[k], distances[queue[k]]
            queued[queue[k]] = False
        for k in range(size):
            source = frontier[k]
            for i in range(offsets[source], offsets[source + 1]):
                target = neighbors[i]
                distance = starts[k] + (lengths[i] if len(lengths) else 1.0)
                if distance < distances[target]:
                    distances[target], parents[target] = distance, source
                    if not queued[target]:
                        queued[target], queue[waiting] = True, target
                        waiting += 1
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
