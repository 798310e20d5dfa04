"""What a column of a database can hold, and fitting a table's columns to that.

Databases round and cut what they are given without an error, so it is checked before it is sent.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.io.tables.conversions import convert, decimal_text, require_fit
from kiteboxes.io.tables.simple_types import as_text

MUST_NOT_EXIST = "The table must not exist"
DROP = "Drop the table if it already exists"
INSERT = "Insert into an existing table"

NUMERIC = pl.Decimal(38, 0)
"""Stands for decimals of any size, which are sent as text."""


@dataclass(frozen=True)
class ColumnType:
    declared: str
    """The type as the database spells it."""
    dtype: pl.DataType | None
    """None for types such as uuid, whose values the database parses from text."""
    places: int | None = None
    """The digits after the point, of a number or of a second."""
    length: int | None = None
    choices: Collection[object] | None = None
    lacks: Collection[float] = ()
    """Which of NaN and the infinities it cannot hold."""

    def fit(self, column: pl.Series) -> pl.Series:
        target = f"the type {self.declared}"
        if self.dtype is None:
            if column.dtype.is_numeric() or column.dtype == pl.Boolean:
                # An interval would take 5 as seconds.
                require_fit(column, pl.Series([False]), target)
            return as_text(column)
        if self.dtype is NUMERIC:
            return self._digits(column, target).alias(column.name)
        values = convert(column, self.dtype, target).alias("value")
        if self.places is not None and self.dtype.is_float():
            self._digits(values.alias(column.name), target)
        elif self.places is not None:
            require_fit(column, values.dt.nanosecond() % 10 ** (9 - self.places) == 0, target)
        if self.length is not None:
            require_fit(column, values.str.len_chars() <= self.length, target)
        if self.choices is not None:
            require_fit(column, values.is_in(self.choices), target)
        if self.lacks:
            require_fit(column, ~values.cast(pl.Float64).is_in(self.lacks), target)
        return values.alias(column.name)

    def _digits(self, column: pl.Series, target: str) -> pl.Series:
        scale = column.dtype.scale if isinstance(column.dtype, pl.Decimal) else None
        if scale is not None and (self.places is None or scale <= self.places):
            return column.cast(pl.String)
        text = decimal_text(column)
        excess = "^$"
        if self.places is not None and self.places >= 0:
            excess = rf"\.[0-9]{{{self.places + 1}}}"
        elif self.places is not None:  # PostgreSQL can round to tens or hundreds.
            excess = rf"\.|[1-9][0-9]{{0,{-self.places - 1}}}$"
        require_fit(column, ~text.str.contains(excess), target)
        return text


def matched(names: Collection[str], existing: Collection[str]) -> list[str]:
    """The database's column for each name. Case counts only where it tells two columns apart."""
    found = []
    for name in names:
        alike = [name] if name in existing else [c for c in existing if c.lower() == name.lower()]
        if len(alike) != 1:
            raise no_such("column", name, existing)
        if alike[0] in found:
            raise KiteboxesError(f"Two columns would both go into {alike[0]!r}. Rename one.")
        found += alike
    return found


def fitted(frame: pl.DataFrame, types: Mapping[str, ColumnType]) -> pl.DataFrame:
    """`types` has the database's name and type for each column of the frame, in order."""
    pairs = zip(frame, types.items(), strict=True)
    return pl.DataFrame([type.fit(column).alias(name) for column, (name, type) in pairs])


def require_mode(table: str, mode: str, exists: bool) -> None:
    if exists and mode == MUST_NOT_EXIST:
        raise KiteboxesError(
            f"The table {table!r} already exists. To replace it, set `mode` to {DROP!r}."
        )
    if not exists and mode == INSERT:
        raise KiteboxesError(
            f"There is no table {table!r}. To create it, set `mode` to {MUST_NOT_EXIST!r}."
        )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quoted_table(name: str) -> str:
    """Quotes a table's name, which may begin with its schema."""
    return ".".join(map(quoted, name.rsplit(".", 1)))
