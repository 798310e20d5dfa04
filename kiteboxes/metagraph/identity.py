"""Canonical JSON for the arguments of operations, and the ids hashed from it."""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import json
import marshal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

import cloudpickle
import polars as pl

from kiteboxes.errors import KiteboxesError

_in_users_box = ContextVar("in_users_box", default=False)


def digest(value: object) -> str:
    """A 128-bit hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()[:32]


class Identified:
    """The base class of entities. In a recipe, the `id` stands for the whole object."""

    id: str


@dataclasses.dataclass
class Found:
    """The entities that `canonical` met in a value, and whether it met a user's function."""

    entities: list[Any] = dataclasses.field(default_factory=list)
    users_code: bool = False


@contextlib.contextmanager
def in_users_box() -> Iterator[None]:
    """While a user's box plans, Polars expressions count as user code, since they can call some."""
    outer = _in_users_box.set(True)
    try:
        yield
    finally:
        _in_users_box.reset(outer)


def is_ours(function: Callable[..., Any]) -> bool:
    inner = function.func if isinstance(function, functools.partial) else function
    return inner.__module__.startswith("kiteboxes.")


def canonical(value: object, found: Found) -> object:
    """Converts `value` to JSON. Values with different meanings give different JSON."""
    match value:
        case None | str() | bool() | int() | float():
            return value
        case Identified():
            found.entities.append(value)
            return {"entity": value.id}
        case list() | tuple():
            return [canonical(item, found) for item in value]
        case Mapping():  # Pairs, because the order of columns is part of a recipe.
            return {"pairs": [canonical(pair, found) for pair in value.items()]}
        case bytes():
            return {"bytes": hashlib.sha256(value).hexdigest()}
        case pl.Expr():
            found.users_code |= _in_users_box.get()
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
        found.users_code |= not is_ours(value)
        return {"function": function_identity(value)}
    raise TypeError(f"{value!r} has no stable identity, so it cannot be an operation's argument.")


def function_identity(function: Callable[..., Any]) -> str:
    """A text that changes when the user edits the function or a notebook variable that it uses.

    It also changes when any module is reloaded, since the function may call into that one.
    """
    if is_ours(function) and "<" not in function.__qualname__:
        return f"{function.__module__}.{function.__qualname__}"  # The disk cache knows our version.
    try:
        # A notebook's function is pickled whole, with its globals, and any other only by name.
        content = cloudpickle.dumps(function)
    except Exception as error:
        raise KiteboxesError(
            f"{function.__name__} uses a variable that cannot be sent to a worker: {error}"
        ) from None
    code = marshal.dumps(function.__code__, 2)
    return f"{hashlib.sha256(content + code).hexdigest()} {_reloads().count}"


class _ReloadCounter:
    """Counts reloads of modules. Python passes a `target` to import finders only for a reload."""

    count = 0

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        self.count += target is not None


@functools.cache
def _reloads() -> _ReloadCounter:
    sys.meta_path.insert(0, counter := _ReloadCounter())
    return counter
