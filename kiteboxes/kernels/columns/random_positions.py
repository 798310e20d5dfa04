"""Random positions, of which any stretch can be computed without the rest."""

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import random_uniform
from kiteboxes.runtime.compiled import Array, compiled, in_threads, thread_count

BLOCK = 1 << 17
"""Floats that stay in the cache."""
ROUNDS = 4
FEWEST_BITS = 10
"""Narrower words mix too poorly."""


def drawn(rows: range, size: int, seed: int) -> pl.Series:
    """For each of `rows`, any of 0..size-1."""
    values = np.empty(len(rows), np.uint32 if size < 2**32 else np.int64)

    def draw(start: int) -> None:
        block = values[start : start + BLOCK]
        uniform = random_uniform(rows[start : start + BLOCK], seed).to_numpy()
        np.multiply(uniform, size, out=block, casting="unsafe")

    in_threads(draw, range(0, len(rows), BLOCK))
    return pl.Series(values)


def permuted(rows: range, size: int, seed: int) -> pl.Series:
    """Where the seed's permutation of 0..size-1 sends each of `rows`."""
    keys = np.random.default_rng(seed).integers(2**64, size=(ROUNDS, 2), dtype=np.uint64)
    bits = np.uint64(max(FEWEST_BITS, (size - 1).bit_length()))
    values = np.arange(rows.start, rows.stop, dtype=np.uint64)
    shares = np.array_split(values, thread_count())
    in_threads(lambda share: _scramble(share, np.uint64(size), bits, keys), shares)
    return pl.Series(values)


@compiled
def _scramble(values: Array, size: np.uint64, bits: np.uint64, keys: Array) -> None:
    """Each round is one-to-one on words of `bits`. A result beyond `size` goes through again."""
    one = np.uint64(1)
    mask, half = (one << bits) - one, bits >> one
    for i in range(len(values)):
        value = values[i]
        while True:
            for r in range(ROUNDS):
                value = (value * (keys[r, 0] | one) + keys[r, 1]) & mask
                value ^= value >> half
            if value < size:
                break
        values[i] = value
