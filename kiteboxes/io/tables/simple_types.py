"""Turning columns into the types that formats other than Parquet and Arrow have."""

from collections.abc import Callable
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.schemas import instance, map_leaves
from kiteboxes.kernels.columns.conversion import to_text


def signed(dtype: pl.DataType) -> pl.DataType:
    """The type for formats that have only signed integers of 32 or 64 bits."""
    return pl.Int64() if dtype.is_integer() and dtype != pl.Int32 else dtype


def in_simple_types(
    frame: pl.DataFrame, timestamp: Callable[[Any], pl.DataType] | None = None
) -> pl.DataFrame:
    """For ORC, Avro and Delta. `timestamp` maps each type of timestamp to another."""

    def simple(dtype: pl.DataType) -> pl.DataType:
        if dtype == pl.Duration:
            raise KiteboxesError("This format has no durations. Turn them into numbers first.")
        if dtype == pl.Datetime and timestamp:
            return timestamp(dtype)
        return pl.String() if dtype == pl.Time else signed(dtype)

    def converted(column: pl.Series) -> pl.Series:
        dtype = map_leaves(column.dtype, simple)
        try:
            return as_text(column) if column.dtype == pl.Time else column.cast(dtype)
        except pl.exceptions.InvalidOperationError:
            raise KiteboxesError(
                f"Column {column.name!r} has values that do not fit {dtype}."
            ) from None

    return pl.DataFrame(list(map(converted, frame)))


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """For formats of plain cells: lists and records become JSON, and bytes hexadecimal."""
    return frame.with_columns(
        as_text(column)
        for column in frame
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)
    )


def as_text(column: pl.Series) -> pl.Series:
    values = column.alias("value")  # Polars would take a name such as `^a$` for a pattern.
    if values.dtype == pl.Time:
        return values.dt.to_string("%H:%M:%S%.f").alias(column.name)
    return to_text(hexadecimal(values)).alias(column.name)


def has_bytes(dtype: pl.DataType) -> bool:
    def without_bytes(leaf: pl.DataType) -> pl.DataType:
        return pl.String() if leaf == pl.Binary else leaf

    return map_leaves(dtype, without_bytes) != map_leaves(dtype, lambda leaf: leaf)


def hexadecimal(column: pl.Series) -> pl.Series:
    """Turns bytes into text, also in lists and records, where Polars' JSON writer would panic."""

    def encoded(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if not has_bytes(dtype):
            return value
        if isinstance(dtype, pl.List | pl.Array):
            inner = instance(dtype.inner)
            return value.cast(pl.List(inner)).list.eval(encoded(pl.element(), inner))
        if isinstance(dtype, pl.Struct):
            fields = (
                encoded(value.struct[i], instance(f.dtype)) for i, f in enumerate(dtype.fields)
            )
            return pl.when(value.is_not_null()).then(pl.struct(fields))
        return value.bin.encode("hex")

    frame = column.to_frame("value").select(encoded(pl.col("value"), column.dtype))
    return frame.to_series().alias(column.name)
