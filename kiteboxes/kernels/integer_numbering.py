"""Numbering integer keys: with a hash table per thread if they repeat, or else by sorting."""

import numpy as np
import polars as pl

from kiteboxes.kernels.compiled import Array, compiled, in_threads, thread_count

FIRST_TABLE_BITS = 16
BATCH = 1 << 20
SAMPLE = 1 << 16
MOSTLY_DISTINCT = 0.98
"""Above this share in a sample, the table would outgrow the processor's cache: sorting wins."""


def number_integers(keys: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct keys, ascending, and each key's position in them. There are no nulls."""
    sample = keys.gather_every(len(keys) // SAMPLE + 1)
    if sample.n_unique() > MOSTLY_DISTINCT * len(sample):
        return _by_sorting(keys)
    codes = np.empty(len(keys), np.uint32)
    step = -(-len(keys) // thread_count())
    starts = range(0, len(keys), step)
    shares = [codes[start : start + step] for start in starts]
    seen = in_threads(_number_as_met, (keys.slice(start, step) for start in starts), shares)
    distinct, ranks = _by_sorting(pl.Series(keys.name, np.concatenate(seen)))
    own_ranks = np.split(ranks.to_numpy(), np.cumsum([len(met) for met in seen])[:-1])
    in_threads(_replace, shares, own_ranks)
    return distinct.cast(keys.dtype), pl.Series(codes)


def _by_sorting(keys: pl.Series) -> tuple[pl.Series, pl.Series]:
    keys = keys.rechunk()
    order = keys.arg_sort()
    ordered = keys.gather(order).to_numpy()
    is_new = np.r_[True, ordered[1:] != ordered[:-1]]
    codes = np.empty(len(keys), np.uint32)
    codes[order.to_numpy()] = np.cumsum(is_new, dtype=np.uint32) - 1
    return pl.Series(keys.name, ordered[is_new]), pl.Series(codes)


def _number_as_met(keys: pl.Series, codes: Array) -> Array:
    """Numbers the keys in order of appearance, into `codes`. Returns them in that order."""
    bits = FIRST_TABLE_BITS
    table, met = _empty_table(bits)
    count = done = 0
    for chunk in keys.get_chunks():
        for start in range(0, len(chunk), BATCH):
            batch = _read_only(chunk.slice(start, BATCH).cast(pl.Int64).to_numpy())
            while len(batch):
                taken, count = _insert(batch, codes[done:], table, bits, met, count)
                batch, done = batch[taken:], done + taken
                if count == len(met):
                    bits += 2
                    known, (table, met) = _read_only(met), _empty_table(bits)
                    _insert(known, np.empty(count, np.uint32), table, bits, met, 0)
    return met[:count]


def _empty_table(bits: int) -> tuple[Array, Array]:
    """Slots of (key, code + 1), and room for the keys that fill half of them."""
    return np.zeros((1 << bits, 2), np.int64), np.empty(1 << bits - 1, np.int64)


def _read_only(array: Array) -> Array:
    """Numba would compile a second version for writable arrays."""
    view = array.view()
    view.flags.writeable = False
    return view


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
