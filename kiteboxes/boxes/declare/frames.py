"""Boxes whose function works on Polars DataFrames, rather than planning with states."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import polars as pl

from kiteboxes.boxes.declare.context import Context
from kiteboxes.operations.imports import Import
from kiteboxes.operations.user_frames import call_on_frames
from kiteboxes.state import Table


def planning_version(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function itself, unless it returns a DataFrame. Then one that takes and gives tables.

    Its columns are known only once it has run, so it runs while planning, like an import.
    """
    if function.__annotations__.get("return") not in (pl.DataFrame, "pl.DataFrame", "DataFrame"):
        return function

    @functools.wraps(function)
    def plan(_context: Context, **arguments: Any) -> Table:
        call = Import(call_on_frames, function, arguments)
        return call.result(_context.fetch(call.summary))[0]

    hints = get_type_hints(function, include_extras=True)
    plan.__annotations__ = {n: Table if h is pl.DataFrame else h for n, h in hints.items()}
    plan.__annotations__["_context"] = Context
    first = inspect.Parameter("_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    signature = inspect.signature(function)
    plan.__signature__ = signature.replace(parameters=[first, *signature.parameters.values()])  # type: ignore[attr-defined]
    return plan
