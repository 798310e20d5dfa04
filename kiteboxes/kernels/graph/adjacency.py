"""Grouping edges by one end, with a stable counting sort on threads. O(vertices + edges)."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from kiteboxes.runtime.compiled import Array, compiled, in_threads, read_only, thread_count

T = TypeVar("T")

EDGES_PER_THREAD = 200_000
BLOCK_BITS = 12


class Adjacency(NamedTuple):
    """The edges of vertex v are those from `offsets[v]` up to `offsets[v + 1]`."""

    offsets: Array
    neighbors: Array
    weights: Array
    """Empty if the edges have none."""


def adjacency(ends: Array, neighbors: Array, weights: Array, vertices: int) -> Adjacency:
    """Sorts into blocks of vertices, then within each block: in cache, twice as fast as at once."""
    ends, neighbors, weights = map(read_only, (ends, neighbors, weights))
    new_neighbors, new_weights = np.empty(len(ends), np.uint32), np.empty(len(weights))
    sorted_ = np.empty(len(ends), np.uint16), new_neighbors, new_weights
    blocks = counting_sort(
        len(ends),
        (vertices >> BLOCK_BITS) + 1,
        lambda s, counts: _count(ends[s], counts),
        lambda s, cursors: _place(ends[s], neighbors[s], weights[s], cursors, *sorted_),
    )
    offsets = np.zeros((len(blocks) - 1 << BLOCK_BITS) + 1, np.int64)
    rows, largest = offsets[1:].reshape(-1, 1 << BLOCK_BITS), np.diff(blocks).max()
    over_rows(
        lambda start, stop: _sort_blocks(
            start, stop, blocks, *sorted_, rows, np.empty(largest, np.uint32), np.empty(largest)
        ),
        blocks,
    )
    return Adjacency(
        read_only(offsets[: vertices + 1]), read_only(new_neighbors), read_only(new_weights)
    )


def counting_sort(
    edges: int,
    keys: int,
    count: Callable[[slice, Array], None],
    place: Callable[[slice, Array], None],
) -> Array:
    """Has each thread count and then place a share of the edges. Returns where each key begins."""
    threads = min(thread_count(), edges // EDGES_PER_THREAD + 1)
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
        counts[ends[i] >> BLOCK_BITS] += 1


@compiled
def _place(
    ends: Array,
    neighbors: Array,
    weights: Array,
    cursors: Array,
    new_ends: Array,
    new_neighbors: Array,
    new_weights: Array,
) -> None:
    for i in range(len(ends)):
        slot = cursors[ends[i] >> BLOCK_BITS]
        cursors[ends[i] >> BLOCK_BITS] = slot + 1
        new_ends[slot], new_neighbors[slot] = ends[i] & (1 << BLOCK_BITS) - 1, neighbors[i]
        if len(weights):
            new_weights[slot] = weights[i]


@compiled
def _sort_blocks(
    start: int,
    stop: int,
    blocks: Array,
    ends: Array,
    neighbors: Array,
    weights: Array,
    cursors: Array,
    old_neighbors: Array,
    old_weights: Array,
) -> None:
    """Sorts in place. Each block's row of `cursors` is left where its vertices' edges end."""
    for block in range(start, stop):
        first, last = blocks[block], blocks[block + 1]
        for i in range(first, last):
            cursors[block, ends[i]] += 1
            old_neighbors[i - first] = neighbors[i]
            if len(weights):
                old_weights[i - first] = weights[i]
        slot = first
        for v in range(1 << BLOCK_BITS):
            cursors[block, v], slot = slot, slot + cursors[block, v]
        for i in range(first, last):
            slot = cursors[block, ends[i]]
            cursors[block, ends[i]] = slot + 1
            neighbors[slot] = old_neighbors[i - first]
            if len(weights):
                weights[slot] = old_weights[i - first]
