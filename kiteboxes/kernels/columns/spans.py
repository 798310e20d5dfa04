"""Listing, or sampling, the whole numbers of one span per row."""

import math

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.threads import BATCH, in_threads

BYTES_PER_NUMBER = 40


def spread(starts: Array, lengths: Array, noun: str) -> tuple[Array, Array]:
    """For each number of each span in turn: the span's index, and the number."""
    batches = [slice(row, row + BATCH) for row in range(0, len(lengths), BATCH)]
    sizes = np.array([lengths[batch].sum(dtype=np.float64) for batch in batches])
    total = float(sizes.sum())
    require_memory(total * BYTES_PER_NUMBER, f"Making {total:,.0f} {noun}")
    index, numbers = np.empty(int(total), np.uint32), np.empty(int(total), starts.dtype)

    def fill(batch: slice, place: float) -> None:
        own_starts, own_lengths = (
            read_only(each[batch].astype(np.int64, copy=False)) for each in (starts, lengths)
        )
        _list(own_starts, own_lengths, batch.start, index[int(place) :], numbers[int(place) :])

    in_threads(fill, batches, np.cumsum(sizes) - sizes)
    return index, numbers


@compiled
def _list(starts: Array, lengths: Array, first: int, index: Array, numbers: Array) -> None:
    place = 0
    for i in range(len(starts)):
        for offset in range(lengths[i]):
            index[place], numbers[place] = first + i, starts[i] + offset
            place += 1


def list_spans(spans: pl.DataFrame, first_row: int, noun: str) -> pl.DataFrame:
    index, numbers = spread(*_bounds(spans), noun)
    return pl.DataFrame(
        {"origin": index + np.int64(first_row) if first_row else index, "number": numbers}
    )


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
    lengths = spans["length"].fill_null(0).to_numpy()
    if "start" not in spans:
        return np.zeros(len(lengths), np.int64), lengths
    return spans["start"].fill_null(0).to_numpy(), lengths


def _uniform(state: Array) -> Array:
    """SplitMix64's output function, scaled to (0, 1]."""
    bits = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    uniform: Array = (((bits ^ (bits >> 31)) >> 11) + 1) / 2.0**53
    return uniform
