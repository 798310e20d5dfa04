"""Numba kernels that cost nothing until first called, and the threads that run them."""

import functools
import sys
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from typing import Any, TypeVar, cast

import numpy as np

from kiteboxes import environment
from kiteboxes.environment import thread_count as thread_count
from kiteboxes.runtime import memory_limits, placement, stopping
from kiteboxes.runtime.background import in_background

Array = np.ndarray[Any, np.dtype[Any]]
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

NUMBA_ADDRESS_BYTES = 200 << 20
"""Numba takes this much of `ulimit` as it loads, and LLVM may abort the process if it cannot."""


class _Deferred:
    """Stands in for a Numba dispatcher, because importing Numba takes 0.2 s."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function

    @functools.cached_property
    def _dispatcher(self) -> Any:
        if environment.ulimits() and "numba" not in sys.modules:
            placement.expect(memory=NUMBA_ADDRESS_BYTES)
            memory_limits.require_memory(NUMBA_ADDRESS_BYTES, "Loading Numba")
        from kiteboxes.runtime import numba_cache

        return numba_cache.dispatcher(self._function)

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this when one kernel calls another."""
        return self._dispatcher._numba_type_

    def __call__(self, *args: Any) -> Any:
        return self._dispatcher(*args)

    def __reduce__(self) -> str:
        return self._function.__qualname__


def compiled(function: F) -> F:
    """Compiles on first call, releases the GIL and caches the machine code.

    A kernel may call kernels, and read constants, of any module. Editing those compiles it again.
    """
    return cast(F, _Deferred(function))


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


def read_only(array: Array) -> Array:
    """A read-only view, so that Numba compiles no second version for writable arrays."""
    view = array.view()
    view.flags.writeable = False
    return view
