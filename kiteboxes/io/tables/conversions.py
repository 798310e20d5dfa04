"""Converting columns to the types of an existing table. A value that would change is refused.

A float stands for its shortest decimal spelling, so 0.1 fits a 32-bit float and a decimal with one
place, and 1/3 fits neither. Between timestamps with and without a zone, the zone is UTC.
"""

from collections.abc import Mapping

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables import schemas
from kiteboxes.io.tables.simple_types import as_text
from kiteboxes.kernels.columns.conversion import to_text
from kiteboxes.kernels.columns.dtypes import cast_exactly, common_dtype

_VALUE = pl.col("value")
_POSITIONAL = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)$"
_FLOAT_HOLDS = r"(?i)^[+-]?([0-9](\.[0-9]{1,14})?e[+-]?[0-9]{1,2}|nan|inf|infinity)$"
_ISO_IN_MICROSECONDS = r"^[0-9]{4}-[^.]*(\.[0-9]{1,6}0*([^0-9].*)?)?$"


def conformed(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """The frame with the existing table's order and types of columns."""
    if set(frame.columns) != set(schema):
        raise KiteboxesError(
            f"The destination has the columns {list(schema)}, and the table has {frame.columns}."
        )
    return pl.DataFrame([convert(frame[name], dtype, str(dtype)) for name, dtype in schema.items()])


def convert(column: pl.Series, dtype: pl.DataType, target: str) -> pl.Series:
    """The column as `dtype`, which messages call `target`."""
    if column.dtype == dtype:
        return column
    if column.null_count() == len(column):
        return pl.Series(dtype=dtype).clear(len(column)).alias(column.name)
    if dtype == pl.String:
        return as_text(column)
    values = column.alias("value")
    if dtype.is_numeric():
        converted = _as_number(values, dtype)
    elif dtype in (pl.Date, pl.Datetime):
        converted = _as_moment(values, dtype)
    elif dtype == pl.Time and values.dtype == pl.String:
        converted = values.str.to_time("%H:%M:%S%.f", strict=False)
    elif dtype == pl.Boolean and (values.dtype == pl.String or values.dtype.is_numeric()):
        truths = {"true": True, "false": False, "1": True, "0": False}
        converted = to_text(values).str.to_lowercase().replace_strict(truths, default=None)
    elif dtype == pl.Binary and values.dtype == pl.String:
        converted = values.cast(dtype)
    elif _is_same_kind(values.dtype, dtype):
        return cast_exactly(column, dtype, column.name)
    else:
        converted = _nothing(values)
    require_fit(column, converted.is_not_null(), target)
    return converted.alias(column.name)


def require_fit(column: pl.Series, fits: pl.Series, target: str) -> None:
    values = column.alias("value")
    misfits = values.is_not_null() & ~fits.fill_null(False)
    if misfits.any():
        value = as_text(values.filter(misfits).head(1))[0]
        raise KiteboxesError(
            f"Column {column.name!r} has values such as {value[:80]!r}, which {target} cannot "
            "hold exactly. Round, convert or filter them first."
        )


def decimal_text(column: pl.Series) -> pl.Series:
    """Each number in its one spelling, without exponent or spare zeros. Anything else is null."""
    values = column.alias("value")
    if values.dtype == pl.Boolean:
        values = values.cast(pl.Int8)
    if values.dtype.is_integer() or values.dtype.is_float():
        return to_text(values).replace("-0", "0")
    if values.dtype != pl.String and not values.dtype.is_decimal():
        return _nothing(values).cast(pl.String)
    text = values.cast(pl.String).str.strip_chars()
    floats = text.set(~text.str.contains(_FLOAT_HOLDS).fill_null(False), None)
    plain = (
        _VALUE.str.replace(r"^(?:\+|(-))?0*", "${1}0")
        .str.replace(r"^(-?)0([1-9])", "${1}${2}")
        .str.replace(r"(\.[0-9]*[1-9])0*$|\.0*$", "${1}")
        .replace("-0", "0")
    )
    scientific = decimal_text(floats.cast(pl.Float64, strict=False))
    spelled = pl.when(_VALUE.str.contains(_POSITIONAL)).then(plain).otherwise(scientific)
    return text.to_frame().select(value=spelled).to_series()


def _as_number(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Null where the value does not fit."""
    if all(t.is_integer() or t.is_float() for t in (values.dtype, dtype)):
        converted = values.cast(dtype, strict=False)
        same = converted.cast(values.dtype, strict=False).eq_missing(values)
        if values.dtype.is_float() and dtype.is_float() and not same.all():
            same |= converted.cast(pl.String).cast(values.dtype).eq_missing(values)
    else:
        text = decimal_text(values)
        converted = text.cast(dtype, strict=False)
        same = decimal_text(converted).eq_missing(text)
    return converted.set(~same, None)


def _as_moment(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Null where the value does not fit."""
    if values.dtype == pl.String:
        values = _parsed_moments(values, with_zone=dtype != pl.Date)
    if values.dtype not in (pl.Date, pl.Datetime):
        return _nothing(values)
    if getattr(values.dtype, "time_zone", None):
        if dtype == pl.Date:  # Which day it is depends on the zone.
            return _nothing(values)
        values = values.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    naive = pl.Datetime(dtype.time_unit) if isinstance(dtype, pl.Datetime) else dtype
    converted = values.cast(naive, strict=False)
    converted = converted.set(converted.cast(values.dtype, strict=False).ne_missing(values), None)
    if zone := getattr(dtype, "time_zone", None):
        return converted.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    return converted


def _parsed_moments(text: pl.Series, with_zone: bool) -> pl.Series:
    """Reads only ISO 8601, since 01/02/2024 can be either of two days."""
    iso = pl.when(_VALUE.str.contains(_ISO_IN_MICROSECONDS)).then(_VALUE.str.replace("T", " "))
    formats = ["%F", "%F %R", "%F %T%.f", *["%F %T%.f%#z"] * with_zone]
    parsed = (iso.str.to_datetime(format, time_unit="us", strict=False) for format in formats)
    moments = pl.coalesce(each.dt.replace_time_zone(None) for each in parsed)
    return text.to_frame().select(moments).to_series()


def _is_same_kind(source: pl.DataType, target: pl.DataType) -> bool:
    """Records are of the same kind if the target has each of the source's fields."""

    def shape(dtype: pl.DataType) -> pl.DataType:
        return schemas.map_leaves(dtype, lambda _: pl.Null())

    common = common_dtype([target, source])
    return common is not None and shape(common) == shape(target)


def _nothing(values: pl.Series) -> pl.Series:
    return pl.Series(values.name).clear(len(values))
