"""Sorting, and cutting rows into key ranges so that each range can be sorted on its own."""

import itertools
from collections.abc import Sequence

import polars as pl

from kiteboxes.kernels.columns import concat

SAMPLES_PER_PARTITION = 256
_SPLITTER = "\0splitter"


def sort(pieces: Sequence[pl.DataFrame], descending: Sequence[bool]) -> pl.DataFrame:
    """Sorts by the first `len(descending)` columns, nulls last. Ties keep their order."""
    rows = concat(pieces).lazy()  # Polars sorts twice as fast lazily.
    keys = [pl.nth(i) for i in range(len(descending))]
    return rows.sort(keys, descending=descending, nulls_last=True, maintain_order=True).collect()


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
