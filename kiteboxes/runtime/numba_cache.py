"""Numba's dispatchers, with a disk cache that is quick to read and whose faults cost only time."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime.nrt import rtsys


class _LabelledFiles(IndexDataCacheFile):
    """Numba writes its index first. If the code's file then fails, an older one has that name."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._label(key), data))

    def load(self, key: Any) -> Any:
        entry = super().load(key)
        return entry[1] if entry and entry[0] == self._label(key) else None

    def _label(self, key: Any) -> tuple[Any, ...]:
        return self._version, self._source_stamp, key


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _LabelledFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own version first sets up the whole compiler, which takes 0.3 s.
        try:
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # A damaged file fails in any way that unpickling can.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # The disk is full.
            super().save_overload(sig, data)


def dispatcher(function: Callable[..., Any]) -> Any:
    made: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # No folder can be written to.
        made._cache = _Cache(function)
    return made
