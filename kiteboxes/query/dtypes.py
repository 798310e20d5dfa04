"""Questions about dtypes, and the words for them in messages."""

from collections.abc import Sequence
from decimal import Decimal

import polars as pl

from kiteboxes.kernels.columns.dtypes import is_text

TIMESTAMP = pl.Datetime("us")
INTERVAL = pl.Duration("us")
MICROSECONDS = {"day": 86_400_000_000, "hour": 3_600_000_000, "minute": 60_000_000, "second": 10**6}
"""The length of each unit that an interval can count, from the longest to the shortest."""

_DIGITS: dict[object, int] = {pl.Int8: 3, pl.Int16: 5, pl.Int32: 10, pl.Int128: 38, pl.UInt128: 38}
_NOUNS = {
    pl.Boolean: "a boolean",
    pl.Date: "a date",
    pl.Datetime: "a timestamp",
    pl.Duration: "an interval",
    pl.Time: "a time of day",
    pl.Struct: "a struct",
    pl.Binary: "binary data",
    pl.Null: "null",
}


def noun(dtype: pl.DataType) -> str:
    """The type as messages name it: "a date"."""
    if is_array(dtype):
        return f"an array (each element is {noun(element_type(dtype))})"
    if zone := zone_of(dtype):
        return f"a timestamp in {zone}"
    if dtype.is_numeric():
        return "a number"
    return "text" if is_text(dtype) else _NOUNS.get(dtype.base_type(), str(dtype))


def is_moment(dtype: pl.DataType) -> bool:
    """Whether it is a date or a timestamp."""
    return dtype in (pl.Date, pl.Datetime)


def zone_of(dtype: pl.DataType) -> str | None:
    return dtype.time_zone if isinstance(dtype, pl.Datetime) else None


def is_array(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List | pl.Array)


def element_type(dtype: pl.DataType) -> pl.DataType:
    assert isinstance(dtype, pl.List | pl.Array)
    return dtype.inner if isinstance(dtype.inner, pl.DataType) else dtype.inner()


def digits(dtype: pl.DataType) -> tuple[int, int]:
    """How many digits an integer or a decimal type has before the point, and after it."""
    if isinstance(dtype, pl.Decimal):
        return dtype.precision - dtype.scale, dtype.scale
    return _DIGITS.get(dtype.base_type(), 20), 0


def has_decimals(dtype: pl.DataType) -> bool:
    return has_decimals(element_type(dtype)) if is_array(dtype) else dtype.is_decimal()


def decimal_type(numbers: Sequence[Decimal]) -> pl.Decimal:
    """The narrowest type that holds these numbers as they are written."""
    scale = max(-int(number.as_tuple().exponent) for number in numbers)
    whole = max(max(number.adjusted() + 1, 0) for number in numbers)
    return pl.Decimal(max(whole + scale, 1), scale)


def with_leaves(dtype: pl.DataType, leaf: pl.DataType) -> pl.DataType:
    """The same nesting of arrays around another type."""
    return pl.List(with_leaves(element_type(dtype), leaf)) if is_array(dtype) else leaf
