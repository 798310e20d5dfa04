"""Calling a user's function in the child process, as it would have run in the notebook."""

import contextlib
import dis
import io
import pickle
import sys
import sysconfig
import threading
import types
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import cloudpickle
import polars as pl

from kiteboxes.errors import KiteboxesError, OutOfMemory, describe
from kiteboxes.runtime import memory_limits, system_memory
from kiteboxes.runtime.placement import frugal

SMALL_ROWS = 1000
"""Even all pairs of so few rows are quick. Without a memory limit, they are spared a process."""

_registering = threading.Lock()


class _Outcome(NamedTuple):
    result: pl.DataFrame | KiteboxesError
    printed: str
    warned: str
    changed_variables: bool


@frugal
def call(
    isolated: Callable[..., Any], function: Callable[..., Any], arguments: Mapping[str, Any]
) -> pl.DataFrame:
    """A function that cannot be copied, or that changes the notebook's variables, runs here."""
    is_small = memory_limits.extent(arguments)[0] <= SMALL_ROWS and not system_memory.is_limited()
    if is_small or not (copied := _copied(function)):
        return _frame_from(function, arguments)
    outcome: _Outcome = isolated(_call_copy, copied, arguments)
    if outcome.changed_variables:
        return _frame_from(function, arguments)
    sys.stdout.write(outcome.printed)
    sys.stderr.write(outcome.warned)
    if isinstance(outcome.result, KiteboxesError):
        raise outcome.result
    return outcome.result


def _frame_from(function: Callable[..., Any], arguments: Mapping[str, Any]) -> pl.DataFrame:
    frame = function(**arguments)
    if not isinstance(frame, pl.DataFrame):
        raise KiteboxesError(
            f"Its function must return a Polars DataFrame, not a {type(frame).__name__}."
        )
    return frame


def _call_copy(copied: bytes, arguments: Mapping[str, Any]) -> _Outcome:
    function, known = pickle.loads(copied), set(sys.modules)
    before = _copied(function)
    result: pl.DataFrame | KiteboxesError
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.redirect_stderr(io.StringIO()) as warned,
    ):
        try:
            result = _frame_from(function, arguments)
        except MemoryError as error:
            result = OutOfMemory.of(error)
        except Exception as error:
            result = KiteboxesError(describe(error))
    for name in _own_modules().keys() - known:  # They may be edited before the next call.
        del sys.modules[name]
    changed = isinstance(result, pl.DataFrame) and _copied(function) != before
    return _Outcome(result, printed.getvalue(), warned.getvalue(), changed)


def _copied(function: Callable[..., Any]) -> bytes | None:
    """With the user's own modules as they are now, which importing them again would not give."""
    own = _own_modules()

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, types.CodeType) and any(
                step.opname == "IMPORT_NAME" and step.argval in own
                for step in dis.get_instructions(value)
            ):
                raise pickle.PicklingError
            return super().reducer_override(value)

    with _registering, contextlib.ExitStack() as afterwards:
        try:
            for name in own.keys() - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(own[name])
                afterwards.callback(cloudpickle.unregister_pickle_by_value, own[name])
            Pickler(copied := io.BytesIO()).dump(function)
        except Exception:  # Pickling fails in any way that the function's variables choose.
            return None
    return copied.getvalue()


def _own_modules() -> dict[str, types.ModuleType]:
    """Those that are not installed."""
    installed = ("site-packages", "dist-packages", sysconfig.get_path("stdlib"))
    return {
        name: module
        for name, module in list(sys.modules.items())
        if type(module) is types.ModuleType
        and vars(module).get("__name__") == name
        and name.partition(".")[0] not in ("kiteboxes", "__main__")
        and (file := vars(module).get("__file__") or "").endswith(".py")
        and not any(folder in file for folder in installed)
    }
