"""The attributes of GraphML and GEXF: text, in the types that the file declares for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graphs import values
from kiteboxes.io.graphs.data import Columns
from kiteboxes.names import unused_name

CELLS = {"name": pl.String, "row": pl.Int64, "text": pl.String}
BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
DIGITS_OF_A_FLOAT = 15

_TYPES: dict[str, Any] = {
    **dict.fromkeys(["int", "integer", "long", "short", "byte", "biginteger"], pl.Int64),
    **dict.fromkeys(["float", "double", "bigdecimal"], pl.Float64),
    "boolean": pl.Boolean,
}
_CANDIDATES: dict[frozenset[Any], list[Any]] = {
    frozenset([pl.Boolean]): [pl.Boolean],
    frozenset([pl.Int64]): [pl.Int64, pl.Int128, pl.Float64],
    frozenset([pl.Int64, pl.Float64]): [pl.Float64],
    frozenset([pl.Float64]): [pl.Float64],
}
"""For each set of types that one name may be declared with, the dtypes to try in turn."""


@dataclass(frozen=True)
class Declared:
    name: str
    type: str
    default: str | None = None
    binding: bool = True
    """Whether a value of another type is an error. If not, it makes the attribute text."""


def columns(
    cells: pl.DataFrame, size: int, declarations: Sequence[Declared], notes: list[str]
) -> Columns:
    """A column for each name in `cells`. The cells of a name must be in the order of the rows."""
    groups = {name: group for (name,), group in cells.partition_by("name", as_dict=True).items()}
    declared: dict[str, list[Declared]] = {name: [] for name in groups}
    for each in declarations:
        declared.setdefault(each.name, []).append(each)
    values.require_cells(len(declared), size)
    found: Columns = {}
    for name, own in declared.items():
        first, *further = _nth_values(groups.get(name, cells.clear()), size)
        if (default := next((d.default for d in own if d.default is not None), None)) is not None:
            first = first.fill_null(default)
        found[name] = _typed(name, first, own, notes)
        for text in further:
            if not (text == first).all():
                renamed = unused_name(name, {*found, *declared})
                found[renamed] = _typed(renamed, text, own, notes)
                notes.append(f"The name {name!r} is taken, so one attribute is {renamed!r}.")
    return found


def _nth_values(cells: pl.DataFrame, size: int) -> list[pl.Series]:
    """Each row's first value, then its second, and so on. Two attributes may share a name."""
    split = [cells]
    if (cells["row"].diff() == 0).any():
        ranked = cells.with_columns(rank=pl.int_range(pl.len()).over("row"))
        values.require_cells(ranked["rank"].n_unique(), size)
        split = ranked.partition_by("rank")
    return [values.placed(layer["text"], layer["row"], size) for layer in split]


def _typed(name: str, text: pl.Series, own: Sequence[Declared], notes: list[str]) -> pl.Series:
    """NetworkX declares a name once for each type in GraphML, and by its first value in GEXF."""
    dtypes = {_TYPES.get(each.type.lower(), pl.String) for each in own} or {pl.String}
    if dtypes == {pl.String}:
        return text
    trimmed = text.str.strip_chars().replace("", None)
    candidates = _CANDIDATES.get(frozenset(dtypes), [])
    for dtype in candidates:
        column = _cast(trimmed, dtype)
        if column.count() == trimmed.count():
            if dtype == pl.Float64 and _rounds(trimmed, column, own):
                break
            return column
        if dtype == candidates[-1] and all(each.binding for each in own):
            unread = trimmed.filter(column.is_null() & trimmed.is_not_null())[0]
            raise KiteboxesError(
                f"The attribute {name!r} is declared as {own[0].type}, but holds {unread!r}."
            )
    notes.append(values.mixed_note(name))
    return text


def parsed(name: str, text: pl.Series, type: str) -> pl.Series:
    """Reads an attribute whose type is fixed by the format."""
    return _typed(name, text, [Declared(name, type)], [])


def _cast(text: pl.Series, dtype: Any) -> pl.Series:
    """Null for what is not of that type."""
    if dtype == pl.Boolean:
        return text.str.to_lowercase().replace_strict(BOOLEANS, default=None, return_dtype=dtype)
    return text.cast(dtype, strict=False)


def _rounds(text: pl.Series, floats: pl.Series, own: Sequence[Declared]) -> bool:
    """Whether a number that was declared as an exact one has more digits than its float."""
    types = {each.type.lower() for each in own}
    if "bigdecimal" in types:
        digits = text.str.replace_all(r"[eE].*|\D", "").str.strip_chars("0")
        return bool((digits.str.len_bytes() > DIGITS_OF_A_FLOAT).any())
    return not types <= {"float", "double"} and values.rounds_integers(text, floats)


def type_name(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "long" if dtype.is_integer() else "double"
    return "boolean" if dtype == pl.Boolean else "string"
