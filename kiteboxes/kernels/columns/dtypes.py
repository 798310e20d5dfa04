"""The one rule for the type that values of several types share, and the exact cast to it."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError

_FINEST_FIRST = ["ns", "us", "ms"]
_MOST_DIGITS = 38


def is_text(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum)


def common_dtype(dtypes: Iterable[pl.DataType]) -> pl.DataType | None:
    """The type for values of all these types, or None if they are of different kinds.

    The kinds are numbers, text, moments without a zone (dates too), moments with one, durations,
    lists and records. A value may still not fit, as a large integer does not fit a float, so
    convert with `cast_exactly`.
    """
    types: list[Any] = list(dict.fromkeys(dtype for dtype in dtypes if dtype != pl.Null))
    if len(types) < 2:
        return next(iter(types), pl.Null())
    if all(dtype.is_numeric() for dtype in types):
        return _common_number(types)
    if all(map(is_text, types)):
        return pl.String()
    if all(dtype in (pl.Date, pl.Datetime) for dtype in types):
        return _common_moment(types)
    if all(dtype == pl.Duration for dtype in types):
        return pl.Duration(_finest_unit(types))
    if all(dtype in (pl.List, pl.Array) for dtype in types):
        inner = common_dtype(dtype.inner for dtype in types)
        return None if inner is None else pl.List(inner)
    if all(dtype == pl.Struct for dtype in types):
        return _common_record(types)
    return None


def require_common_dtype(dtypes: Iterable[pl.DataType], name: str) -> pl.DataType:
    """Like `common_dtype`, but different kinds are an error about the column `name`."""
    types = list(dict.fromkeys(dtype for dtype in dtypes if dtype != pl.Null))
    if (common := common_dtype(types)) is None:
        raise KiteboxesError(
            f"{name!r} cannot combine the types {' and '.join(map(str, types))}. "
            "Convert or rename one of them first."
        )
    return common


def cast_exactly(column: pl.Series, dtype: pl.DataType, name: str) -> pl.Series:
    """The column as `dtype`. A value that this would change is an error about the column `name`."""
    if column.dtype == dtype:
        return column
    values = column.alias("")  # Polars would take a name such as `*` for a pattern.
    if isinstance(dtype, pl.List) and values.dtype in (pl.List, pl.Array):
        cast_exactly(values.explode(), pl.Series(dtype=dtype.inner).dtype, name)
    elif isinstance(dtype, pl.Struct) and values.dtype == pl.Struct:
        for field in values.struct.unnest():
            cast_exactly(field, pl.Schema(dtype.to_schema())[field.name], name)
    elif values.dtype != pl.Null:
        converted = values.cast(dtype, strict=False)
        changed = values.filter(converted.cast(values.dtype, strict=False).ne_missing(values))
        if len(changed):
            raise KiteboxesError(
                f"{name!r} has values such as {changed[0]!s:.80} that cannot be held exactly as "
                f"{dtype}."
            )
        return converted.alias(column.name)
    return values.cast(dtype, strict=False).alias(column.name)


def _common_number(types: Sequence[Any]) -> pl.DataType:
    if any(dtype.is_float() for dtype in types):
        return pl.Float64()
    if scales := [dtype.scale for dtype in types if dtype.is_decimal()]:
        return pl.Decimal(_MOST_DIGITS, max(scales))
    beyond_int64 = any(dtype in (pl.UInt64, pl.Int128, pl.UInt128) for dtype in types)
    return pl.Int128() if beyond_int64 else pl.Int64()


def _common_moment(types: Sequence[Any]) -> pl.DataType | None:
    zones = {getattr(dtype, "time_zone", None) for dtype in types}
    if len(zones) > 1 and None in zones:
        return None
    unit = _finest_unit([dtype for dtype in types if dtype == pl.Datetime])
    return pl.Datetime(unit, zones.pop() if len(zones) == 1 else "UTC")


def _finest_unit(types: Sequence[Any]) -> Any:
    return min((dtype.time_unit for dtype in types), key=_FINEST_FIRST.index)


def _common_record(types: Sequence[pl.Struct]) -> pl.DataType | None:
    """Has every field of any of them, in order of appearance."""
    schemas = [pl.Schema(dtype.to_schema()) for dtype in types]
    fields = {}
    for name in dict.fromkeys(name for schema in schemas for name in schema):
        if (common := common_dtype(s[name] for s in schemas if name in s)) is None:
            return None
        fields[name] = common
    return pl.Struct(fields)
