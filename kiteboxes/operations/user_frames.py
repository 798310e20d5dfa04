"""Calling a user's function on whole tables, on one worker."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels import columns
from kiteboxes.metagraph import Table
from kiteboxes.operations.imports import Parsed
from kiteboxes.operations.tasks import Tasks


def call_on_frames(
    tasks: Tasks, function: Callable[..., Any], arguments: Mapping[str, Any]
) -> Parsed:
    given = {
        name: tasks.add(columns.concat, tasks.frames(value)) if isinstance(value, Table) else value
        for name, value in arguments.items()
    }
    return Parsed([tasks.add(_call, function, given)])


def _call(function: Callable[..., Any], arguments: Mapping[str, Any]) -> pl.DataFrame:
    frame = function(**arguments)
    if not isinstance(frame, pl.DataFrame):
        raise KiteboxesError(
            f"Its function must return a Polars DataFrame, not a {type(frame).__name__}."
        )
    return frame
