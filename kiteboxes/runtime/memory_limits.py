"""Refusing work that could not fit, before the operating system or Polars ends the process."""

import contextlib
import functools
import gc
import threading
import time
import weakref
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, Protocol

import numpy as np
import polars as pl
import psutil

from kiteboxes import environment
from kiteboxes.errors import OutOfMemory
from kiteboxes.runtime import system_memory
from kiteboxes.runtime.stopping import raise_if_stopped

UNCHECKED_BYTES = 1 << 20
"""Less than this is always granted, since checking would take longer than the work."""
RELEASE_SECONDS = 1.5
"""Polars' allocator takes this long to give freed memory back to the system."""
POLL_SECONDS = 0.05
PLENTY_BYTES = 4 << 30
VIEW_BYTES = 16
"""What Polars takes for each row of text. The characters come on top, but rows can share them."""


class Cache(Protocol):
    def release(self, size: int) -> bool:
        """Drops about `size` bytes, or all that it can. Returns whether it dropped anything."""


caches: weakref.WeakSet[Cache] = weakref.WeakSet()
"""They hold data only for speed, so they are emptied before any work is refused."""

_task: ContextVar[object] = ContextVar("task", default=None)
_claims: dict[object, float] = {}
"""What each running task was last granted. It may not have allocated that yet."""
_granting = threading.Lock()


def total_memory() -> int:
    """The least of the machine's memory, the container's limit and `ulimit`."""
    return min(each.limit for each in system_memory.allowances())


def free_memory() -> int:
    return max(0, min(each.free for each in system_memory.allowances()))


def is_plentiful() -> bool:
    """Whether gigabytes were free a moment ago. Unlike `free_memory`, it costs next to nothing."""
    return _was_plentiful(int(time.monotonic() / POLL_SECONDS))


@functools.lru_cache(maxsize=1)
def _was_plentiful(moment: int) -> bool:
    return free_memory() > PLENTY_BYTES


def require_memory(size: float, what: str) -> None:
    """Raises unless `size` bytes are free. `what` starts the message: "Making 9 edges"."""
    if size < UNCHECKED_BYTES or claim(size):
        return
    release_for(size)
    if not claim(size):
        raise OutOfMemory(
            f"{what} needs about {amount(size)} of memory, and {amount(free_memory())} is free. "
            f"Ask for less, or filter the input first.{_ulimit_advice()}",
            size,
        )


def _ulimit_advice() -> str:
    if environment.POLARS_UNMAPS or not environment.ulimits():
        return ""
    return " `ulimit` also counts what Polars has freed, unless kiteboxes is imported before it."


def release_for(size: float) -> bool:
    """Empties the caches until `size` bytes are free. True if that was needed and worked."""
    free = free_memory()
    if not free < size < min(total_memory(), free + _own_memory()):
        return False
    gc.collect()  # The traceback of a failed task holds on to its data.
    deadline = time.monotonic() + RELEASE_SECONDS
    while (lack := size - free_memory()) > 0 and time.monotonic() < deadline:
        if release_caches(lack):
            deadline = time.monotonic() + RELEASE_SECONDS
        raise_if_stopped()
        time.sleep(POLL_SECONDS)
    return lack <= 0


def claim(size: float) -> bool:
    """Whether `size` bytes are free. Tasks that fit only one at a time wait for each other."""
    task = _task.get()
    while True:
        with _granting:
            _claims.pop(task, None)
            if size > (free := free_memory()):
                if not _claims:
                    return False
            elif task is None:
                return True
            elif size <= free - sum(_claims.values()):
                _claims[task] = size
                return True
        if size > total_memory():
            return False
        raise_if_stopped()
        time.sleep(POLL_SECONDS)


def give_up_claim() -> None:
    with _granting:
        _claims.pop(_task.get(), None)


@contextlib.contextmanager
def claiming() -> Iterator[None]:
    """Memory that `claim` grants within this block counts as taken until the block ends."""
    outer = _task.set(object())
    try:
        yield
    finally:
        give_up_claim()
        _task.reset(outer)


def release_caches(size: float) -> bool:
    return any(cache.release(int(size)) for cache in list(caches))


def _own_memory() -> int:
    own, total = psutil.Process(), 0
    for process in (own, *own.children()):
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def amount(size: float) -> str:
    return f"{size / 1e9:,.{1 if size >= 1e9 else 2}f} GB"


@functools.singledispatch
def extent(value: Any) -> tuple[int, int]:
    """The rows and bytes of the columns in a value, which may be a list or dict of them.

    A class that carries columns to a kernel adds its own case with `@extent.register`.
    """
    if isinstance(value, pl.Series):
        views = VIEW_BYTES * len(value) * (value.dtype in (pl.String, pl.Binary))
        return len(value), int(value.estimated_size()) + views
    if isinstance(value, pl.DataFrame):
        return value.height, extent(value.get_columns())[1]
    if isinstance(value, np.ndarray):
        return value.size, value.nbytes
    if isinstance(value, range):
        return len(value), 8 * len(value)
    if type(value) is dict:
        return extent(list(value.values()))
    if type(value) is list:
        extents = list(map(extent, value))
        return sum(rows for rows, _ in extents), sum(size for _, size in extents)
    return 0, 0


def bytes_of(value: Any) -> int:
    return extent(value)[1]
