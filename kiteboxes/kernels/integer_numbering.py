"""Numbering integer keys: by a table of their range, by a hash table per thread, or by sorting."""

import functools
from collections.abc import Iterator
from typing import cast

import numpy as np
import polars as pl

from kiteboxes.kernels.compiled import Array, compiled, in_threads, read_only, thread_count

FIRST_TABLE_BITS = 16
BATCH = 1 << 17
SAMPLE = 1 << 16


def number_integers(keys: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct keys, ascending, and each key's position in them. There are no nulls."""
    sample = keys.gather(
        np.random.default_rng(0).integers(len(keys), size=SAMPLE).astype(np.uint32)
    )
    if np.ptp(sample.to_numpy().astype(float)) < len(keys):
        low, high = cast(int, keys.min()), cast(int, keys.max())
        if high - low < len(keys):
            return _by_presence(keys, low, high)
    # The birthday problem, backwards. It is too low for skewed keys, for which the table grows.
    expected = min(len(keys), SAMPLE**2 // (2 * (SAMPLE - sample.n_unique()) + 1))
    return _by_sorting(keys) if expected > len(keys) / 3 else _by_hashing(keys, expected)


def _in_shares(keys: pl.Series, codes: Array) -> tuple[list[pl.Series], list[Array]]:
    step = -(-len(keys) // thread_count())
    starts = range(0, len(keys), step)
    return [keys.slice(start, step) for start in starts], [codes[s : s + step] for s in starts]


def _batches(keys: pl.Series) -> Iterator[Array]:
    for chunk in keys.get_chunks():
        for start in range(0, len(chunk), BATCH):
            yield read_only(chunk.slice(start, BATCH).cast(pl.Int64).to_numpy())


def _by_presence(keys: pl.Series, low: int, high: int) -> tuple[pl.Series, pl.Series]:
    present, codes = np.zeros(high - low + 1, bool), np.empty(len(keys), np.uint32)

    def mark(share: pl.Series) -> None:
        for batch in _batches(share):
            present[batch - low] = True

    def look_up(share: pl.Series, into: Array) -> None:
        for batch in _batches(share):
            ranks.take(batch - low, out=into[: len(batch)], mode="clip")
            into = into[len(batch) :]

    shares = _in_shares(keys, codes)
    in_threads(mark, shares[0])
    ranks = np.cumsum(present, dtype=np.uint32) - 1
    in_threads(look_up, *shares)
    return pl.Series(keys.name, np.flatnonzero(present) + low).cast(keys.dtype), pl.Series(codes)


def _by_hashing(keys: pl.Series, expected: int) -> tuple[pl.Series, pl.Series]:
    codes = np.empty(len(keys), np.uint32)
    shares = _in_shares(keys, codes)
    bits = max(FIRST_TABLE_BITS, (2 * expected).bit_length())
    seen = in_threads(functools.partial(_number_as_met, bits), *shares)
    distinct, ranks = _by_sorting(pl.Series(keys.name, np.concatenate(seen)))
    own_ranks = np.split(ranks.to_numpy(), np.cumsum([len(met) for met in seen])[:-1])
    in_threads(_replace, shares[1], own_ranks)
    return distinct.cast(keys.dtype), pl.Series(codes)


def _by_sorting(keys: pl.Series) -> tuple[pl.Series, pl.Series]:
    keys = keys.rechunk()
    order = keys.arg_sort()
    ordered = keys.gather(order).to_numpy()
    is_new = np.r_[True, ordered[1:] != ordered[:-1]]
    codes = np.empty(len(keys), np.uint32)
    codes[order.to_numpy()] = np.cumsum(is_new, dtype=np.uint32) - 1
    return pl.Series(keys.name, ordered[is_new]), pl.Series(codes)


def _number_as_met(bits: int, keys: pl.Series, codes: Array) -> Array:
    """Numbers the keys in order of appearance, into `codes`. Returns them in that order."""
    table, met = _empty_table(bits)
    count = done = 0
    for batch in _batches(keys):
        while len(batch):
            taken, count = _insert(batch, codes[done:], table, bits, met, count)
            batch, done = batch[taken:], done + taken
            if count == len(met):
                bits += 2
                known, (table, met) = read_only(met), _empty_table(bits)
                _insert(known, np.empty(count, np.uint32), table, bits, met, 0)
    return met[:count]


def _empty_table(bits: int) -> tuple[Array, Array]:
    """Slots of (key, code + 1), and room for the keys that fill half of them."""
    return np.zeros((1 << bits, 2), np.int64), np.empty(1 << bits - 1, np.int64)


@compiled
def _insert(
    keys: Array, codes: Array, table: Array, bits: int, met: Array, count: int
) -> tuple[int, int]:
    """Returns how many keys it took before the table filled up, and the new distinct count."""
    shift, mask = np.uint64(64 - bits), np.uint64(len(table) - 1)
    for i in range(len(keys)):
        key = keys[i]
        mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
        slot = ((mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)) >> shift
        while table[slot, 0] != key and table[slot, 1] != 0:
            slot = (slot + np.uint64(1)) & mask
        if table[slot, 1] == 0:
            if count == len(met):
                return i, count
            met[count] = key
            count += 1
            table[slot, 0] = key
            table[slot, 1] = count
        codes[i] = table[slot, 1] - 1
    return len(keys), count


@compiled
def _replace(codes: Array, replacements: Array) -> None:
    for i in range(len(codes)):
        codes[i] = replacements[codes[i]]
