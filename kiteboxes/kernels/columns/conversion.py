"""Turning columns into text, numbers and hashes without losing anything unnoticed."""

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.dtypes import cast_exactly

EXACT_IN_FLOAT = 2**53
_VALUE = pl.col("value")


def to_text(column: pl.Series) -> pl.Series:
    """Floats in full, without exponent or trailing zeros; vectors and structs as JSON."""
    if column.dtype.is_float():
        return _float_text(column)
    if column.dtype.is_nested():
        json = pl.struct(_VALUE).struct.json_encode()
        bare = json.str.strip_prefix('{"value":').str.strip_suffix("}")
        return _select(column, pl.when(_VALUE.is_not_null()).then(bare))
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Time:  # A cast would drop the fraction of a second.
        return column.dt.to_string("%H:%M:%S%.f")
    return column.dt.to_string("iso") if column.dtype == pl.Duration else column.cast(pl.String)


def _float_text(column: pl.Series) -> pl.Series:
    text = _select(column, _VALUE.cast(pl.String).str.strip_suffix(".0"))
    size = _VALUE.abs()
    far_from_one = size.is_finite() & (size != 0) & ~size.is_between(1e-4, 1e12)
    rows = _select(column, far_from_one).arg_true()
    return text.scatter(rows, _without_exponent(text.gather(rows))) if len(rows) else text


def _without_exponent(text: pl.Series) -> pl.Series:
    sign = _VALUE.str.extract("^(-?)")
    digits = _VALUE.str.extract("([0-9.]+)").str.replace(".", "", literal=True)
    power = _VALUE.str.extract("e(.+)").cast(pl.Int64)
    small = "0." + digits.str.pad_start(digits.str.len_bytes() + power.abs() - 1, "0")
    large = digits.str.pad_end(power.abs() + 1, "0")
    spelled = sign + pl.when(power < 0).then(small).otherwise(large)
    return _select(text, pl.when(power.is_null()).then(_VALUE).otherwise(spelled))


def to_number(column: pl.Series, dtype: pl.DataType, name: str) -> pl.Series:
    """The values as `dtype`. Blank text is null, and any other that does not fit is an error."""
    if column.dtype.is_numeric():
        return cast_exactly(column, dtype, name)
    text = column.cast(pl.String)
    numbers = _select(text, _VALUE.cast(dtype, strict=False))
    if numbers.null_count() > text.null_count():
        text = text.str.strip_chars()
        if dtype.is_integer():
            text = text.str.replace(r"(\d)\.0*$", "${1}")
        numbers = _select(text, _VALUE.cast(dtype, strict=False))
        problem = "are not 64-bit integers" if dtype.is_integer() else "are not numbers"
        _refuse(text.filter(numbers.is_null() & (text != "")), name, problem)
    if dtype.is_float() and (large := _select(numbers, _VALUE.abs() >= EXACT_IN_FLOAT)).any():
        written = text.filter(large).cast(pl.Int128, strict=False)
        rounded = written != numbers.filter(large).cast(pl.Int128, strict=False)
        _refuse(written.filter(rounded), name, "a float would round. Set 'type' to 'integer'")
    return numbers


def sha256(column: pl.Series, salt: str) -> pl.Series:
    """The upper-case hexadecimal digest of each value's text followed by the salt."""
    import polars_hash

    salted = polars_hash.concat_str(_VALUE, pl.lit(salt))
    return _select(to_text(column), salted.chash.sha2_256().str.to_uppercase())


def _select(column: pl.Series, expression: pl.Expr) -> pl.Series:
    """Lazily, which uses all cores."""
    return column.to_frame("value").lazy().select(expression).collect().to_series()


def _refuse(values: pl.Series, name: str, problem: str) -> None:
    if len(values):
        raise KiteboxesError(f"{name!r} has values such as {values[0]!r:.80} that {problem}.")
