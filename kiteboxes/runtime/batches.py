"""Dividing the rows of one partition among threads, and into batches."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import polars as pl

from kiteboxes.runtime.compiled import in_threads, thread_count

C = TypeVar("C")
T = TypeVar("T")

ROWS_PER_THREAD = 200_000
BATCH = 1 << 17
STREAMED_FROM = 50_000
"""With fewer rows, starting Polars' streaming engine takes longer than the work."""


def collected(query: pl.LazyFrame, rows: int) -> pl.DataFrame:
    """The result of a query whose inputs have that many rows."""
    return query.collect(engine="in-memory" if rows < STREAMED_FROM else "auto")


def shares(rows: int) -> list[slice]:
    """Equal parts of the rows, one for each thread that is worth starting."""
    count = max(1, min(thread_count(), rows // ROWS_PER_THREAD))
    return [slice(rows * i // count, rows * (i + 1) // count) for i in range(count)]


def batches(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Pieces that fit in the processor's cache, and within the chunks of the first column."""
    start = 0
    for length in frame.to_series().chunk_lengths():
        yield from frame.slice(start, length).iter_slices(BATCH)
        start += length


def over_columns(function: Callable[[C], T], columns: Sequence[C], rows: int) -> list[T]:
    """`map`, on threads if the columns are long enough to repay starting them."""
    worth_it = len(columns) > 1 and rows * len(columns) >= 2 * ROWS_PER_THREAD
    return in_threads(function, columns) if worth_it else list(map(function, columns))


def in_shares(function: Callable[..., pl.Series], *columns: pl.Series) -> pl.Series:
    """For what Polars does to a column on one core: does it to parts of the rows side by side."""
    parts = shares(len(columns[0]))
    if len(parts) == 1:
        return function(*columns)
    return pl.concat(in_threads(function, *([c[part] for part in parts] for c in columns)))
