"""Casts as Spark does them, and the conversions that functions ask of their arguments."""

from dataclasses import replace

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.dtypes import is_text
from kiteboxes.kernels.sql import numbers, times
from kiteboxes.kernels.sql.calling import call
from kiteboxes.kernels.sql.functions import decoded
from kiteboxes.operations.key_spellings import text_of_ids
from kiteboxes.query.dtypes import (
    INTERVAL,
    MICROSECONDS,
    TIMESTAMP,
    digits,
    element_type,
    is_array,
    is_moment,
    noun,
    zone_of,
)
from kiteboxes.query.values import Value, combine

_TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0"], False),
}
INTERVAL_ADVICE = (
    "To count its days, divide it by `interval 1 day`, or use datediff. To compare it, write an "
    "interval, such as `interval 30 days`."
)
NUMBER_ADVICE = (
    "Read a number such as 20240131 with to_date(x, 'yyyyMMdd'), and seconds since 1970 with "
    "timestamp_seconds(x)."
)


def cast(value: Value, dtype: pl.DataType) -> Value:
    """A value that cannot be converted becomes null. Types that cannot be are an error."""
    if value.loose and dtype.is_float():
        value = value.stored()
    source = value.dtype
    if source == dtype:
        return replace(value, loose=False) if value.loose else value
    if value.spelling is not None and zone_of(dtype):
        return cast(Value.literal(value.spelling), dtype)
    if source == pl.Duration and dtype.is_numeric() and value.unit:
        return cast(_in_own_unit(value, whole=dtype.is_integer()), dtype)
    converted = replace(value.map(lambda x: _converted(x, source, dtype)), loose=False)
    if source == pl.String and dtype == TIMESTAMP and not value.inputs:
        return replace(converted, spelling=value.constant)
    is_column = value.inputs and not value.depth
    if dtype == pl.String and is_column and (ids := text_of_ids(value.on(value.rows))):
        return combine(pl.coalesce, [Value.of(ids), converted])
    return converted


def _in_own_unit(interval: Value, whole: bool) -> Value:
    unit = pl.lit(MICROSECONDS[interval.unit or "second"], pl.Int64)
    ticks = interval.map(lambda x: x.dt.total_microseconds())
    if whole:
        return ticks.map(lambda x: x.truncdiv(unit))
    return ticks.map(
        lambda x: call(numbers.divide, pl.Float64, x.cast(pl.Float64), unit.cast(pl.Float64))
    )


