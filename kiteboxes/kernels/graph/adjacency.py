"""Building a CSR (compressed sparse rows) by a stable counting sort, in O(vertices + edges)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kiteboxes.kernels.graph.interruptible import in_pieces, over_rows
from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.threads import in_threads, shares

BLOCK_BITS = 12
NO_WEIGHTS = np.empty(0)


class Adjacency(NamedTuple):
    """A CSR. The edges of vertex v are in the slots from `offsets[v]` up to `offsets[v + 1]`."""

    offsets: Array
    neighbors: Array
    weights: Array
    """Empty if the edges have none. Some algorithms keep the edges' numbers here instead."""

    @property
    def size(self) -> int:
        return len(self.offsets) - 1


def adjacency(
    ends: Array, neighbors: Array, vertices: int, weights: Array = NO_WEIGHTS
) -> Adjacency:
    """Groups the edges by `ends`, in their given order. Ends and neighbors must fit in 32 bits.

    It sorts them into blocks of vertices, and then sorts each block within the processor's cache.
    That is twice as fast as sorting them in one step.
    """
    ends, neighbors = (read_only(np.asarray(each, np.uint32)) for each in (ends, neighbors))
    # Weights are float64 or int64. The kernels only copy them, so one version serves both.
    dtype, weights = weights.dtype, read_only(weights.view(np.float64))
    assert dtype.itemsize == 8
    new_neighbors, new_weights = np.empty(len(ends), np.uint32), np.empty(len(weights))
    sorted_ = np.empty(len(ends), np.uint16), new_neighbors, new_weights
    blocks = counting_sort(
        len(ends),
        (vertices >> BLOCK_BITS) + 1,
        lambda s, counts: _count(ends[s], counts),
        lambda s, cursors: _place(ends[s], neighbors[s], weights[s], cursors, sorted_),
    )
    offsets = np.zeros((len(blocks) - 1 << BLOCK_BITS) + 1, np.int64)
    rows = offsets[1:].reshape(-1, 1 << BLOCK_BITS)
    over_rows(lambda start, stop: _sort_blocks(start, stop, blocks, sorted_, rows), blocks)
    csr: list[Array] = [offsets[: vertices + 1], new_neighbors, new_weights.view(dtype)]
    return Adjacency(*map(read_only, csr))


def undirected(src: Array, dst: Array, vertices: int) -> Adjacency:
    """Lists each edge at both its ends, in the order of the edges. A loop is listed twice."""
    ends, neighbors = (
        np.stack(pair, axis=1, dtype=np.uint32, casting="unsafe").ravel()
        for pair in [(src, dst), (dst, src)]
    )
    return adjacency(ends, neighbors, vertices)


def edge_numbers(ends: Array, vertices: int) -> Adjacency:
    """Groups the edges by `ends`, with each edge's own number in place of its neighbor."""
    return adjacency(ends, np.arange(len(ends), dtype=np.uint32), vertices)


def counting_sort(
    edges: int,
    keys: int,
    count: Callable[[slice, Array], None],
    place: Callable[[slice, Array], None],
) -> Array:
    """Has each thread count and then place a share of the edges. Returns where each key begins."""
    parts = shares(edges)
    counts = np.zeros((len(parts), keys), np.int64)

    def run(step: Callable[[slice, Array], None], share: slice, own_counts: Array) -> None:
        for piece in in_pieces(share.stop, share.start):
            step(piece, own_counts)

    in_threads(run, [count] * len(parts), parts, counts)
    offsets = np.zeros(keys + 1, np.int64)
    np.cumsum(counts.sum(axis=0), out=offsets[1:])
    # Each thread's counts become the slots where it places its first edge of each key.
    ends = offsets[1:]
    for cursors in counts[::-1]:
        ends = np.subtract(ends, cursors, out=cursors)
    in_threads(run, [place] * len(parts), parts, counts)
    return offsets


@compiled
def _count(ends: Array, counts: Array) -> None:
    for i in range(len(ends)):
        counts[ends[i] >> BLOCK_BITS] += 1


@compiled
def _place(
    ends: Array, neighbors: Array, weights: Array, cursors: Array, new: tuple[Array, ...]
) -> None:
    new_ends, new_neighbors, new_weights = new
    for i in range(len(ends)):
        slot = cursors[ends[i] >> BLOCK_BITS]
        cursors[ends[i] >> BLOCK_BITS] = slot + 1
        new_ends[slot], new_neighbors[slot] = ends[i] & (1 << BLOCK_BITS) - 1, neighbors[i]
        if len(weights):
            new_weights[slot] = weights[i]


@compiled
def _sort_blocks(
    start: int, stop: int, blocks: Array, edges: tuple[Array, ...], cursors: Array
) -> None:
    """Sorts in place. Each block's row of `cursors` is left where its vertices' edges end."""
    ends, neighbors, weights = edges
    for block in range(start, stop):
        first, last = blocks[block], blocks[block + 1]
        old_neighbors, old_weights = np.empty(last - first, np.uint32), np.empty(last - first)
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
