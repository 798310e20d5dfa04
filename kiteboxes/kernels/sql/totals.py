"""Exact sums of integers, decimals and intervals, for aggregates and for windows."""

from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from kiteboxes.kernels.sql import numbers, times
from kiteboxes.kernels.sql.calling import call
from kiteboxes.kernels.sql.numbers import MOST_DIGITS

CARRY_DIGITS = 10
"""What Spark adds to the precision of a sum."""


@dataclass(frozen=True)
class Operand:
    """The values that an aggregate reads."""

    expr: pl.Expr
    dtype: pl.DataType
    loose: bool = False
    """Whether it comes from a decimal literal, so that its sum should be a double."""


def terms(x: Operand) -> list[pl.Expr]:
    """What to add up, in 128 bits. Values that could wrap those around also give their top half."""
    whole = x.expr.to_physical().cast(pl.Int128)
    is_long = isinstance(x.dtype, pl.Decimal) and x.dtype.precision + CARRY_DIGITS > MOST_DIGITS
    if is_long or x.dtype in (pl.Int128, pl.UInt128):
        return [whole, whole // pl.lit(2**64, pl.Int128)]
    return [whole]


def total(x: Operand, *sums: pl.Expr) -> pl.Expr:
    """The sum, from those of `terms`. One that does not fit its type is an error."""
    exact = _unwrapped(*sums)
    if x.dtype == pl.Duration:
        return call(times.from_microseconds, x.dtype, exact, dtype=x.dtype)
    if not isinstance(x.dtype, pl.Decimal):
        wide = pl.Int128() if x.dtype in (pl.Int128, pl.UInt64) else pl.Int64()
        return call(numbers.fitted, wide, exact, dtype=wide)
    scale = x.dtype.scale
    unscaled = pl.Decimal(MOST_DIGITS, 0)
    result = call(numbers.fitted, unscaled, exact, dtype=unscaled) * Decimal(1).scaleb(-scale)
    if x.loose:
        return result.cast(pl.Float64)
    dtype = pl.Decimal(min(x.dtype.precision + CARRY_DIGITS, MOST_DIGITS), scale)
    return call(numbers.fitted, dtype, result, dtype=dtype)


def mean(x: Operand, count: pl.Expr, *sums: pl.Expr) -> pl.Expr:
    """A double, or for intervals an interval."""
    scale = x.dtype.scale if isinstance(x.dtype, pl.Decimal) else 0
    quotient = ratio(_unwrapped(*sums), count.cast(pl.Float64) * 10.0**scale)
    if x.dtype == pl.Duration:
        return quotient.round(0, "half_away_from_zero").cast(pl.Int64).cast(x.dtype)
    return quotient


def _unwrapped(*sums: pl.Expr) -> pl.Expr:
    return call(numbers.unwrapped, pl.Int128, *sums) if len(sums) > 1 else sums[0]


def ratio(a: pl.Expr, b: pl.Expr) -> pl.Expr:
    """Null where `b` is zero."""
    return call(numbers.divide, pl.Float64, a.cast(pl.Float64), b.cast(pl.Float64))
