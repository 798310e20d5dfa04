"""Writing to SQLite, in one transaction."""

import contextlib
import math
import sqlite3
import time
from typing import Any

import polars as pl

from kiteboxes.io.destinations import Claim
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.conversions import decimal_text, require_fit
from kiteboxes.io.tables.database_writers import columns
from kiteboxes.io.tables.database_writers.columns import ColumnType, quoted, quoted_table
from kiteboxes.io.tables.simple_types import as_text, signed
from kiteboxes.runtime.stopping import raise_if_stopped

PREFIX = "sqlite:///"
WAIT_SECONDS = 60
"""How long to wait for other writers to finish."""
ROWS_BETWEEN_STOPS = 20_000

_TEXT_WORDS = "char", "clob", "text"
_NUMBER = r"^\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?\s*$"
_FLOAT_DIGITS = 15


def write(claim: Claim, url: str, table: str, mode: str, frames: Batches) -> None:
    with contextlib.closing(_connect(url)) as connection:
        cursor = connection.cursor()
        _begin(cursor)
        columns.require_mode(table, mode, bool(_declared_types(cursor, table)))
        schema = frames.schema
        if mode != columns.INSERT:
            typed = (f"{quoted(name)} {_affinity(dtype)}" for name, dtype in schema.items())
            cursor.execute(f"drop table if exists {quoted_table(table)}")
            cursor.execute(f"create table {quoted_table(table)} ({', '.join(typed)})")
        existing = _declared_types(cursor, table)
        names = columns.matched(schema, existing)
        declared = [existing[name] for name in names]
        slots = ", ".join("?" * len(names))
        insert = f"insert into {quoted_table(table)} ({', '.join(map(quoted, names))})"
        for frame in frames:
            cells = pl.DataFrame(list(map(_fit, frame, declared)))
            for piece in cells.iter_slices(ROWS_BETWEEN_STOPS):
                raise_if_stopped()
                cursor.executemany(f"{insert} values ({slots})", piece.iter_rows())
        claim()
        connection.commit()


def _connect(url: str) -> Any:
    if url.startswith(PREFIX):
        return sqlite3.connect(url.removeprefix(PREFIX))
    import sqlalchemy

    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).raw_connection()


def _begin(cursor: Any) -> None:
    """Without this, creating and dropping a table would commit at once."""
    cursor.execute("pragma busy_timeout = 200")
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            cursor.execute("begin immediate")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            raise_if_stopped()
    cursor.execute("pragma busy_timeout = 5000")


def _declared_types(cursor: Any, table: str) -> dict[str, str]:
    schema, _, name = table.rpartition(".")
    cursor.execute("select name, type from pragma_table_info(?, ?)", [name, schema or "main"])
    return dict(cursor.fetchall())


def _affinity(dtype: pl.DataType) -> str:
    if dtype.is_integer() or dtype == pl.Boolean:
        return "integer"
    return "real" if dtype.is_float() else "text"


def _fit(column: pl.Series, declared: str) -> pl.Series:
    dtype = _dtype(column, declared.lower())
    lacks = [math.nan] if dtype.is_float() else []  # It would be stored as null.
    type = ColumnType(f"{declared or 'any'} of SQLite", dtype, lacks=lacks)
    values = type.fit(column)
    if dtype == pl.String and not _keeps_text(declared.lower()):
        require_fit(column, _keeps_its_spelling(values), f"the type {type.declared}")
    is_native = values.dtype in (pl.Int32, pl.Int64, pl.Float64, pl.Boolean, pl.Binary)
    return values if is_native else as_text(values)


def _keeps_text(declared: str) -> bool:
    """Other types, even `string` and `uuid`, store text that looks like a number as that number."""
    return declared in ("", "any") or any(word in declared for word in (*_TEXT_WORDS, "blob"))


def _keeps_its_spelling(text: pl.Series) -> pl.Series:
    """Whether each text is no number, or reads the same once it is stored as one."""
    text = text.alias("value")
    is_exact = text.cast(pl.Int64, strict=False).is_not_null() | (
        text.str.len_bytes() <= _FLOAT_DIGITS
    )
    return ~text.str.contains(_NUMBER) | (is_exact & (decimal_text(text) == text))


def _dtype(column: pl.Series, declared: str) -> pl.DataType:
    """SQLite converts a value by the words in its column's declared type, and may round it."""

    def says(*words: str) -> bool:
        return any(word in declared for word in words)

    if says("int"):
        return pl.Int64()
    if says(*_TEXT_WORDS):
        return pl.String()
    if says("real", "floa", "doub"):
        return pl.Float64()
    if says("bool"):
        return pl.Boolean()
    if declared == "date":
        return pl.Date()
    if says("num", "dec") or (column.dtype.is_decimal() and declared not in ("", "blob", "any")):
        is_whole = decimal_text(column).cast(pl.Int64, strict=False).count() == column.count()
        return pl.Int64() if is_whole else pl.Float64()
    return pl.Float64() if column.dtype.is_float() else signed(column.dtype)
