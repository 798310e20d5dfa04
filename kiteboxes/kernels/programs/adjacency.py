"""Grouping edges by one end, with a stable counting sort on threads. O(vertices + edges)."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from kiteboxes.kernels.compiled import Array, compiled, in_threads, thread_count
from kiteboxes.kernels.programs.program import read_only

T = TypeVar("T")

EDGES_PER_THREAD = 200_000
MOST_SORTING_THREADS = 8
"""Each needs counters of its own for all vertices."""


class Adjacency(NamedTuple):
    """The edges of vertex v are those from `offsets[v]` up to `offsets[v + 1]`."""

    offsets: Array
    neighbors: Array
    weights: Array
    """Empty if the edges have none."""


def adjacency(ends: Array, neighbors: Array, weights: Array, vertices: int) -> Adjacency:
    ends, neighbors, weights = map(read_only, (ends, neighbors, weights))
    grouped = np.empty(len(ends), np.uint32), np.empty(len(weights))
    offsets = counting_sort(
        len(ends),
        vertices,
        lambda s, counts: _count(ends[s], counts),
        lambda s, cursors: _place(ends[s], neighbors[s], weights[s], cursors, *grouped),
    )
    return Adjacency(*map(read_only, (offsets, *grouped)))


def counting_sort(
    edges: int,
    keys: int,
    count: Callable[[slice, Array], None],
    place: Callable[[slice, Array], None],
) -> Array:
    """Has each thread count and then place a share of the edges. Returns where each key begins."""
    threads = min(thread_count(), MOST_SORTING_THREADS, edges // EDGES_PER_THREAD + 1)
    shares = [slice(edges * i // threads, edges * (i + 1) // threads) for i in range(threads)]
    counts = np.zeros((threads, keys), np.int64)
    in_threads(count, shares, counts)
    offsets = np.zeros(keys + 1, np.int64)
    np.cumsum(counts.sum(axis=0), out=offsets[1:])
    ends = offsets[1:]
    for cursors in counts[::-1]:
        ends = np.subtract(ends, cursors, out=cursors)
    in_threads(place, shares, counts)
    return offsets


def over_rows(kernel: Callable[[int, int], T], offsets: Array) -> list[T]:
    """Calls `kernel(start, stop)` on threads, for ranges of rows with similar numbers of edges."""
    threads = min(thread_count(), int(offsets[-1]) // EDGES_PER_THREAD)
    if threads <= 1:
        return [kernel(0, len(offsets) - 1)]
    starts = np.searchsorted(offsets, np.arange(threads) * offsets[-1] // threads).tolist()
    return in_threads(kernel, starts, [*starts[1:], len(offsets) - 1])


@compiled
def _count(ends: Array, counts: Array) -> None:
    for i in range(len(ends)):
        counts[ends[i]] += 1


@compiled
def _place(
    ends: Array, neighbors: Array, weights: Array, cursors: Array, grouped: Array, weighed: Array
) -> None:
    for i in range(len(ends)):
        slot = cursors[ends[i]]
        cursors[ends[i]] = slot + 1
        grouped[slot] = neighbors[i]
        if len(weights):
            weighed[slot] = weights[i]
