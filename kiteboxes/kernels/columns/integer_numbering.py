"""Numbering integer keys, in linear time apart from sorting the distinct ones.

It is a partitioned hash table. The keys are dealt into buckets, which are ranges of keys that a
sample chooses, and each bucket is numbered with a hash table that fits in a core's cache.
"""

import functools
from collections.abc import Iterator

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.threads import in_threads, thread_count

BATCH = 1 << 17
SAMPLE = 1 << 15
MOST_BUCKETS = 128
"""With more, dealing keys into them costs more than it saves."""
MANY_KEYS = 30_000_000
"""From here on it takes twice as many buckets to keep their tables in the cache."""
CELL_SHIFT = 13
"""A table gives the bucket of each cell, which is a narrow range of keys.

A key's cell is the leading bits of its distance from the least sampled key, as a 32-bit float.
Such cells widen with the distance, so a few outliers do not crowd all other keys into one.
"""
FEWEST_KEYS_PER_BUCKET = 1 << 15
FIRST_TABLE_BITS = 14
BLOCK = 1024
"""Keys that are looked up together, so that the processor waits for all their slots at once."""


def number_integers(keys: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct keys, ascending, and each key's position in them.

    There must be at least one key, and no null.
    """
    places = np.random.default_rng(0).integers(len(keys), size=SAMPLE, dtype=np.uint32)
    sample = np.sort(keys.gather(np.sort(places)).cast(pl.Int64).to_numpy())
    codes = np.empty(len(keys), np.uint32)
    step = -(-len(keys) // thread_count())
    starts = range(0, len(keys), step)
    shares = [keys.slice(start, step) for start in starts], [codes[s : s + step] for s in starts]
    distinct = _by_hash_tables(*shares, sample)
    return pl.Series(keys.name, distinct).cast(keys.dtype), pl.Series(codes)


def _batches(keys: pl.Series, *beside: Array) -> Iterator[list[Array]]:
    """The keys in pieces that need no copy, each with the same rows of the other arrays."""
    done = 0
    for chunk in keys.get_chunks():
        for start in range(0, len(chunk), BATCH):
            batch = read_only(chunk.slice(start, BATCH).cast(pl.Int64).to_numpy())
            yield [batch, *(array[done : done + len(batch)] for array in beside)]
            done += len(batch)


def _by_hash_tables(shares: list[pl.Series], codes: list[Array], sample: Array) -> Array:
    """Fills in `codes` for each thread's share of the keys, and returns the distinct keys."""
    total = sum(map(len, shares))
    buckets = min(MOST_BUCKETS * (1 + (total > MANY_KEYS)), total // FEWEST_KEYS_PER_BUCKET + 1)
    cells = (sample - sample[0]).view(np.uint64).astype(np.float32).view(np.int32) >> CELL_SHIFT
    first_cells = cells[np.arange(buckets) * SAMPLE // buckets]
    widths = np.diff(first_cells, append=1 << 31 - CELL_SHIFT)
    bucket_of_cell = np.repeat(np.arange(buckets, dtype=np.uint8), widths)
    homes = [np.empty(len(share), np.uint8) for share in shares]
    counts, dealt = np.zeros((len(shares), buckets), np.int64), np.empty(total, np.int64)

    def classify(share: pl.Series, own_homes: Array, own_counts: Array) -> None:
        for keys, homes in _batches(share, own_homes):
            _classify(keys, homes, sample[0], bucket_of_cell, own_counts)

    def deal(share: pl.Series, own_homes: Array, own_cursors: Array) -> None:
        for keys, homes in _batches(share, own_homes):
            _deal(keys, homes, own_cursors, dealt)

    in_threads(classify, shares, homes, counts)
    cursors = np.ascontiguousarray(counts.T.cumsum().reshape(buckets, -1).T - counts)
    in_threads(deal, shares, homes, cursors.copy())
    # A sample of s out of n distinct keys has about s^2 / 2n repeats, which gives an estimate of n.
    # It is too low for skewed keys, and then the hash tables grow as they fill.
    repeats = int(np.count_nonzero(sample[1:] == sample[:-1]))
    expected = min(total, SAMPLE**2 // (2 * repeats + 1))
    bits = max(FIRST_TABLE_BITS, int(2 * expected // buckets).bit_length())
    found = in_threads(functools.partial(_number_in_place, bits), np.split(dealt, cursors[0, 1:]))
    firsts = np.cumsum([0, *map(len, found)])
    numbers = [dealt.view(np.uint32)] * len(shares)
    in_threads(_collect, homes, codes, cursors + cursors[0], numbers, [firsts] * len(shares))
    return np.concatenate(found)


def _number_in_place(bits: int, bucket: Array) -> Array:
    """Returns the distinct keys, ascending. The first half of `bucket` gets 32-bit positions."""
    if not len(bucket):
        return bucket
    codes, scratch = np.empty(len(bucket), np.uint32), np.empty(BLOCK, np.uint32)
    met, count, done = bucket[:0], 0, 0
    while done < len(bucket):
        known, table = met[:count], np.zeros((1 << bits, 2), np.int64)
        met = np.empty(3 << bits - 2, np.int64)
        _insert(known, np.empty(count, np.uint32), table, bits, met, 0, scratch)
        taken, count = _insert(bucket[done:], codes[done:], table, bits, met, count, scratch)
        done, bits = done + taken, bits + 1
    distinct, order = np.sort(met[:count]), np.empty(count, np.uint32)
    _insert(distinct, order, table, bits - 1, met, 0, scratch)
    _rank(codes, order, met.view(np.uint32), bucket.view(np.uint32))
    return distinct


@compiled
def _classify(keys: Array, homes: Array, low: int, bucket_of_cell: Array, counts: Array) -> None:
    for i in range(np.uint64(len(keys))):
        distance = np.float32(np.uint64(max(keys[i], low)) - np.uint64(low))
        home = bucket_of_cell[np.uint32(distance.view(np.uint32) >> CELL_SHIFT)]
        homes[i] = home
        counts[home] += 1


@compiled
def _deal(keys: Array, homes: Array, cursors: Array, dealt: Array) -> None:
    for i in range(np.uint64(len(keys))):
        slot = cursors[homes[i]]
        dealt[np.uint64(slot)], cursors[homes[i]] = keys[i], slot + 1


@compiled
def _collect(homes: Array, codes: Array, cursors: Array, dealt: Array, firsts: Array) -> None:
    for i in range(np.uint64(len(homes))):
        home = homes[i]
        slot = cursors[home]
        codes[i], cursors[home] = firsts[home] + dealt[np.uint64(slot)], slot + 1


@compiled
def _rank(codes: Array, order: Array, ranks: Array, ranked: Array) -> None:
    for i in range(np.uint64(len(order))):
        ranks[order[i]] = i
    for i in range(np.uint64(len(codes))):
        ranked[i] = ranks[codes[i]]


@compiled
def _insert(
    keys: Array, codes: Array, table: Array, bits: int, met: Array, count: int, missed: Array
) -> tuple[int, int]:
    """Numbers keys as they are met, in slots of (key, code + 1).

    Returns how many keys it took before `met` filled up, and the new distinct count.
    """
    shift, mask = np.uint64(64 - bits), np.uint64(len(table) - 1)
    for start in range(0, len(keys), BLOCK):
        if count + BLOCK > len(met):
            return start, count
        misses = 0
        for i in range(np.uint64(start), np.uint64(min(start + BLOCK, len(keys)))):
            slot = _mixed(keys[i]) >> shift
            codes[i], missed[misses] = table[slot, 1] - 1, i
            misses += (table[slot, 0] != keys[i]) | (table[slot, 1] == 0)
        for k in range(misses):
            key = keys[missed[k]]
            slot = _mixed(key) >> shift
            while table[slot, 0] != key and table[slot, 1] != 0:
                slot = (slot + np.uint64(1)) & mask
            if table[slot, 1] == 0:
                met[count] = key
                count += 1
                table[slot, 0], table[slot, 1] = key, count
            codes[missed[k]] = table[slot, 1] - 1
    return len(keys), count


@compiled
def _mixed(key: int) -> np.uint64:
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
