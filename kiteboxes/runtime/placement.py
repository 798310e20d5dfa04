"""Where a task runs: here while it is short and surely fits, or else in the isolated process.

Neither a Polars call nor a Numba kernel can be interrupted, and Polars ends its process when an
allocation fails. The isolated process can be killed, and its end costs only one box.

A task is taken to need memory in proportion to the columns that it is given. A kernel that needs
more, or takes long, says so with `expect` before it does that work. Tasks have no effects, so one
that turns out not to belong here simply begins again there.
"""

import contextlib
import operator
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

import polars as pl

from kiteboxes.errors import OutOfMemory
from kiteboxes.runtime import isolation, memory_limits

F = TypeVar("F", bound=Callable[..., Any])

QUICK_SECONDS = 1.0
"""Stop must free the processor within two seconds, and forecasts can be wrong."""
COPIES, BYTES_PER_ROW = 3, 40
"""Ample for a task that copies its input, and builds a hash table or an order over it."""
READING_BYTES = 128 << 20
"""What a task is taken to need if it gets no columns, since it may read a block of a file."""

_can_move = ContextVar("can_move", default=False)
_frugal: set[Callable[..., Any]] = {
    len,
    operator.getitem,
    pl.Series.any,
    pl.Series.sum,
    pl.DataFrame.slice,
}


class _MoveError(BaseException):
    """Not an Exception, so that it passes the handlers of the kernels on its way."""


def frugal(function: F) -> F:
    """Marks a task that copies no column, or that calls `require_memory` for what it makes."""
    _frugal.add(function)
    return function


def expect(seconds: float = 0, memory: float = 0) -> None:
    """Announces work that cannot be interrupted, as generous forecasts of its time and bytes."""
    if _can_move.get() and (seconds > QUICK_SECONDS or not _fits(memory)):
        raise _MoveError


def run_anywhere(function: Callable[..., Any], *args: Any) -> Any:
    """Calls the function here, and again in the isolated process if `expect` says so."""
    outer = _can_move.set(True)
    try:
        with _as_task():
            if function not in _frugal:
                rows, size = memory_limits.extent(list(args))
                expect(memory=COPIES * size + BYTES_PER_ROW * rows)
                if not size and not memory_limits.is_plentiful():
                    memory_limits.release_for(READING_BYTES)
                    expect(memory=READING_BYTES)
            return function(*args)
    except _MoveError:
        pass  # Leaving the handler frees what the first attempt made.
    finally:
        _can_move.reset(outer)
    return run_isolated(function, *args)


def run_isolated(function: Callable[..., Any], *args: Any) -> Any:
    return run_here(isolation.call_for_request, function, *args)


def run_beside_state(function: Callable[..., Any], *args: Any) -> Any:
    """For a task that stays here, because it uses a value too large to send, such as a shard."""
    with _as_task():
        if function not in _frugal:
            rows, size = memory_limits.extent(list(args))
            memory_limits.require_memory(COPIES * size, f"Working on {rows:,} rows")
        return function(*args)


def run_here(function: Callable[..., Any], *args: Any) -> Any:
    """For a task that must not begin twice. It has to check for Stop and memory by itself."""
    with _as_task():
        return function(*args)


@contextlib.contextmanager
def _as_task() -> Iterator[None]:
    try:
        with memory_limits.claiming():
            yield
    except MemoryError as error:
        raise OutOfMemory.of(error) from None


def _fits(size: float) -> bool:
    return size < memory_limits.UNCHECKED_BYTES or memory_limits.claim(size)
