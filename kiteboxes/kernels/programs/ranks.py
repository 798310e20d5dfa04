"""Numbering positions that are already dense, by their ranks in a bitmap (Jacobson, 1989).

It takes O(values + largest value / 64). The bitmap and its counts take a quarter of a byte for each
vertex, so unlike a hash table they mostly stay in a core's cache.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.bitsets import bits_in
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.runtime.compiled import Array, compiled, read_only


def rank(columns: Sequence[pl.Series], largest: int) -> tuple[Array, list[Array]]:
    """The distinct uint32 values in ascending order, and each column as positions in them."""
    # Each word of 64 flags lies beside the number of flags that are set before it.
    words = np.zeros((largest // 64 + 1, 2), np.uint64)
    for column in columns:
        for _, values in _batches(column):
            _mark(values, words)
    distinct = np.empty(_count(words), np.uint32)
    _list(words, distinct)
    ranked = [np.empty(len(column), np.uint32) for column in columns]
    for column, ranks in zip(columns, ranked, strict=True):
        for start, values in _batches(column):
            _look_up(values, words, ranks[start:])
    return distinct, ranked


def _batches(column: pl.Series) -> Iterator[tuple[int, Array]]:
    """Pieces that need no copy, each with its first row."""
    start = 0
    for chunk in column.get_chunks():
        for piece in in_pieces(len(chunk)):
            yield start + piece.start, read_only(chunk[piece].to_numpy())
        start += len(chunk)


@compiled
def _mark(values: Array, words: Array) -> None:
    for value in values:
        words[np.uint64(value >> 6), 0] |= np.uint64(1) << np.uint64(value & 63)


@compiled
def _count(words: Array) -> int:
    count = 0
    for i in range(len(words)):
        words[i, 1] = count
        count += bits_in(words[i, 0])
    return count


@compiled
def _list(words: Array, distinct: Array) -> None:
    for i in range(len(words)):
        flags, slot = words[i, 0], np.int64(words[i, 1])
        while flags:
            distinct[slot] = 64 * i + np.int64(bits_in(~flags & (flags - np.uint64(1))))
            flags &= flags - np.uint64(1)
            slot += 1


@compiled
def _look_up(values: Array, words: Array, ranks: Array) -> None:
    for i in range(np.uint64(len(values))):
        word, below = np.uint64(values[i] >> 6), np.uint64(1) << np.uint64(values[i] & 63)
        ranks[i] = words[word, 1] + np.uint64(bits_in(words[word, 0] & (below - np.uint64(1))))
