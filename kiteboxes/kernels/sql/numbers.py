"""Arithmetic that fails instead of wrapping around, and that rounds as Spark does."""

import math
import operator
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.sql.calling import where

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
MOST_DIGITS = 38
_EXACT_DIGITS = 15
"""Any decimal of this many digits survives being made a double."""
_GUARD_DIGITS = 8
"""The extra decimals that a long product keeps until it is rounded."""
_TO_DOUBLE = "To get an approximate result, cast to double first."


def integer_arithmetic(a: pl.Series, b: pl.Series, symbol: str) -> pl.Series:
    operate, bits = OPERATORS[symbol], 64 if a.dtype == pl.Int64 else 128
    result: pl.Series = operate(a, b)
    if operate(_largest(a), _largest(b) * (-1 if symbol == "-" else 1)) < 2 ** (bits - 1):
        return result
    # Wrapping around moves a result by a multiple of 2^bits, far more than a double is off.
    estimate = operate(a.cast(pl.Float64), b.cast(pl.Float64))
    wrapped = (estimate - result.cast(pl.Float64)).abs() > 2.0 ** (bits - 1)
    for row in wrapped.arg_true().head(1):
        raise _overflow(f"{a[row]} {symbol} {b[row]}", bits)
    return result


def _largest(integers: pl.Series) -> int:
    low: Any = integers.min()
    high: Any = integers.max()
    return int(max(-(low or 0), high or 0))


def _overflow(what: object, bits: int = 64) -> KiteboxesError:
    return KiteboxesError(f"Integer overflow: {what} does not fit in {bits} bits. {_TO_DOUBLE}")


def fitted(numbers: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The numbers as Int64 or as a decimal type. NaN becomes null."""
    result = numbers.cast(dtype, strict=False)
    if result.null_count() > numbers.null_count():
        for number in numbers.filter(result.is_null()).drop_nulls().drop_nans().head(1):
            raise _overflow(number) if dtype.is_integer() else _decimal_overflow(dtype)
    return result


def unwrapped(sums: pl.Series, top_halves: pl.Series) -> pl.Series:
    """The 128-bit sums, or an error if adding the values' upper halves shows an overflow."""
    if (top_halves.abs() > 2**63 - 2**40).any():
        raise _overflow("a sum", 128)
    return sums


def _decimal_overflow(dtype: Any) -> KiteboxesError:
    name = f"decimal({dtype.precision}, {dtype.scale})"
    return KiteboxesError(f"Decimal overflow: a result does not fit in {name}. {_TO_DOUBLE}")


def decimal_arithmetic(a: pl.Series, b: pl.Series, symbol: str, dtype: pl.Decimal) -> pl.Series:
    scales = [_scale(a), _scale(b)]
    try:
        if symbol == "*":  # Polars rounds a product to the larger scale of its factors.
            scale = min(sum(scales), max(*scales, dtype.scale + _GUARD_DIGITS))
            a = a.cast(pl.Decimal(MOST_DIGITS, scale))
        result: pl.Series = OPERATORS[symbol](a, b)
        if _scale(result) > dtype.scale:
            result = result.round(dtype.scale, "half_away_from_zero")
        return result.cast(dtype)
    except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):
        raise _decimal_overflow(dtype) from None


def _scale(decimals: pl.Series) -> int:
    assert isinstance(decimals.dtype, pl.Decimal)
    return decimals.dtype.scale


def divide(a: pl.Series, b: pl.Series) -> pl.Series:
    """Null where `b` is zero.

    In an expression, Polars would multiply by the inverse of a constant, making 49 / 49 below 1.
    """
    quotients = a / b
    # A zero would have made their sum infinite or NaN, and adding is quicker than comparing.
    return quotients if math.isfinite(quotients.sum()) else where(b != 0, quotients)


def in_numpy(a: pl.Series, b: pl.Series, function: str) -> pl.Series:
    with np.errstate(all="ignore"):
        result = pl.Series(getattr(np, function)(a.to_numpy(), b.to_numpy()))
    if a.has_nulls() or b.has_nulls():
        return where(a.is_not_null() & b.is_not_null(), result)
    return result


def angle(y: pl.Series, x: pl.Series) -> pl.Series:
    """As in Spark's atan2, -0.0 counts as 0.0."""
    return in_numpy(where(y == 0, 0.0, y), where(x == 0, 0.0, x), "arctan2")


