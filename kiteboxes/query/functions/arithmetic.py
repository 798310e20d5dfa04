"""The arithmetic operators. Integers and decimals are exact, and overflow is an error."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.sql import numbers
from kiteboxes.kernels.sql.calling import call
from kiteboxes.kernels.sql.numbers import MOST_DIGITS, OPERATORS
from kiteboxes.query.casts import as_integer, as_is, as_number, as_number_or_interval, cast
from kiteboxes.query.dtypes import decimal_type, digits
from kiteboxes.query.functions import intervals
from kiteboxes.query.functions.declaring import Function, TypeTest, on_expressions, on_values
from kiteboxes.query.values import Value, are_loose, combine

FEWEST_DECIMALS = 6
"""A result of over 38 digits gives up decimals, as in Spark, but no more than down to these."""


def arithmetic(symbol: str, a: Value, b: Value) -> Value:
    """For +, - and *."""
    if a.dtype.is_temporal() or b.dtype.is_temporal():
        return intervals.arithmetic(symbol, a, b)
    if _has_decimals_only(a, b):
        return _decimal_arithmetic(symbol, _as_decimal(a), _as_decimal(b))
    a, b = _alike(a, b)
    if a.dtype.is_float():
        return combine(OPERATORS[symbol], [a, b])
    return combine(lambda *x: call(numbers.integer_arithmetic, a.dtype, *x, symbol=symbol), [a, b])


def _has_decimals_only(a: Value, b: Value) -> bool:
    """Whether they meet as decimals: one is a decimal, and the other is no double."""
    dtypes = [as_number(a).dtype, as_number(b).dtype]
    return any(t.is_decimal() for t in dtypes) and not any(t.is_float() for t in dtypes)


def _alike(a: Value, b: Value) -> list[Value]:
    """Two numbers as integers of one width, or else as floats of one."""
    both = [as_number(a), as_number(b)]
    if both[0].dtype == both[1].dtype and not both[0].dtype.is_decimal():
        return both
    whole = all(value.dtype.is_integer() for value in both)
    return [cast(value, pl.Int128() if whole else pl.Float64()) for value in both]


def _as_decimal(value: Value) -> Value:
    """An integer becomes a loose decimal, so that it leaves the result to the other operand."""
    if value.dtype.is_decimal():
        return value
    dtype = pl.Decimal(digits(value.dtype)[0], 0)
    if not value.inputs:
        dtype = decimal_type([Decimal(value.constant or 0)])
    return replace(cast(value, dtype), loose=True)


def _decimal_arithmetic(symbol: str, a: Value, b: Value) -> Value:
    (a_whole, a_scale), (b_whole, b_scale) = digits(a.dtype), digits(b.dtype)
    if symbol == "*":
        whole, scale = a_whole + b_whole + 1, a_scale + b_scale
    else:
        whole, scale = max(a_whole, b_whole) + 1, max(a_scale, b_scale)
    if whole + scale > MOST_DIGITS:
        if are_loose([a, b]) and scale > FEWEST_DECIMALS:  # A double loses less.
            return arithmetic(symbol, a.stored(), b.stored())
        scale = max(MOST_DIGITS - whole, min(scale, FEWEST_DECIMALS))
    dtype = pl.Decimal(min(whole + scale, MOST_DIGITS), scale)
    kernel = functools.partial(call, numbers.decimal_arithmetic, dtype, symbol=symbol, dtype=dtype)
    return combine(kernel, [a, b])


def _on_one_scale(a: Value, b: Value, exactly: bool = True) -> list[Value]:
    """Like `_alike`, but decimals stay decimals.

    If no decimal type holds all values of both, they become doubles. With `exactly`, only loose
    decimals do. The others are narrowed, and a value that does not fit is an error.
    """
    if not _has_decimals_only(a, b):
        return _alike(a, b)
    both = [_as_decimal(a), _as_decimal(b)]
    whole, scale = map(max, *(digits(value.dtype) for value in both))
    dtype = pl.Decimal(min(whole + scale, MOST_DIGITS), scale)
    if whole + scale <= MOST_DIGITS:
        return [replace(cast(value, dtype), loose=are_loose(both)) for value in both]
    if are_loose(both) or not exactly:
        return _alike(a, b)
    narrowed = functools.partial(call, numbers.fitted, dtype, dtype=dtype)
    return [replace(value.map(narrowed), loose=False) for value in both]


def _divide(a: Value, b: Value) -> Value:
    if a.dtype == pl.Duration:
        return intervals.arithmetic("/", a, b)
    # Decimals are divided as whole numbers of their last digit, so that 0.3 / 0.1 is 3.
    scaled = _on_one_scale(a, b, exactly=False)
    return intervals.quotient(*(value.map(pl.Expr.to_physical) for value in scaled))


def _nonzero(x: pl.Expr) -> pl.Expr:
    return pl.when(x != 0).then(x)


def _remainder(positive: bool, a: Value, b: Value) -> Value:
    """It has the sign of `a`. With `positive`, a negative one has `b` added."""
    x, y = _on_one_scale(a, b)
    dtype = result = x.dtype
    if dtype.is_decimal():
        whole, scale = min(digits(_as_decimal(v).dtype)[0] for v in (a, b)), digits(dtype)[1]
        whole = max(whole, digits(_as_decimal(b).dtype)[0]) if positive else whole
        result = pl.Decimal(min(whole + scale, MOST_DIGITS), scale)

    def remainder(x: pl.Expr, y: pl.Expr) -> pl.Expr:
        if dtype.is_float():
            return call(numbers.in_numpy, dtype, x, y, function="fmod")
        floored = x % y
        return pl.when((floored != 0) & ((x < 0) != (y < 0))).then(floored - y).otherwise(floored)

    def raised(rest: pl.Expr, y: pl.Expr) -> pl.Expr:
        return pl.when(rest < 0).then(remainder(rest + y, y)).otherwise(rest)

    y = y.map(_nonzero)
    rest = combine(remainder, [x, y])
    return (combine(raised, [rest, y]) if positive else rest).map(lambda r: r.cast(result))


def _whole_quotient(a: Value, b: Value) -> Value:
    a, b = _on_one_scale(a, b)
    if a.dtype.is_float():
        return fitted(_divide(a, b).map(lambda x: x.truncate(0)))
    wide = [value.map(lambda x: x.to_physical().cast(pl.Int128)) for value in (a, b)]
    return fitted(combine(lambda x, y: x.truncdiv(_nonzero(y)), wide))


def fitted(value: Value) -> Value:
    """A whole number as Int64. One that does not fit is an error."""
    return value.map(lambda x: call(numbers.fitted, pl.Int64, x, dtype=pl.Int64()))


def _negative(value: Value) -> Value:
    if value.dtype.is_integer():
        return arithmetic("-", Value.literal(0), value)
    return replace(value.map(operator.neg), unit=value.unit)


def _absolute(value: Value) -> Value:
    if value.dtype.is_integer():
        return arithmetic("*", value, value.map(pl.Expr.sign))
    return replace(value.map(pl.Expr.abs), unit=value.unit)


def _as_bits(value: Value) -> Value:
    if not value.dtype.is_integer() and value.dtype not in (pl.Null, pl.Boolean):
        raise KiteboxesError("It takes whole numbers. Cast to bigint first.")
    return fitted(value) if as_number(value).dtype == pl.Int128 else as_integer(value)


def _is_temporal(dtypes: Sequence[pl.DataType]) -> bool:
    return any(dtype.is_temporal() for dtype in dtypes)


def _can_overflow(dtypes: Sequence[pl.DataType]) -> bool:
    """Doubles cannot, since they become infinite."""
    return _is_temporal(dtypes) or not any(dtype.is_float() for dtype in dtypes)


def _binary(build: Callable[..., Value], may_fail: bool | TypeTest = _can_overflow) -> Function:
    return on_values(build, as_is, as_is, may_fail=may_fail)


FUNCTIONS = {
    **{symbol: _binary(functools.partial(arithmetic, symbol)) for symbol in OPERATORS},
    "/": _binary(_divide, may_fail=_is_temporal),
    "div": _binary(_whole_quotient, may_fail=True),
    "mod": _binary(functools.partial(_remainder, False)),
    "pmod": _binary(functools.partial(_remainder, True)),
    "negative": on_values(_negative, as_number_or_interval, may_fail=_can_overflow),
    "abs": on_values(_absolute, as_number_or_interval, may_fail=_can_overflow),
    "&": on_expressions(operator.and_, _as_bits, _as_bits, may_fail=True),
    "|": on_expressions(operator.or_, _as_bits, _as_bits, may_fail=True),
    "^": on_expressions(operator.xor, _as_bits, _as_bits, may_fail=True),
    "~": on_expressions(operator.invert, _as_bits, may_fail=True),
}
SYNONYMS = {"%": "mod"}
