"""Pairing the rows of two sides by their keys, in the order of the left and then the right."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kiteboxes.kernels.columns import COMPILED_FROM, ROW, TARGET, concat
from kiteboxes.kernels.compiled import Array, compiled, in_threads, read_only
from kiteboxes.kernels.dividing import collected, shares
from kiteboxes.kernels.limits import require_memory, total_memory
from kiteboxes.kernels.programs.adjacency import adjacency

BYTES_PER_PAIR = 40
UNCHECKED_PAIRS = 10_000_000
"""A join that cannot make more pairs than this is not sized first."""
FEWEST_BUCKET_BITS = 18
READ_AHEAD = 64
_NO_ROW = 2**32 - 1
_INTEGERS = (pl.Int64, pl.Int32, pl.UInt32)


def split_by_hash(frame: pl.DataFrame, keys: Sequence[str], count: int) -> list[pl.DataFrame]:
    """Rows with equal keys go to the same piece, in order."""
    piece = (frame.select(keys).hash_rows() % count).alias("\0piece")
    pieces = frame.with_columns(piece).partition_by(piece.name, as_dict=True, include_key=False)
    return [pieces.get((i,), frame.clear()) for i in range(count)]


def match_keys(
    left: Sequence[pl.DataFrame], right: Sequence[pl.DataFrame], keys: Sequence[str], outer: bool
) -> pl.DataFrame:
    """Each left TARGET with each right ROW of the same keys, or if `outer` at least with null."""
    ours, theirs = concat(left), concat(right)
    if ours.height + theirs.height >= COMPILED_FROM:
        matched = _match_integers(ours, theirs, outer)
        if matched is not None:
            return matched
    if ours.height * theirs.height > UNCHECKED_PAIRS:
        pairs = _most_pairs(ours, theirs, keys)
        require_memory(pairs * BYTES_PER_PAIR, f"A join of {pairs:,.0f} pairs")
    joined = ours.lazy().join(
        theirs.lazy(), on=keys, how="left" if outer else "inner", maintain_order="left_right"
    )
    return collected(joined.select(TARGET, ROW), ours.height + theirs.height)


def _most_pairs(left: pl.DataFrame, right: pl.DataFrame, keys: Sequence[str]) -> float:
    small, large = sorted([left, right], key=len)
    counts = small.group_by(keys).agg(small=pl.len().cast(pl.Float64))
    if counts.height == small.height:
        return large.height
    both = large.lazy().group_by(keys).len().join(counts.lazy(), on=keys)
    return float(both.select((pl.col("len") * pl.col("small")).sum()).collect().item())


def in_left_order(pieces: Sequence[pl.DataFrame], start: int) -> pl.DataFrame:
    """Pairs that were sent to the partition of their TARGET, which begins at `start`."""
    pairs = concat(pieces).lazy().sort(TARGET, maintain_order=True)
    return pairs.with_columns(pl.col(TARGET) + start).collect()


def all_pairs(left: pl.Series, right_rows: int) -> pl.DataFrame:
    pairs = len(left) * right_rows
    require_memory(pairs * BYTES_PER_PAIR, f"A join without an equality, of {pairs:,} pairs,")
    right = pl.select(pl.int_range(right_rows).alias(ROW))
    return left.to_frame(TARGET).join(right, how="cross", maintain_order="left_right")


def _match_integers(left: pl.DataFrame, right: pl.DataFrame, outer: bool) -> pl.DataFrame | None:
    """A hash join that is in order by itself. Polars takes up to three times as long to keep it.

    The right rows are grouped by a hash of their key, and each left row scans its bucket. It
    gives up on other keys than one integer, and where the pairs had better be counted exactly.
    """
    key, *rest = left.iter_columns()
    if len(rest) > 1 or key.dtype not in _INTEGERS or (outer and key.has_nulls()):
        return None
    if left[TARGET].dtype != pl.UInt32 or right[ROW].dtype != pl.UInt32:
        return None
    left, right = left.drop_nulls(), right.drop_nulls()
    bits = max(FEWEST_BUCKET_BITS, right.height.bit_length() - 1)
    keys, rows = _arrays(right)
    # Small keys, such as positions, get a bucket each. The last is for all keys beyond them.
    beyond = int(keys.view(np.uint64).max(initial=0)) + 1
    exact = beyond <= 2 << bits

    def fill(given: Array, buckets: Array) -> None:
        if exact:
            np.minimum(given.view(np.uint64), np.uint64(beyond), out=buckets, casting="unsafe")
        else:
            _hash(given, bits, buckets)

    buckets = np.empty(len(keys), np.uint32)
    in_threads(lambda s: fill(keys[s], buckets[s]), shares(len(keys)))
    # Keys that share buckets travel with their rows, as the bits of a weight.
    to_compare = (keys[:0] if exact else keys).view(np.float64)
    offsets, rows, carried = adjacency(
        buckets, rows, to_compare, beyond + 1 if exact else 1 << bits
    )
    offsets = offsets.astype(np.uint32)

    def locate(share: slice) -> tuple[int, Array, Array, Array]:
        wanted, own = _arrays(left[share])
        scanned = np.empty((len(wanted), 2), np.uint32)
        fill(wanted, hashes := np.empty(len(wanted), np.uint32))
        return _locate(hashes, offsets, scanned) + outer * len(wanted), wanted, own, scanned

    def scan(located: tuple[int, Array, Array, Array]) -> pl.DataFrame:
        # The room that stays unused is never touched, so it takes no memory.
        room, wanted, own, scanned = located
        lefts, rights = (np.empty(room + 1, np.uint32) for _ in range(2))
        count, _ = _scan(wanted, own, scanned, carried.view(np.int64), rows, outer, lefts, rights)
        return pl.DataFrame({TARGET: lefts[:count], ROW: rights[:count]})

    located = in_threads(locate, shares(left.height))
    most = sum(room for room, *_ in located)
    if most * BYTES_PER_PAIR > total_memory() / 2:
        return None
    require_memory(most * BYTES_PER_PAIR, f"A join of up to {most:,} pairs")
    pairs = pl.concat(in_threads(scan, located))
    return pairs.with_columns(pl.when(pl.col(ROW) != _NO_ROW).then(ROW)) if outer else pairs


def _arrays(side: pl.DataFrame) -> tuple[Array, Array]:
    keys, rows = side.iter_columns()
    return read_only(keys.cast(pl.Int64).to_numpy()), read_only(rows.to_numpy())


@compiled
def _hash(keys: Array, bits: int, buckets: Array) -> None:
    for i in range(np.uint64(len(keys))):
        mixed = np.uint64(keys[i]) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        buckets[i] = mixed >> np.uint64(64 - bits)


@compiled
def _locate(buckets: Array, offsets: Array, scanned: Array) -> int:
    """Notes where each bucket starts and stops. Returns the sum of their lengths."""
    total = 0
    for i in range(np.uint64(len(buckets))):
        start, stop = offsets[buckets[i]], offsets[buckets[i] + np.uint32(1)]
        scanned[i, 0], scanned[i, 1] = start, stop
        total += int(np.int64(stop) - np.int64(start))
    return total


@compiled
def _scan(
    wanted: Array,
    own: Array,
    scanned: Array,
    keys: Array,
    rows: Array,
    outer: bool,
    lefts: Array,
    rights: Array,
) -> tuple[int, int]:
    """Returns the number of pairs, and a sum that only keeps the early reads from being dropped.

    Without `keys`, all rows of a bucket match.
    """
    count = touched = 0
    for first in range(0, len(wanted), READ_AHEAD):
        last = min(first + READ_AHEAD, len(wanted))
        # Without branches in between, the processor waits for all these cache misses at once.
        for i in range(first, last if len(rows) else first):
            place = min(int(np.int64(scanned[i, 0])), len(rows) - 1)
            touched += rows[place] + (keys[place] if len(keys) else 0)
        for i in range(first, last):
            before = count
            for place in range(scanned[i, 0], scanned[i, 1]):
                lefts[count], rights[count] = own[i], rows[place]
                count += not len(keys) or keys[place] == wanted[i]
            if outer and count == before:
                lefts[count], rights[count] = own[i], _NO_ROW
                count += 1
    return count, touched
