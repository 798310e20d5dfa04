"""Making attribute columns: from Python values of any kind, and from what graph files hold."""

import contextlib
import datetime as dt
import decimal
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.io.graphs.data import Columns
from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.columns.conversion import EXACT_IN_FLOAT
from kiteboxes.names import unused_name
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_CELL = 16
_INFERRED = {bool, float, bytes, dt.date, dt.datetime, dt.time, dt.timedelta, decimal.Decimal}


def by_name(records: Sequence[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """For each name in any record, its value in every record."""
    names = dict.fromkeys(itertools.chain.from_iterable(records))
    require_cells(len(names), len(records))
    found: dict[str, list[Any]] = {}
    for name in names:
        found[unused_name(str(name), found)] = [record.get(name) for record in records]
    return found


def typed(values: Mapping[str, Sequence[Any]], notes: list[str]) -> Columns:
    """A column for each name. Mappings are spread out: `{"a": {"b": 1}}` gives `a_b`."""
    columns: Columns = {}
    for name, items in values.items():
        kinds = _kinds(items)
        if kinds and all(issubclass(kind, Mapping) for kind in kinds):
            inner = by_name([item or {} for item in items])
            spread = typed({f"{name}_{key}": column for key, column in inner.items()}, notes)
            for key, column in spread.items():
                columns[unused_name(key, {*columns, *values})] = column
        elif (found := _of_one_type(items, kinds)) is not None:
            columns[name] = found
        else:
            columns[name] = as_text(items)
            notes.append(mixed_note(name))
    return columns


def placed(values: pl.Series, rows: pl.Series, size: int, as_lists: bool = False) -> pl.Series:
    """A column with each value at its row. The rows ascend, and only `as_lists` may they repeat."""
    if as_lists:
        frame = pl.DataFrame({"row": rows, "value": values})
        rows, values = frame.group_by("row", maintain_order=True).agg("value").get_columns()
    return values if len(values) == size else values.gather(parts.first_rows(rows, size))


def require_cells(attributes: int, rows: int) -> None:
    require_memory(attributes * rows * BYTES_PER_CELL, f"A table of {attributes:,} attributes")


def mixed_note(name: str) -> str:
    return f"No one type holds all values of {name!r}, so they are kept as text."


def rounds_integers(text: pl.Series, floats: pl.Series) -> bool:
    """Whether any of the numbers is written as an integer that is too large for its float."""
    large = text.filter(floats.abs() >= EXACT_IN_FLOAT)
    return bool(large.str.contains(r"^[+-]?[0-9]+$").any())


def unescaped(text: pl.Series) -> pl.Series:
    """The text with characters in place of references such as `&#34;` and `&amp;`."""
    references = text.filter(text.str.contains("&", literal=True)).str.extract_all(r"&#?\w+;")
    if not len(distinct := references.explode().drop_nulls().unique()):
        return text
    from networkx.readwrite.gml import unescape

    return text.str.replace_many({reference: unescape(reference) for reference in distinct})


def as_text(items: Iterable[Any]) -> pl.Series:
    return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)


def _kinds(items: Iterable[Any]) -> set[type]:
    return set(map(type, items)) - {type(None)}


def _of_one_type(items: Sequence[Any], kinds: set[type]) -> pl.Series | None:
    if any(issubclass(kind, np.generic | np.ndarray | tuple) for kind in kinds):
        items = list(map(_plain, items))
        kinds = _kinds(items)
    candidates: list[Any] = [None] if len(kinds) == 1 and kinds <= _INFERRED else []
    if kinds <= {str}:
        candidates = [pl.String]
    elif kinds == {int}:
        candidates = [pl.Int64, pl.Int128]
    elif kinds == {int, float} and all(abs(i) <= EXACT_IN_FLOAT for i in items if type(i) is int):
        candidates = [pl.Float64]
    elif kinds == {list}:
        return _lists(items)
    elif kinds == {dict} and None not in items and (fields := typed(by_name(items), [])):
        return pl.DataFrame(fields).to_struct()
    for dtype in candidates:
        with contextlib.suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            return pl.Series(items, dtype=dtype)
    return None


def _lists(items: Sequence[list[Any] | None]) -> pl.Series | None:
    """The type comes from all elements, where Polars would go by the first list."""
    flat = [element for item in items for element in item or ()]
    elements = _of_one_type(flat, _kinds(flat))
    if elements is None or elements.dtype == pl.Int128:  # Arrow has no such type.
        return None
    offsets = np.cumsum([0, *(len(item or ()) for item in items)])
    defined = pl.Series([item is not None for item in items])
    return parts.defined_where(defined, parts.as_lists(elements, offsets))


def _plain(item: Any) -> Any:
    if isinstance(item, np.datetime64):  # Nanoseconds would become a bare integer.
        item = item.astype("datetime64[us]")
    if isinstance(item, np.generic | np.ndarray):
        return item.tolist()
    return list(item) if isinstance(item, tuple) else item
