"""Parameter kinds. Each checks a value, describes its form field, and says how it is saved."""

from __future__ import annotations

import datetime
import json
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.boxes.declare.escaping import into_python, into_r, into_sql
from kiteboxes.errors import KiteboxesError, errors_about, list_choices, no_such
from kiteboxes.io.files import is_url

Json = Any
Options = Mapping[str, pl.DataType | None]
"""Valid names, with the type of the attribute that each stands for, if it does."""


PARAMETRIC = "$parametric"
"""The only key of the JSON object that stands for a `Parametric`."""


@dataclass(frozen=True)
class Parametric:
    """A value that refers to workspace parameters, such as `Parametric(">$min_age")`.

    Write `${name}` where the name runs into other text, and `$$` for a dollar sign. In SQL, Python,
    R and filters, what is put in stays a value and can never become code.
    """

    template: str


@dataclass(frozen=True)
class Inputs:
    """What a parameter's choices may depend on."""

    states: Mapping[str, Any]
    """The inputs by plug, as the box's function gets them."""
    key_dtype: pl.DataType | None = None
    """In a mapping: the type of the attribute that this value is for."""
    values: Mapping[str, Json] = field(default_factory=dict)
    """The box's other parameters, as written."""


class Kind:
    """The type of a parameter. It checks values, and decides what field the form shows."""

    def check(self, value: Json, inputs: Inputs) -> Any:
        """The value as the box's function gets it. Raises `KiteboxesError` if it is invalid."""
        raise NotImplementedError

    def form(self, inputs: Inputs) -> dict[str, Json]:
        """What the editor needs to draw the field."""
        raise NotImplementedError

    def missing(self, inputs: Inputs) -> str:
        """What to tell a user who left a required parameter empty."""
        return "It needs a value."

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        """Converts a Python argument for saving. What JSON cannot hold can be put in `objects`."""
        match value:
            case Parametric():
                return {PARAMETRIC: value.template}
            case float() if not math.isfinite(value):
                return str(value)
            case np.generic() | np.ndarray():
                return self.to_json(value.tolist(), objects)
            case None | str() | bool() | int() | float():
                return value
            case datetime.date() | datetime.time():
                return str(value)
            case os.PathLike():
                return os.fspath(value)
            case Mapping():
                return {str(key): self.to_json(item, objects) for key, item in value.items()}
            case list() | tuple() | range():
                return [self.to_json(item, objects) for item in value]
        raise KiteboxesError(f"A {type(value).__name__} cannot be used here.")

    def map_paths(self, value: Json, change: Callable[[str], str]) -> Json:
        """The value with `change` applied to the local file paths in it."""
        return value

    def embed(self, texts: Sequence[str], values: Sequence[Any]) -> Json:
        """Fills a template: each of `values` goes between two of `texts`."""
        if list(texts) == ["", ""]:
            return values[0]
        return "".join(f"{text}{value}" for text, value in zip(texts, [*values, ""], strict=True))


@dataclass(frozen=True)
class Text(Kind):
    """Any text. It may be empty unless `empty` is false."""

    empty: bool = True
    """Whether the empty text is a valid value."""

    def check(self, value: Json, inputs: Inputs) -> Any:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise KiteboxesError(f"It must be text, not {value!r}.")
        if value == "" and not self.empty:
            raise KiteboxesError("It cannot be empty.")
        return str(value)

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "text"}


@dataclass(frozen=True)
class Code(Text):
    """Code in some language. A box with Python or R code runs only if the user trusts it."""

    language: str = "sql"

    @property
    def program(self) -> str:
        """Such as "Python code", if the language can do anything that the user can, or else ""."""
        return {"python": "Python code", "r": "R code"}.get(self.language, "")

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "code", "language": self.language}

    def embed(self, texts: Sequence[str], values: Sequence[Any]) -> Json:
        if self.language == "json":
            return super().embed(texts, [json.dumps(value) for value in values])
        return {"python": into_python, "r": into_r}.get(self.language, into_sql)(texts, values)


@dataclass(frozen=True)
class File(Text):
    """A path, a glob or a URL. Paths are absolute in memory and relative in a saved workspace."""

    empty: bool = False

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "file"}

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        if isinstance(value, str) and re.search(r"://[^/@]*:[^/@]+@", value):
            raise KiteboxesError(
                "A password in a URL would be saved with the workspace. Give it to fsspec in the "
                "environment instead, such as in FSSPEC_FTP_PASSWORD."
            )
        return super().to_json(value, objects)

    def map_paths(self, value: Json, change: Callable[[str], str]) -> Json:
        return change(value) if value and isinstance(value, str) and not is_url(value) else value


