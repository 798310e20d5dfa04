"""Strongly connected components, by Pearce's form (2016) of Tarjan's algorithm. O(edges).

A depth-first search waits for each cache miss in turn. So a breadth-first search first finds most
of the largest component, as in Multistep (Slota, Rajamanickam and Madduri, 2014).
"""

import numpy as np

from kiteboxes.kernels.graph import interruptible
from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.queues import look_ahead
from kiteboxes.kernels.graph.segments import first_members
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.stopping import raise_if_stopped

REACHED, RETURNS = 0b01, 0b11
SWEEPS = 3
"""The first follows the edges from the pivot. The others only find more ways back."""
FINISHED = 2**32 - 1
"""Components count down from here, so their members are never taken for unfinished ones."""


def strongly_connected_components(graph: Adjacency) -> Array:
    labels = components_of(graph).astype(np.int64)
    return segment_keys(np.bincount(labels), first_members(labels)).take(labels)


def segment_keys(sizes: Array, firsts: Array) -> Array:
    """Numbers that order the components by falling size, and equal ones by their first member."""
    keys: Array = firsts - (sizes.astype(np.int64) << 32)
    return keys


def strong_components(size: int, src: Array, dst: Array) -> Array:
    return components_of(adjacency(src, dst, size)).astype(np.int64)


def components_of(graph: Adjacency) -> Array:
    """Each vertex's component, numbered from 0 without gaps. No edge leads to a higher number."""
    ranks, stack = np.zeros(graph.size, np.uint32), np.empty(graph.size, np.uint32)
    if not graph.size:
        return ranks
    path = stack, np.empty_like(stack), np.empty(graph.size, np.int64)

    def search(roots: Array, clock: int, found: int) -> tuple[int, int]:
        state = 0, 0, graph.size, clock, found
        while state[0] < len(roots) or state[1]:
            raise_if_stopped()
            steps = interruptible.EDGES_PER_CALL
            state = _search(graph.offsets, graph.neighbors, roots, ranks, path, state, steps)
        return state[3:]

    # It is as if the search had begun at the pivot, and had found these to lead back to it.
    marks = _around_pivot(graph)
    np.equal(marks, RETURNS, out=ranks)
    clock, found = search(np.flatnonzero(marks == REACHED), 1, 0)
    np.putmask(ranks, (ranks > 0) & (ranks <= clock), FINISHED - found)
    search(np.flatnonzero(ranks == 0), clock, found + 1)
    return np.subtract(FINISHED, ranks, out=ranks)


def _around_pivot(graph: Adjacency) -> Array:
    """Marks all that the vertex of highest degree reaches, and most of those that lead back."""
    pivot, queue = np.diff(graph.offsets).argmax(), np.empty(graph.size + 1, np.uint32)
    marks = np.zeros(graph.size, np.uint8)
    marks[pivot], waiting = RETURNS, np.array([pivot])
    for _ in range(SWEEPS):
        done, queued = 0, len(waiting)
        queue[:queued] = waiting
        while done < queued:
            raise_if_stopped()
            steps = interruptible.EDGES_PER_CALL
            done, queued = _sweep(graph.offsets, graph.neighbors, marks, queue, done, queued, steps)
        waiting = np.flatnonzero(marks == REACHED)
    return marks


@compiled
def _sweep(
    offsets: Array, neighbors: Array, marks: Array, queue: Array, done: int, queued: int, steps: int
) -> tuple[int, int]:
    while steps > 0 and done < queued:
        look_ahead(offsets, neighbors, marks, queue, done, queued)
        v = queue[done]
        seen = marks[v]
        for w in neighbors[offsets[v] : offsets[v + 1]]:
            mark, queue[queued] = marks[w], w
            marks[w] = mark | REACHED
            queued, seen = queued + (mark == 0), seen | mark
        marks[v], done, steps = seen, done + 1, steps - 1 - offsets[v + 1] + offsets[v]
    return done, queued


@compiled
def _search(
    offsets: Array,
    neighbors: Array,
    roots: Array,
    ranks: Array,
    path: tuple[Array, ...],
    state: tuple[int, int, int, int, int],
    steps: int,
) -> tuple[int, int, int, int, int]:
    """The path grows from the front of `stack`, and the vertices that have left it from the back.

    A vertex's rank is 0, then its time of arrival, then the lowest rank that it leads to.
    """
    (stack, lows, cursors), (root, depth, waiting, clock, found) = path, state
    size = len(ranks)
    while steps > 0 and (depth or root < len(roots)):
        steps -= 1
        if depth == 0:
            entered, root = roots[root], root + 1
            if ranks[entered]:
                continue
        else:
            v, low, first = stack[depth - 1], lows[depth - 1], cursors[depth - 1]
            slot, stop = first, offsets[v + 1]
            while slot < stop and ranks[neighbors[np.uint64(slot)]]:
                low = min(low, ranks[neighbors[np.uint64(slot)]])
                slot += 1
            steps -= slot - first
            if slot == stop:
                depth -= 1
                if low < ranks[v]:
                    waiting -= 1
                    stack[waiting], ranks[v] = v, low
                    continue
                while waiting < size and ranks[stack[waiting]] >= low:
                    ranks[stack[waiting]] = FINISHED - found
                    waiting += 1
                ranks[v], found = FINISHED - found, found + 1
                continue
            entered, lows[depth - 1], cursors[depth - 1] = neighbors[slot], low, slot
        clock += 1
        ranks[entered] = lows[depth] = clock
        stack[depth], cursors[depth] = entered, offsets[entered]
        depth += 1
    return root, depth, waiting, clock, found
