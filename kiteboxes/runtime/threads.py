"""Using all cores within one task: `map` on threads, and dividing rows among them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import wait
from typing import Any, TypeVar

import polars as pl

from kiteboxes.environment import thread_count as thread_count
from kiteboxes.runtime import stopping
from kiteboxes.runtime.background import in_background
from kiteboxes.runtime.sizes import is_large

C = TypeVar("C")
T = TypeVar("T")

BATCH = 1 << 17


def in_threads(function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """`map` on threads. Numba's own `parallel=True` is unsafe when Dask calls from two threads.

    It notices Stop before each call.
    """
    waiting = deque(enumerate(zip(*arguments, strict=False)))
    results: list[Any] = [None] * len(waiting)
    errors: dict[int, BaseException] = {}
    request = stopping.current_request()

    def work() -> None:
        while not errors:
            try:
                index, args = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = stopping.run_for(request, function, *args)
            except BaseException as error:
                errors[index] = error

    try:
        wait([in_background(work) for _ in range(min(thread_count(), len(results)))])
    finally:
        waiting.clear()  # After Ctrl-C.
    if errors:
        raise errors[min(errors)]
    return results


def collected(query: pl.LazyFrame, rows: int) -> pl.DataFrame:
    """Runs a query on so many rows. On few, Polars' streaming engine is too slow to start."""
    return query.collect(engine="auto" if is_large(rows) else "in-memory")


def shares(rows: int) -> list[slice]:
    """Equal parts of the rows: one for each thread, or a single one if the rows are few."""
    count = min(thread_count(), rows) if is_large(rows) else 1
    return [slice(rows * i // count, rows * (i + 1) // count) for i in range(count)]


def batches(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Pieces that fit in the processor's cache, and within the chunks of the first column."""
    start = 0
    for length in frame.to_series().chunk_lengths():
        yield from frame.slice(start, length).iter_slices(BATCH)
        start += length


def over_columns(function: Callable[[C], T], columns: Sequence[C], rows: int) -> list[T]:
    """`map`, on threads if the columns are long enough to repay starting them."""
    worth_it = len(columns) > 1 and is_large(rows * len(columns))
    return in_threads(function, columns) if worth_it else list(map(function, columns))


def in_shares(function: Callable[..., pl.Series], *columns: pl.Series) -> pl.Series:
    """Calls the function on `shares` of the rows side by side, where Polars would use one core."""
    parts = shares(len(columns[0]))
    if len(parts) == 1:
        return function(*columns)
    return pl.concat(in_threads(function, *([c[part] for part in parts] for c in columns)))
