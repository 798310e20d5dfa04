"""Writing to PostgreSQL with binary COPY, in one transaction.

COPY takes its bytes for the column's type, whatever they were. So it writes straight into a table
only if each column was converted to exactly that type, and otherwise into a temporary table.
"""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.conversions import convert
from kiteboxes.io.tables.database_writers import columns
from kiteboxes.io.tables.database_writers.columns import ColumnType, quoted, quoted_table
from kiteboxes.io.tables.simple_types import as_text, flat, signed

LONGEST_NAME = 63
"""In bytes. The server cuts longer names, and might then drop another table."""
STAGE = "kiteboxes_stage"

_COPIED: dict[str, pl.DataType] = {
    "smallint": pl.Int16(),
    "integer": pl.Int32(),
    "bigint": pl.Int64(),
    "real": pl.Float32(),
    "double precision": pl.Float64(),
    "boolean": pl.Boolean(),
    "bytea": pl.Binary(),
    "date": pl.Date(),
    "timestamp without time zone": pl.Datetime("us"),
    "timestamp with time zone": pl.Datetime("us", "UTC"),
    "character varying": pl.String(),
    "bpchar": pl.String(),
    "text": pl.String(),
}
_LENGTHS = {"name": LONGEST_NAME, '"char"': 1}
_COLUMNS = """
    with recursive typed(name, type, modifier) as (
        select attname::text, atttypid, atttypmod from pg_attribute
        where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
        union all
        select name, typbasetype, typtypmod from typed join pg_type on oid = type and typtype = 'd'
    )
    select name, format_type(type, -1), format_type(type, modifier)
    from typed join pg_type on oid = type and typtype <> 'd'
"""
"""Each column's type without and with its size. A domain gives way to the type that it is of."""
_PLACE = """
    select nspname::text, relkind in ('r', 'p') and not relrowsecurity
    from pg_class join pg_namespace n on n.oid = relnamespace where pg_class.oid = to_regclass($1)
"""


def write(claim: Claim, url: str, table: str, mode: str, frames: Batches) -> None:
    from adbc_driver_postgresql import dbapi

    for name in [*table.rsplit(".", 1), *frames.schema]:
        if len(name.encode()) > LONGEST_NAME:
            raise KiteboxesError(f"The name {name!r} is longer than {LONGEST_NAME} bytes.")
    with contextlib.closing(dbapi.connect(url)) as connection, connection.cursor() as cursor:
        if mode != columns.INSERT:
            frames = frames.map(flat)
            table = _create(cursor, table, mode, frames.schema)
        _insert(cursor, table, frames)
        cursor.execute("set constraints all immediate")
        claim()
        connection.commit()


def _create(cursor: Any, table: str, mode: str, schema: pl.Schema) -> str:
    """Returns the name with its schema, so that a table further down the search path is safe."""
    if "." not in table:
        table = f"{_rows(cursor, 'select current_schema()::text')[0][0]}.{table}"
    _rows(cursor, "select pg_advisory_xact_lock(hashtext($1)) is null", table)
    if mode == columns.DROP:
        cursor.execute(f"drop table if exists {quoted_table(table)}")
    else:
        columns.require_mode(table, mode, bool(_rows(cursor, _PLACE, quoted_table(table))))
    typed = (f"{quoted(name)} {_declared(dtype)}" for name, dtype in schema.items())
    cursor.execute(f"create table {quoted_table(table)} ({', '.join(typed)})")
    return table


def _insert(cursor: Any, table: str, frames: Batches) -> None:
    place = _rows(cursor, _PLACE, quoted_table(table))
    columns.require_mode(table, columns.INSERT, bool(place))
    [(namespace, takes_copy)] = place
    if takes_copy:  # No other session may change the types between here and the COPY.
        cursor.execute(f"lock table {quoted_table(table)} in row exclusive mode")
    existing = {name: types for name, *types in _rows(cursor, _COLUMNS, quoted_table(table))}
    bases = {name: existing[name][0] for name in columns.matched(frames.schema, existing)}
    types = {name: _column_type(*existing[name]) for name in bases}
    with frames.map(lambda frame: _sendable(frame, types)).as_arrow() as reader:
        if takes_copy and all(base in _COPIED for base in bases.values()):
            cursor.adbc_ingest(table.rpartition(".")[2], reader, "append", db_schema_name=namespace)
            return
        cursor.adbc_ingest(STAGE, reader, "create", temporary=True)
    # A cast to a type with its size would cut what is too long, where inserting refuses it.
    casts = ", ".join(f"cast({quoted(name)} as {base})" for name, base in bases.items())
    cursor.execute(
        f"insert into {quoted_table(table)} ({', '.join(map(quoted, bases))}) "
        f"select {casts} from pg_temp.{STAGE}"
    )


def _sendable(frame: pl.DataFrame, types: Mapping[str, ColumnType]) -> pl.DataFrame:
    """Times and durations go as text, in forms that the server reads exactly."""
    pairs = zip(frame, types.values(), strict=True)
    frame = pl.DataFrame([_interval(c) if t.declared == "interval" else c for c, t in pairs])
    fitted = columns.fitted(frame, types)
    return pl.DataFrame([as_text(c) if c.dtype == pl.Time else c for c in fitted])


def _interval(column: pl.Series) -> pl.Series:
    if column.dtype != pl.Duration:
        return column
    exact = convert(column, pl.Duration("us"), "the type interval")
    return (exact.alias("").to_physical().cast(pl.String) + " microseconds").alias(column.name)


def _declared(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Decimal):
        return f"numeric({dtype.precision or 38}, {dtype.scale})"
    if isinstance(dtype, pl.Datetime):
        return "timestamptz" if dtype.time_zone else "timestamp"
    if dtype == pl.Time:
        return "time"
    return {each: name for name, each in _COPIED.items()}.get(signed(dtype), "text")


def _column_type(base: str, declared: str) -> ColumnType:
    sizes = [int(size) for size in re.findall(r"(?<=[(,])-?\d+", declared)]
    if base in ("numeric", "money"):
        places = 2 if base == "money" else sizes[1] if sizes else None
        return ColumnType(declared, columns.NUMERIC, places)
    if base == "time without time zone" or _COPIED.get(base) == pl.Datetime:
        return ColumnType(declared, _COPIED.get(base, pl.Time()), places=sizes[0] if sizes else 6)
    if base in ("json", "jsonb", *_LENGTHS):
        return ColumnType(declared, pl.String(), length=_LENGTHS.get(base))
    if base in _COPIED:
        return ColumnType(declared, _COPIED[base], length=sizes[0] if sizes else None)
    if declared != base and base.startswith(("numeric", "time", "interval")):
        raise KiteboxesError(
            f"The type {declared} could round or cut values, so it is not written."
        )
    return ColumnType(declared, None)


def _rows(cursor: Any, query: str, *parameters: str) -> list[Any]:
    cursor.execute(query, parameters or None)
    return list(cursor.fetchall())
