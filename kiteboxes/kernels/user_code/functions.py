"""Calling a user's function in the isolated process, as it would have run in the notebook."""

import contextlib
import dis
import io
import pickle
import sys
import sysconfig
import threading
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import cloudpickle
import polars as pl

from kiteboxes.errors import KiteboxesError, OutOfMemory, describe
from kiteboxes.runtime import isolation
from kiteboxes.runtime.placement import frugal

Modules = dict[str, types.ModuleType]

_registering = threading.Lock()


class _Outcome(NamedTuple):
    result: pl.DataFrame | KiteboxesError
    printed: str
    warned: str
    changed_variables: bool


@frugal
def call(function: Callable[..., Any], arguments: Mapping[str, Any]) -> pl.DataFrame:
    """A function that cannot be pickled, or that changes the notebook's variables, runs here."""
    if not (pickled := _pickled(function)):
        return _frame_from(function, arguments)
    outcome: _Outcome = isolation.call_for_request(_call_pickled, pickled, arguments)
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


def _call_pickled(pickled: bytes, arguments: Mapping[str, Any]) -> _Outcome:
    function, imported = pickle.loads(pickled)
    known = sys.modules.copy()
    before = _pickled(function, imported)
    sys.modules.update(imported)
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
    for name in _own_modules() | imported:  # They may be edited before the next call.
        del sys.modules[name]
    sys.modules.update(known)
    changed = isinstance(result, pl.DataFrame) and _pickled(function, imported) != before
    return _Outcome(result, printed.getvalue(), warned.getvalue(), changed)


def _pickled(function: Callable[..., Any], imported: Modules | None = None) -> bytes | None:
    """The function, and the user's modules that its `import` statements ask for.

    The user's modules are pickled by value, since importing them again would lose their state.
    """
    own, packages = _own_modules(), set[str]()

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, types.CodeType):
                packages.update(name.partition(".")[0] for name in _imports(value, own))
            return super().reducer_override(value)

    with _registering, contextlib.ExitStack() as afterwards:
        for name in own.keys() - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(own[name])
            afterwards.callback(cloudpickle.unregister_pickle_by_value, own[name])
        imported = dict(imported or {})
        while True:  # The modules that it imports may import more.
            try:
                Pickler(pickled := io.BytesIO()).dump((function, imported))
            except Exception:  # Pickling fails in any way that the function's variables choose.
                return None
            needed = {name: own[name] for name in own if name.partition(".")[0] in packages}
            if needed.keys() <= imported.keys():
                return pickled.getvalue()
            imported |= needed


def _imports(code: types.CodeType, own: Modules) -> Iterator[str]:
    """The modules that the code imports. For a relative import, the code's own module."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, step in zip(steps, steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and level.argval:
            yield from (name for name in own if own[name].__file__ == code.co_filename)
        elif step.opname == "IMPORT_NAME":
            yield step.argval


def _own_modules() -> Modules:
    """The loaded modules that the user wrote, rather than installed."""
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
