"""Numba's dispatchers, with our own changes to their cache of machine code.

This is the only module that uses Numba's private classes, and the reason that its version is
pinned. The public `cache=True` sets up the whole compiler before it loads anything, which adds
0.3 s to every process. It also misses edits to a kernel that is called from another file, and
fails the call if the disk is full or a cached file is damaged.
"""

import contextlib
import functools
import hashlib
import marshal
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime.nrt import rtsys

from kiteboxes.runtime import stopping
from kiteboxes.runtime.locks import locked


def dispatcher(function: Callable[..., Any]) -> Any:
    made: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # No folder can be written to.
        made._cache = _Cache(function)
        made.compile = functools.partial(_compile_in_turn, made, made.compile)
    return made


def _compile_in_turn(kernel: Any, compile_or_load: Callable[[Any], Any], signature: Any) -> Any:
    """Workers all need a kernel at the same moment. One compiles it, and the others load that."""
    with global_compiler_lock, contextlib.ExitStack() as stack:
        if not kernel.is_compiling:  # A recursive kernel would wait for itself.
            with contextlib.suppress(OSError):  # The disk is full.
                stack.enter_context(locked(kernel._cache.lock))
        return compile_or_load(signature)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = hashlib.sha256(b"\0".join(_ingredients(function, set()))).digest()
        config: Any = numba.config
        name = self._impl.filename_base + (".checked" if config.BOUNDSCHECK else "")
        self._cache_file = _LabelledFiles(self.cache_path, name, stamp)
        self.lock = Path(self.cache_path, f"{name}.lock")

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), _field_names(sig)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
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


class _LabelledFiles(IndexDataCacheFile):
    """Each file of machine code says what it was compiled from.

    Numba writes its index first and reuses file names. So after a failed write, or beside another
    process, the index can point at older code.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._label(key), data))

    def load(self, key: Any) -> Any:
        entry = super().load(key)
        return entry[1] if entry and entry[0] == self._label(key) else None

    def _label(self, key: Any) -> tuple[Any, ...]:
        return self._version, self._source_stamp, key


def _ingredients(function: Any, seen: set[object]) -> Iterator[bytes]:
    """All that Numba builds into a kernel: its code, its constants and the kernels that it calls.

    They are read from memory, because a file may have been edited since it was imported.
    """
    yield marshal.dumps(function.__code__, 2)  # Later formats vary with reference counts.
    names = sorted(_names(function.__code__))
    values = [function.__globals__.get(name) for name in names]
    values += [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    modules = set()
    while values:
        value = values.pop()
        if hasattr(type(value), "_numba_type_") and value not in seen:
            seen.add(value)
            yield from _ingredients(value.__wrapped__, seen)
        elif isinstance(value, ModuleType) and value not in modules:
            modules.add(value)
            values += [vars(value).get(name) for name in names]
        elif isinstance(value, np.ndarray):
            yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
        elif isinstance(value, int | float | str | bytes | np.generic | np.dtype):
            yield repr(value).encode()
        elif value is not None:
            yield f"{getattr(value, '__name__', '')}{getattr(value, '_fields', '')}".encode()
            values += value if isinstance(value, tuple) else ()


def _names(code: CodeType) -> set[str]:
    """The globals and attributes that the code names, also in its inner functions."""
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _field_names(types: Any) -> tuple[Any, ...]:
    """The fields of named tuples, since Numba's key stays the same when they are reordered."""
    tuples = (each for each in types if isinstance(each, numba.types.BaseTuple))
    return tuple((getattr(each, "fields", ()), _field_names(each)) for each in tuples)


class _StopBetweenPasses(event.Listener):
    """Compiling a kernel takes seconds, and can safely be given up between the passes."""

    def on_start(self, event: Any) -> None:
        stopping.interrupt_if_stopped()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:run_pass", _StopBetweenPasses())
