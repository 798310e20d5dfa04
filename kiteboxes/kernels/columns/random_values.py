"""Random numbers and positions. Any range of rows can be drawn on its own, as a partition is."""

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.partitioning import position_dtype
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.threads import in_threads, thread_count

ROWS_PER_GENERATOR = 1 << 16
"""A normal draw uses a varying number of bits, so its generator cannot skip ahead."""
ROUNDS = 4
FEWEST_BITS = 10
"""Narrower words mix too poorly."""


@frugal
def uniform(rows: range, seed: int) -> pl.Series:
    require_memory(8 * len(rows), f"Making {len(rows):,} values")
    stream = np.random.PCG64(seed).advance(rows.start)
    return pl.Series(np.random.Generator(stream).random(len(rows)))


def standard_normal(rows: range, seed: int) -> pl.Series:
    first, skipped = divmod(rows.start, ROWS_PER_GENERATOR)
    blocks = np.empty((-(-rows.stop // ROWS_PER_GENERATOR) - first, ROWS_PER_GENERATOR))

    def fill(i: int) -> None:
        np.random.default_rng([seed, first + i]).standard_normal(out=blocks[i])

    in_threads(fill, range(len(blocks)))
    return pl.Series(blocks.ravel()[skipped : skipped + len(rows)])


def drawn(rows: range, size: int, seed: int) -> pl.Series:
    """For each of `rows`, a uniformly drawn number from 0 to size - 1."""
    return (uniform(rows, seed) * size).cast(position_dtype(size))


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
    """A permutation of words of `bits`, repeated while the result is beyond `size`.

    This is cycle walking (Black and Rogaway, 2002).
    """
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
