"""Linear passes over sparse matrices. SciPy transposes on one thread, and cannot be stopped."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.sorted_adjacency import Rules, sorted_adjacency
from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_ENTRY = 32


def require_room(entries: int) -> None:
    require_memory(BYTES_PER_ENTRY * entries, f"Counting on {entries:,} edges")


def with_sorted_rows(tails: Array, heads: Array, counts: Array, size: int) -> Adjacency:
    """Entries with counts take two stable counting sorts: by head, and then by tail."""
    if not len(counts):
        every_edge = Rules(directed=True, loops=True, parallel=True)
        matrix = sorted_adjacency(tails, heads, size, counts, every_edge)
        return matrix._replace(weights=read_only(counts))
    offsets, tails, counts = adjacency(heads, tails, size, counts)
    heads = np.repeat(np.arange(size, dtype=np.uint32), np.diff(offsets))
    return adjacency(tails, heads, size, counts)


def merged(matrix: Adjacency) -> Adjacency:
    """Makes parallel entries one, with their number. The rows must be sorted.

    Numbers of edges fit in 32 bits. Only their products need the type of the whole count.
    """
    offsets, heads = np.empty_like(matrix.offsets), np.empty_like(matrix.neighbors)
    counts = np.empty(len(heads), matrix.weights.dtype if len(matrix.weights) else np.uint32)
    size = _merge(*matrix, offsets, heads, counts)
    return Adjacency(*map(read_only, (offsets, heads[:size], counts[:size])))


def alike(matrices: Sequence[Adjacency], dtype: np.dtype[Any]) -> Sequence[Adjacency]:
    """Gives their counts one type, so that a kernel is not compiled for each mixture."""
    if all(matrix.weights.dtype == np.uint32 for matrix in matrices):
        return matrices
    return [m._replace(weights=read_only(m.weights.astype(dtype, copy=False))) for m in matrices]


@compiled
def _merge(
    offsets: Array, heads: Array, counts: Array, new_offsets: Array, new_heads: Array, sums: Array
) -> int:
    size = new_offsets[0] = 0
    for row in range(len(offsets) - 1):
        for i in range(offsets[row], offsets[row + 1]):
            if i == offsets[row] or heads[i] != heads[i - 1]:
                new_heads[size], sums[size] = heads[i], 0
                size += 1
            sums[size - 1] += counts[i] if len(counts) else 1
        new_offsets[row + 1] = size
    return size


@compiled
def product(
    first: Adjacency, second: Adjacency, dtype: np.dtype[Any]
) -> tuple[Array, Array, Array]:
    """The tails, heads and multiplied counts of the entries that both have."""
    (offsets, heads, counts), (other_offsets, other_heads, other_counts) = first, second
    rows, columns, products = (
        np.empty_like(heads),
        np.empty_like(heads),
        np.empty(len(heads), dtype),
    )
    size = 0
    for row in range(len(offsets) - 1):
        i, j = offsets[row], other_offsets[row]
        while i < offsets[row + 1] and j < other_offsets[row + 1]:
            if heads[i] == other_heads[j]:
                rows[size], columns[size], products[size] = row, heads[i], counts[i]
                products[size] *= other_counts[j]
                size += 1
            i, j = i + (heads[i] <= other_heads[j]), j + (heads[i] >= other_heads[j])
    return rows[:size], columns[:size], products[:size]


@compiled
def gather(tails: Array, heads: Array, counts: Array, weights: Array, sums: Array) -> None:
    for i in range(len(tails)):
        sums[tails[i]] += weights[heads[i]] * counts[i] if len(counts) else weights[heads[i]]
