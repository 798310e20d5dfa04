"""Calling a user's function on whole tables, on one worker."""

from collections.abc import Callable, Mapping
from typing import Any

from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.user_code import functions
from kiteboxes.metagraph import Table
from kiteboxes.operations.imports.base import Parsed
from kiteboxes.operations.tasks import Tasks


def call_on_frames(
    tasks: Tasks, function: Callable[..., Any], arguments: Mapping[str, Any], files: object
) -> Parsed:
    """`files` is not read. It is an argument so that a changed file gives a new result."""
    given = {
        name: tasks.add(parts.concat, tasks.frames(value)) if isinstance(value, Table) else value
        for name, value in arguments.items()
    }
    return Parsed([tasks.add(functions.call, function, given)])