@dataclass(frozen=True)
class Range(Kind):
    """A finite number. `low` and `high` are valid values themselves, and `above` is not."""

    low: float | None = None
    high: float | None = None
    above: float | None = None
    integer: bool = False

    def check(self, value: Json, inputs: Inputs) -> Any:
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if (
            not math.isfinite(number)
            or (self.integer and not number.is_integer())
            or (self.low is not None and number < self.low)
            or (self.high is not None and number > self.high)
            or (self.above is not None and number <= self.above)
        ):
            raise KiteboxesError(f"It must be {self}, not {value!r}.")
        if not self.integer:
            return number
        return value if isinstance(value, int) else int(number)

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "number", "integer": self.integer, "hint": str(self)}

    def __str__(self) -> str:
        bounds = {"at least": self.low, "above": self.above, "at most": self.high}
        limits = " and ".join(f"{word} {b}" for word, b in bounds.items() if b is not None)
        return ", ".join(filter(None, ["a whole number" if self.integer else "a number", limits]))


class Checkbox(Kind):
    def check(self, value: Json, inputs: Inputs) -> Any:
        word = str(value).lower()
        if word not in ("true", "yes", "false", "no"):
            raise KiteboxesError(f"It must be True or False, not {value!r}.")
        return word in ("true", "yes")

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "checkbox"}


@dataclass(frozen=True)
class Choice(Kind):
    """One of some names, which may depend on the inputs.

    Letter case is ignored, unless two of the names differ only in case.
    """

    noun: str
    options: Callable[[Inputs], Options]
    why_not: Callable[[str, Inputs], str | None] | None = None
    """Explains why a name that exists is not among the options."""

    @classmethod
    def of(cls, names: Sequence[str]) -> Choice:
        return cls("choice", lambda inputs: dict.fromkeys(names))

    def check(self, value: Json, inputs: Inputs) -> Any:
        options = self.options(inputs)
        if str(value) in options:
            return str(value)
        alike = [name for name in options if name.casefold() == str(value).casefold()]
        if not alike and self.why_not and (reason := self.why_not(str(value), inputs)):
            raise KiteboxesError(f"{reason} {list_choices(options)}")
        if len(alike) != 1:
            raise no_such(self.noun, value, options)
        return alike[0]

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "choice", "options": list(self.options(inputs))}

    def missing(self, inputs: Inputs) -> str:
        if options := self.options(inputs):
            return f"It needs a value. {list_choices(options)}"
        return f"The input has no {self.noun}, and this box needs one."


@dataclass(frozen=True)
class Many(Kind):
    """A list of values of one kind. It can also be given as text with commas between them."""

    item: Kind

    def check(self, value: Json, inputs: Inputs) -> Any:
        if isinstance(value, str):
            whole = isinstance(self.item, Choice) and value in self.item.options(inputs)
            value = [value] if whole else [s.strip() for s in value.split(",") if s.strip()]
        return [self.item.check(v, inputs) for v in (value if isinstance(value, list) else [value])]

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "list", "item": self.item.form(inputs)}

    def missing(self, inputs: Inputs) -> str:
        return self.item.missing(inputs)

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        if isinstance(value, list | tuple):
            return [self.item.to_json(item, objects) for item in value]
        return self.item.to_json(value, objects)

    def map_paths(self, value: Json, change: Callable[[str], str]) -> Json:
        if isinstance(value, list):
            return [self.item.map_paths(item, change) for item in value]
        return self.item.map_paths(value, change)


@dataclass(frozen=True)
class Pairs(Kind):
    """A mapping, usually from attributes to what to do with each."""

    key: Kind
    value: Kind

    def check(self, value: Json, inputs: Inputs) -> Any:
        if not isinstance(value, dict):
            raise KiteboxesError(f"It must be a mapping, like {{'name': ...}}, not {value!r}.")
        checked, keyed = {}, self._keyed(inputs)
        for written, item in value.items():
            key = self.key.check(written, inputs)
            with errors_about(f"For {key!r}"):
                checked[key] = self.value.check(item, keyed.get(key, inputs))
        return checked

    def form(self, inputs: Inputs) -> dict[str, Json]:
        if not isinstance(self.key, Choice):
            return {"kind": "mapping", "value": self.value.form(inputs)}
        values = {key: self.value.form(keyed) for key, keyed in self._keyed(inputs).items()}
        return {"kind": "mapping", "values": values}

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        if not isinstance(value, Mapping):
            return super().to_json(value, objects)
        return {str(key): self.value.to_json(item, objects) for key, item in value.items()}

    def _keyed(self, inputs: Inputs) -> dict[str, Inputs]:
        options = self.key.options(inputs) if isinstance(self.key, Choice) else {}
        return {key: replace(inputs, key_dtype=dtype) for key, dtype in options.items()}