def round_exact(exact: pl.Series, digits: int, half_even: bool, to: pl.DataType) -> pl.Series:
    """Rounds integers or decimals, also to tens or hundreds, in whole numbers of the last digit."""
    scale = _scale(exact) if exact.dtype.is_decimal() else 0
    step = pl.Series([10 ** min(scale - digits, MOST_DIGITS)], dtype=pl.Int128)
    signed = exact.to_physical().cast(pl.Int128)
    steps, rest = signed.abs() // step, signed.abs() % step
    tie_goes_up = (steps.cast(pl.Int8, wrap_numerical=True) % 2) == 1 if half_even else True
    up = (rest > step - rest) | ((rest == step - rest) & tie_goes_up)
    rounded = (steps + up.cast(pl.Int128)) * signed.sign()
    if digits > 0:
        last_digit = pl.Series([Decimal(1).scaleb(-digits)])
        return fitted(rounded.cast(pl.Decimal(MOST_DIGITS, 0)) * last_digit, to)
    return fitted(rounded * pl.Series([10**-digits], dtype=pl.Int128), to)


def round_doubles(doubles: pl.Series, digits: int, half_even: bool) -> pl.Series:
    """Rounds each number as it is printed: 1.005 is a tie, though the double is a little less."""
    unit = 10.0 ** abs(digits)
    scaled, unscaled = (np.multiply, np.divide) if digits >= 0 else (np.divide, np.multiply)
    x = doubles.to_numpy()
    with np.errstate(all="ignore"):
        size = np.abs(x)
        below = np.floor(scaled(size, unit))
        tie = unscaled(below + 0.5, unit)
        up = (size > tie) | ((size == tie) & (below % 2 == 1)) if half_even else size >= tie
        # Adding zero turns -0.0 into 0.0.
        rounded = np.where(below < 2.0**52, np.copysign(unscaled(below + up, unit), x) + 0.0, x)
    result = pl.Series(rounded)
    return where(doubles.is_not_null(), result) if doubles.has_nulls() else result


def double_as_text(doubles: pl.Series) -> pl.Series:
    """As in Java, numbers below 0.001 and from ten million on have an exponent: 1.0E7."""
    text, size = doubles.cast(pl.String), doubles.abs()
    rows = ((size >= 1e7) | ((size < 1e-3) & (size != 0))).arg_true()
    if rows.is_empty():
        return text
    parts = text[rows].str.extract_groups(r"^(-?)(\d+)\.?(\d*)(?:e(.+))?$").struct.unnest()
    sign, whole, fraction, power = parts
    digits = (whole + fraction).str.strip_chars_start("0")
    exponent = power.cast(pl.Int64).fill_null(0) - fraction.str.len_bytes() + digits.str.len_bytes()
    rest = digits.str.slice(1).str.strip_chars_end("0").str.pad_end(1, "0")
    written = sign + digits.str.head(1) + "." + rest + "E" + (exponent - 1).cast(pl.String)
    return text.scatter(rows, written.fill_null(text[rows].str.replace("inf", "Infinity")))


def parse_double(text: pl.Series) -> pl.Series:
    doubles = text.cast(pl.Float64, strict=False)
    if doubles.null_count() == text.null_count():
        return doubles
    return text.str.replace(r"([\d.])[dDfF]$", "${1}").cast(pl.Float64, strict=False)


def double_as_decimal(doubles: pl.Series, dtype: pl.Decimal) -> pl.Series:
    """Rounds each number as it is printed. Printing is slow, so only long numbers are printed."""
    short = doubles.abs() < 10.0 ** (_EXACT_DIGITS - 1 - dtype.scale)
    rounded = round_doubles(where(short, doubles), dtype.scale, half_even=False)
    decimals = rounded.cast(dtype, strict=False)
    if short.all():
        return decimals
    return decimals.fill_null(parse_decimal(where(~short, doubles).cast(pl.String), dtype))


def parse_decimal(text: pl.Series, dtype: pl.Decimal) -> pl.Series:
    """Polars rounds a tie to even. A tiny digit is appended, so that it rounds away from zero."""
    if not text.str.contains(rf"[eE]|\.\d{{{dtype.scale}}}5").any():
        return text.cast(dtype, strict=False)
    nudge = "0" * 2 * MOST_DIGITS + "1"
    pointed = text.str.replace(r"^([+-]?\d+)([eE]|$)", "${1}.${2}")
    nudged = pointed.str.replace(r"(\d\.\d*|\.\d+)", "${1}" + nudge)
    return nudged.cast(dtype, strict=False)
