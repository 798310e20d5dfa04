"""Numba kernels that cost nothing until first called."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from kiteboxes import environment
from kiteboxes.runtime import memory_limits, placement

Array = np.ndarray[Any, np.dtype[Any]]
F = TypeVar("F", bound=Callable[..., Any])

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


class _DeferredIntrinsic(_Deferred):
    @property
    def _numba_type_(self) -> Any:
        from kiteboxes.runtime import intrinsics

        return intrinsics.type_of(self._function.__name__)


@_DeferredIntrinsic
def prefetch(array: Array, index: int) -> None:
    """`intrinsics.prefetch`, for kernels whose modules must not import Numba."""


def read_only(array: Array) -> Array:
    """A read-only view, so that Numba compiles no second version for writable arrays."""
    view = array.view()
    view.flags.writeable = False
    return view