def _converted(x: pl.Expr, source: pl.DataType, dtype: pl.DataType) -> pl.Expr:
    if source in (dtype, pl.Null):
        return x.cast(dtype)
    if is_array(source) and is_array(dtype):
        old, new = element_type(source), element_type(dtype)
        if old in (new, pl.Null):
            return x.cast(dtype)
        return x.cast(pl.List(old)).list.eval(_converted(pl.element(), old, new))
    if dtype == pl.String and not source.is_nested() and source != pl.Duration:
        return _text(x, source)
    if is_text(source) and not dtype.is_nested() and dtype != pl.Duration:
        return _parsed(x.cast(pl.String).str.strip_chars(), dtype)
    if source.is_numeric() or source == pl.Boolean:
        if dtype.is_numeric() or dtype == pl.Boolean:
            return _number(x, source, dtype)
        if dtype == pl.Datetime and source != pl.Boolean:
            wide = x.cast(pl.Int128) if source.is_integer() else x.cast(pl.Float64)
            wide = x if source.is_decimal() else wide
            return call(times.from_microseconds, dtype, wide * 10**6, dtype=dtype)
    if source == pl.Datetime and dtype.is_numeric():
        microseconds = x.dt.epoch("us")
        if dtype.is_integer():
            return (microseconds // 10**6).cast(dtype)
        seconds = microseconds.cast(pl.Decimal(38, 6)) / 10**6
        return _number(seconds, pl.Decimal(38, 6), dtype)
    if is_moment(source) and is_moment(dtype):
        return _moment(x, source, dtype)
    if source.base_type() == dtype.base_type():
        return x.cast(dtype, strict=False)
    raise KiteboxesError(
        f"It cannot make {noun(dtype)} of {noun(source)}. {_advice(source, dtype)}".strip()
    )


def _advice(source: pl.DataType, dtype: pl.DataType) -> str:
    if source == pl.Duration:
        return INTERVAL_ADVICE
    if source.is_numeric() and is_moment(dtype):
        return NUMBER_ADVICE
    if is_moment(source) and dtype.is_numeric():
        return "For a number, use datediff, unix_timestamp or a part such as year."
    return "Use array_join." if is_array(source) and dtype == pl.String else ""


def _text(x: pl.Expr, source: pl.DataType) -> pl.Expr:
    if source.is_float():
        return call(numbers.double_as_text, pl.String, x)
    if source in (pl.Datetime, pl.Time):
        form = "%H:%M:%S%.9f" if source == pl.Time else "%Y-%m-%d %H:%M:%S%.9f"
        return x.dt.strftime(form).str.strip_chars_end("0").str.strip_suffix(".")
    return call(decoded, pl.String, x) if source == pl.Binary else x.cast(pl.String)


def _parsed(text: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_integer():
        whole = text.str.replace(r"^[+-]?\.[0-9]*$", "0").str.replace(r"\.[0-9]*$", "")
        return whole.cast(dtype, strict=False)
    if dtype == pl.Float64:
        return call(numbers.parse_double, dtype, text)
    if dtype.is_decimal():
        return call(numbers.parse_decimal, dtype, text, dtype=dtype)
    if dtype == pl.Boolean:
        return text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
    if dtype == pl.Date:
        return call(times.parse_date, dtype, text)
    if dtype == pl.Datetime:
        zone = zone_of(dtype)
        return call(times.parse_timestamp, pl.Datetime("us", zone), text, zone=zone).cast(dtype)
    if dtype == pl.Time:
        return pl.coalesce(text.str.to_time(f, strict=False) for f in ("%H:%M:%S%.f", "%H:%M"))
    return text.cast(dtype, strict=False)


def _number(x: pl.Expr, source: pl.DataType, dtype: pl.DataType) -> pl.Expr:
    if source.is_float() and dtype.is_decimal():
        return call(numbers.double_as_decimal, dtype, x.cast(pl.Float64), dtype=dtype)
    if source == pl.Boolean:
        x = x.cast(pl.Int64)
    elif source.is_decimal() and dtype.is_integer():
        x = x.truncate(0)
    elif source.is_decimal() and dtype.is_decimal() and digits(dtype)[1] < digits(source)[1]:
        x = x.round(digits(dtype)[1], "half_away_from_zero")
    return x.cast(dtype, strict=False)


def _moment(x: pl.Expr, source: pl.DataType, dtype: pl.DataType) -> pl.Expr:
    """Adding or removing a zone keeps the time on the clock. Changing it keeps the instant."""
    old, new = zone_of(source), zone_of(dtype)
    if dtype == pl.Date:
        return x.dt.date()
    if old:
        return (x.dt.convert_time_zone(new) if new else x.dt.replace_time_zone(None)).cast(dtype)
    if new:
        zoned = pl.Datetime("us", new)
        return call(times.localized, zoned, x.cast(TIMESTAMP), zone=new).cast(dtype)
    return x.cast(dtype, strict=False)


def read_as(value: Value, dtype: pl.DataType) -> Value:
    """Like `cast`, except that text written in the query itself has to convert."""
    converted = cast(value, dtype)
    if value.dtype == pl.String and not value.inputs:
        both = pl.select(text=value.expr, converted=converted.expr)
        for text in both["text"].filter(both["converted"].is_null()).drop_nulls():
            raise KiteboxesError(f"The text {text!r} is neither {noun(dtype)} nor a column's name.")
    return converted


def _not_taken(wanted: str, value: Value, dtype: pl.DataType) -> KiteboxesError:
    advice = _advice(value.dtype, dtype)
    return KiteboxesError(f"It takes {wanted}, not {noun(value.dtype)}. {advice}".strip())


def as_is(value: Value) -> Value:
    return value


def as_number(value: Value) -> Value:
    """Integers are widened to 64 bits, and text is read as a double."""
    dtype = value.dtype
    if is_text(dtype):
        return read_as(value, pl.Float64())
    if dtype in (pl.UInt64, pl.Int128, pl.UInt128):
        return cast(value, pl.Int128())
    if dtype.is_integer() or dtype in (pl.Boolean, pl.Null):
        return cast(value, pl.Int64())
    if not dtype.is_numeric():
        raise _not_taken("a number", value, pl.Int64())
    return value


def as_number_or_interval(value: Value) -> Value:
    return as_interval(value) if value.dtype == pl.Duration else as_number(value)


def as_interval(value: Value) -> Value:
    return cast(value, INTERVAL)


def as_double(value: Value) -> Value:
    return cast(as_number(value), pl.Float64())


def as_integer(value: Value) -> Value:
    return cast(as_number(value), pl.Int64())


def as_text(value: Value) -> Value:
    return cast(value, pl.String())


def as_condition(value: Value) -> Value:
    if value.dtype not in (pl.Boolean, pl.Null):
        raise KiteboxesError(
            f"A condition must be true or false, and this one is {noun(value.dtype)}."
        )
    return cast(value, pl.Boolean())


def as_date(value: Value) -> Value:
    return read_as(_as_moment(value), pl.Date())


def as_timestamp(value: Value) -> Value:
    """In microseconds. One that has a zone keeps it."""
    return read_as(_as_moment(value), pl.Datetime("us", zone_of(value.dtype)))


def _as_moment(value: Value) -> Value:
    if not (is_moment(value.dtype) or is_text(value.dtype) or value.dtype == pl.Null):
        raise _not_taken("a date or a timestamp", value, pl.Date())
    return value


def as_array(value: Value) -> Value:
    if value.dtype == pl.Null:
        return cast(value, pl.List(pl.Null))
    if not is_array(value.dtype):
        raise KiteboxesError(f"It takes an array, not {noun(value.dtype)}.")
    return replace(cast(value, pl.List(element_type(value.dtype))), loose=value.loose)
