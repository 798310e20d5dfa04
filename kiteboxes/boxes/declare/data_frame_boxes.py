"""Boxes whose function works on Polars DataFrames, rather than planning with states."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import polars as pl

from kiteboxes.boxes.declare.context import Context
from kiteboxes.boxes.declare.pickers import FilePath
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import SourceFile, is_url, match_files
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.user_frames import call_on_frames
from kiteboxes.state import Table


def planning_version(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a function on DataFrames in one that takes and returns tables. Others are unchanged.

    The columns of a DataFrame are known only once the function has run, so it runs during planning,
    as an import does.
    """
    if function.__annotations__.get("return") not in (pl.DataFrame, "pl.DataFrame", "DataFrame"):
        return function

    hints = get_type_hints(function, include_extras=True)
    if Context in hints.values():
        raise TypeError("A function on DataFrames runs in another process, and gets no Context.")
    paths = [name for name, hint in hints.items() if hint in (FilePath, FilePath | None)]

    @functools.wraps(function)
    def plan(_context: Context, **arguments: Any) -> Table:
        files = [_context.watch(functools.partial(_files, arguments[name])) for name in paths]
        call = Import(call_on_frames, function, arguments, files)
        return call.result(_context.fetch(call.summary))[0]

    plan.__annotations__ = {n: Table if h is pl.DataFrame else h for n, h in hints.items()}
    plan.__annotations__["_context"] = Context
    first = inspect.Parameter("_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.signature(function)
    plan.__signature__ = signature.replace(parameters=[first, *signature.parameters.values()])  # type: ignore[attr-defined]
    return plan


def _files(path: str | None) -> tuple[SourceFile, ...]:
    """The local files that the function may read, so that it runs again when they change."""
    with contextlib.suppress(KiteboxesError):
        if path and not is_url(path):
            return match_files(path)
    return ()
