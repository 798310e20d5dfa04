"""Listing, or sampling, the whole numbers of one span per row."""

import math

import numpy as np
import polars as pl

from kiteboxes.kernels.compiled import Array
from kiteboxes.kernels.limits import require_memory

BYTES_PER_NUMBER = 40


def spread(starts: Array, lengths: Array, noun: str) -> tuple[Array, Array]:
    """For each number of each span in turn: the span's index, and the number."""
    total = float(lengths.sum(dtype=np.float64))
    require_memory(total * BYTES_PER_NUMBER, f"Making {total:,.0f} {noun}")
    if lengths.max(initial=0) <= 1:
        index = np.flatnonzero(lengths)
        return index, starts if total == len(starts) else starts[index]
    numbers = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    numbers += np.arange(len(numbers))
    return np.repeat(np.arange(len(lengths)), lengths), numbers


def list_spans(spans: pl.DataFrame, first_row: int, noun: str) -> pl.DataFrame:
    index, numbers = spread(*_bounds(spans), noun)
    return pl.DataFrame({"origin": index + first_row if first_row else index, "number": numbers})


def sample_spans(spans: pl.DataFrame, first_row: int, noun: str, chance: float) -> pl.DataFrame:
    """Takes each number with that chance, by geometric jumps, in time linear in the result.

    Each span's `uniform` seeds a stream of its own, so partitioning has no effect.
    """
    starts, lengths = _bounds(spans)
    expected = chance * float(lengths.sum(dtype=np.float64))
    require_memory(expected * BYTES_PER_NUMBER, f"Making about {expected:,.0f} {noun}")
    state = (spans["uniform"].to_numpy() * 2.0**53).astype(np.uint64)
    index, offsets = np.arange(len(starts) if chance else 0), np.full(len(starts), -1.0)
    found = [pl.DataFrame(schema={"origin": pl.Int64, "number": pl.Int64})]
    while len(index):
        state += np.uint64(0x9E3779B97F4A7C15)
        offsets += 1 + np.floor(np.log(_uniform(state)) / math.log1p(-chance))
        inside = offsets < lengths[index]
        index, offsets, state = index[inside], offsets[inside], state[inside]
        numbers = starts[index] + offsets.astype(np.int64)
        found.append(pl.DataFrame({"origin": index + first_row, "number": numbers}))
    return pl.concat(found).sort("origin", maintain_order=True)


def _bounds(spans: pl.DataFrame) -> tuple[Array, Array]:
    start, length = pl.col("start").cast(pl.Int64), pl.col("length").cast(pl.Int64)
    bounds = spans.select(start.fill_null(0), length.clip(0).fill_null(0))
    return bounds["start"].to_numpy(), bounds["length"].to_numpy()


def _uniform(state: Array) -> Array:
    """SplitMix64's output function, scaled to (0, 1]."""
    bits = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    uniform: Array = (((bits ^ (bits >> 31)) >> 11) + 1) / 2.0**53
    return uniform
