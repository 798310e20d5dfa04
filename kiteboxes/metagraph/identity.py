"""Canonical JSON for the arguments of operations, and the ids hashed from it."""

import dataclasses
import hashlib
import inspect
import json
from collections.abc import Mapping

import polars as pl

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
    if inspect.isfunction(value) and "<" not in value.__qualname__:
        # The result cache tells our own versions apart; other packages' code must be in the id.
        source = "" if value.__module__.startswith("kiteboxes.") else inspect.getsource(value)
        return {"function": [value.__module__, value.__qualname__, source]}
    raise TypeError(f"{value!r} has no stable identity, so it cannot be an operation's argument.")
