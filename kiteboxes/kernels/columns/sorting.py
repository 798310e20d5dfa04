"""Sorting, and cutting rows into key ranges so that each range can be sorted on its own."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import ROW, concat, extremes
from kiteboxes.runtime.batches import collected
from kiteboxes.runtime.compiled import thread_count
from kiteboxes.runtime.placement import expect

SAMPLES_PER_PARTITION = 256
PACKED_FROM = 100_000
SAMPLED_KEYS = 20_000
SECONDS_PER_PACKED_ROW = 4e-8
SECONDS_PER_SORTED_KEY, SECONDS_PER_SORTED_BYTE = 1.5e-7, 3.5e-8
SECONDS_PER_HASHED_KEY, SECONDS_PER_GROUP = 5e-8, 1e-6
"""Of processor time, which all threads share."""
_SPLITTER = "\0splitter"


def sort(pieces: Sequence[pl.DataFrame], descending: Sequence[bool]) -> pl.DataFrame:
    """Sorts by the first `len(descending)` columns, nulls last. Ties keep their order."""
    return sort_by(concat(pieces), descending, [True] * len(descending))


def sort_by(
    frame: pl.DataFrame, descending: Sequence[bool], nulls_last: Sequence[bool]
) -> pl.DataFrame:
    """Like `sort`. Rows that have a ROW must come in its order wherever they tie."""
    rows = frame.lazy()  # Polars sorts twice as fast lazily.
    if len(descending) == 1 and frame.columns[1:] == [ROW] and frame.height >= PACKED_FROM:
        packed = _sort_packed(frame, descending[0])
        if packed is not None:
            return packed
    expect_sorting(frame[:, : len(descending)], frame.height)
    keys = [pl.nth(i) for i in range(len(descending))]
    ordered = rows.sort(keys, descending=descending, nulls_last=nulls_last, maintain_order=True)
    return collected(ordered, frame.height)


def expect_sorting(keys: pl.DataFrame, rows: int) -> None:
    """Announces a sort of so many rows with keys like these."""
    per_row = sum(
        SECONDS_PER_SORTED_KEY + _text_bytes(key) * SECONDS_PER_SORTED_BYTE for key in keys
    )
    expect(rows * per_row / thread_count())


def _text_bytes(key: pl.Series) -> float:
    """For each row of text or of lists, which are compared piece by piece."""
    varies = key.dtype == pl.String or key.dtype.is_nested()
    return key.estimated_size() / len(key) if varies and len(key) else 0


def expect_grouping(keys: pl.DataFrame) -> None:
    """Most of the time goes to making and sorting the groups, so a sample estimates their number.

    The estimate is Chao's (1984), from the keys that the sample has once and twice.
    """
    groups = 0.0
    if keys.width and keys.height > 10 * SAMPLED_KEYS:
        sampled = np.random.default_rng(0).choice(keys.height, SAMPLED_KEYS, replace=False)
        counts = keys[np.sort(sampled)].hash_rows().unique_counts()
        once, twice = int((counts == 1).sum()), int((counts == 2).sum())
        groups = min(keys.height, len(counts) + once * (once - 1) / (2 * twice + 2))
    per_key = keys.height * SECONDS_PER_HASHED_KEY + groups * SECONDS_PER_GROUP
    expect(per_key * max(1, keys.width) / thread_count())


def _sort_packed(frame: pl.DataFrame, descending: bool) -> pl.DataFrame | None:
    """Twice as fast again, if an integer key and its ROW fit into one number."""
    key, row = frame.iter_columns()
    if key.dtype not in (pl.Int64, pl.Int32, pl.UInt32) or key.has_nulls():
        return None
    (low, high), (_, last) = extremes(key), extremes(row)
    unit = 1 << last.bit_length()
    if (high - low + 1) * unit >= 2**63:
        return None
    expect(frame.height * SECONDS_PER_PACKED_ROW / thread_count())
    x = pl.first().cast(pl.Int64)
    packed = (high - x if descending else x - low) * unit + pl.last()
    ordered = frame.lazy().select(packed).sort(pl.first())
    distance = x // unit
    return ordered.select(
        (high - distance if descending else distance + low).cast(key.dtype).alias(key.name),
        (x & unit - 1).cast(row.dtype).alias(ROW),
    ).collect()


def sample(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.gather_every(max(1, frame.height // SAMPLES_PER_PARTITION))


def splitters(
    samples: Sequence[pl.DataFrame], descending: Sequence[bool], ranges: int
) -> pl.DataFrame:
    """The rows at which each key range but the first begins."""
    ordered = sort(samples, descending)
    return ordered[[ordered.height * i // ranges for i in range(1, ranges) if ordered.height]]


def cut(
    frame: pl.DataFrame, starts: pl.DataFrame, descending: Sequence[bool], ranges: int
) -> list[pl.DataFrame]:
    """The rows of each key range, sorted."""
    if frame.is_empty():
        return [frame] * ranges
    marked = [
        starts.with_columns(pl.lit(True).alias(_SPLITTER)),
        frame.with_columns(pl.lit(False).alias(_SPLITTER)),
    ]
    ordered = sort(marked, descending)
    edges = [-1, *ordered[_SPLITTER].arg_true(), ordered.height]
    ordered = ordered.drop(_SPLITTER)
    return [ordered[start + 1 : stop] for start, stop in itertools.pairwise(edges)]
