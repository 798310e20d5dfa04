"""Numbering positions that are already dense, by their ranks in a bitmap (Jacobson, 1989).

It takes O(values + largest value / 64). The bitmap and its counts take a quarter of a byte for each
vertex, so unlike a hash table they mostly stay in a core's cache.
"""

from collections.abc import Sequence

import numpy as np

from kiteboxes.kernels.graph.bitsets import bits_in
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.runtime.compiled import Array, compiled, read_only


def rank(values: Sequence[Array], largest: int) -> tuple[Array, list[Array]]:
    """The distinct uint32 values in ascending order, and each array as positions in them."""
    # Each word of 64 flags lies beside the number of flags that are set before it.
    words = np.zeros((largest // 64 + 1, 2), np.uint64)
    for array in values:
        for piece in in_pieces(len(array)):
            _mark(read_only(array[piece]), words)
    distinct = np.empty(_count(words), np.uint32)
    _list(words, distinct)
    ranked = [np.empty(len(array), np.uint32) for array in values]
    for array, ranks in zip(values, ranked, strict=True):
        for piece in in_pieces(len(array)):
            _look_up(read_only(array[piece]), words, ranks[piece])
    return distinct, ranked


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
