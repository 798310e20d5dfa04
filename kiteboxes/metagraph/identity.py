"""Canonical JSON for the arguments of operations, and the ids hashed from it."""

import dataclasses
import functools
import hashlib
import inspect
import json
import marshal
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cloudpickle
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph.entities import Entity


def digest(value: object) -> str:
    """A 128-bit hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()[:32]


def canonical(value: object, found: list[Entity]) -> object:
    """`value` as JSON that differs whenever its meaning does. Entities in it go to `found`."""
    match value:
        case None | str() | bool() | int() | float():
            return value
        case Entity():
            found.append(value)
            return {"entity": value.id}
        case list() | tuple():
            return [canonical(item, found) for item in value]
        case Mapping():  # Pairs, because the order of columns is part of a recipe.
            return {"pairs": [canonical(pair, found) for pair in value.items()]}
        case bytes():
            return {"bytes": hashlib.sha256(value).hexdigest()}
        case pl.Expr():
            return {"expression": canonical(value.meta.serialize(), found)}
        case pl.DataFrame():
            return {"frame": canonical(value.serialize(), found)}
        case pl.DataType():
            return {"type": repr(value)}
        case type() if issubclass(value, pl.DataType):
            return canonical(value(), found)
    if dataclasses.is_dataclass(value):
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        return {type(value).__name__: canonical(fields, found)}
    if inspect.isfunction(value):
        return {"function": function_identity(value)}
    raise TypeError(f"{value!r} has no stable identity, so it cannot be an operation's argument.")


def function_identity(function: Callable[..., Any]) -> str:
    """Changes when the user edits the function or, in a notebook, anything that it refers to."""
    if function.__module__.startswith("kiteboxes.") and "<" not in function.__qualname__:
        return f"{function.__module__}.{function.__qualname__}"  # The disk cache knows our version.
    try:
        # A notebook's function is pickled whole, with its globals, and any other only by name.
        content = cloudpickle.dumps(function)
    except Exception as error:
        raise KiteboxesError(
            f"{function.__name__} uses a variable that cannot be sent to a worker: {error}"
        ) from None
    code = marshal.dumps(function.__code__, 2)
    return hashlib.sha256(content + code + _module_source(function.__module__)).hexdigest()


@functools.cache
def _module_source(name: str) -> bytes:
    """As it was when first needed, since a later edit does not change what has been imported."""
    file = None if name == "__main__" else getattr(sys.modules.get(name), "__file__", None)
    return Path(file).read_bytes() if file else b""
