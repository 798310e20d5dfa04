"""Sets of small numbers as the bits of 64-bit words, for compiled kernels."""

from typing import Any

import numpy as np

from kiteboxes.runtime.compiled import Array, compiled

ONE, NONE = np.uint64(1), np.uint64(0)
_PAIRS, _NIBBLES, _BYTES, _SUM = (np.uint64((2**64 - 1) // divisor) for divisor in (3, 5, 17, 255))


@compiled
def bits_in(word: Any) -> Any:
    """The number of members. The compiler turns this into the processor's popcount."""
    pairs = word - ((word >> ONE) & _PAIRS)
    nibbles = (pairs & _NIBBLES) + ((pairs >> np.uint64(2)) & _NIBBLES)
    return np.int64((((nibbles + (nibbles >> np.uint64(4))) & _BYTES) * _SUM) >> np.uint64(56))


@compiled
def take_lowest(sets: Array, row: int, words: int) -> Any:
    """Removes the lowest member of that set and returns it, or -1."""
    for k in range(words):
        word = sets[row, k]
        if word:
            sets[row, k] = word & (word - ONE)
            return 64 * k + bits_in(~word & (word - ONE))
    return -1
