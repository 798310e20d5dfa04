"""Functions of numbers."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.sql import functions, numbers
from kiteboxes.kernels.sql.calling import call
from kiteboxes.kernels.sql.numbers import MOST_DIGITS
from kiteboxes.query.casts import as_double, as_number, cast
from kiteboxes.query.dtypes import digits
from kiteboxes.query.functions.arithmetic import fitted
from kiteboxes.query.functions.declaring import (
    Function,
    constant_integer,
    on_expressions,
    on_values,
)
from kiteboxes.query.values import Value
from kiteboxes.runtime.extras import require_extra

_PLAIN = {
    "sqrt": pl.Expr.sqrt,
    "cbrt": pl.Expr.cbrt,
    "exp": pl.Expr.exp,
    "sin": pl.Expr.sin,
    "cos": pl.Expr.cos,
    "tan": pl.Expr.tan,
    "cot": pl.Expr.cot,
    "asin": pl.Expr.arcsin,
    "acos": pl.Expr.arccos,
    "atan": pl.Expr.arctan,
    "sinh": pl.Expr.sinh,
    "cosh": pl.Expr.cosh,
    "tanh": pl.Expr.tanh,
    "degrees": pl.Expr.degrees,
    "radians": pl.Expr.radians,
}


def _to_integer(rounded: Callable[[pl.Expr], pl.Expr]) -> Function:
    def build(value: Value) -> Value:
        if value.dtype.is_integer():
            return value
        if value.dtype.is_decimal():  # Rounding 9.5 up takes one more digit.
            value = cast(value, pl.Decimal(MOST_DIGITS, digits(value.dtype)[1]))
        return fitted(value.map(rounded))

    return on_values(build, as_number, may_fail=True)


def _round(half_even: bool, value: Value, places: int = 0) -> Value:
    if abs(places) > MOST_DIGITS:
        raise KiteboxesError(f"It rounds to at most {MOST_DIGITS} digits from the point.")
    dtype = value.dtype
    if dtype.is_float():
        kernel = functools.partial(call, numbers.round_doubles, pl.Float64)
        return as_double(value).map(
            lambda x: kernel(x, digits=places, half_even=half_even).cast(dtype)
        )
    whole, scale = digits(dtype)
    if places >= scale:
        return value
    if dtype.is_decimal():
        kept = max(places, 0)
        dtype = pl.Decimal(min(max(whole, -places) + 1 + kept, MOST_DIGITS), kept)
    rounded = value.map(
        lambda x: call(numbers.round_exact, dtype, x, digits=places, half_even=half_even, to=dtype)
    )
    return replace(rounded, loose=value.loose)


def _above(bound: int, x: pl.Expr) -> pl.Expr:
    return pl.when(x > bound).then(x)


def _log(a: pl.Expr, b: pl.Expr | None = None) -> pl.Expr:
    if b is None:
        return _above(0, a).log()
    return _in_numpy("divide", _above(0, b).log(), _above(0, a).log())


def _in_numpy(function: str, a: pl.Expr, b: pl.Expr) -> pl.Expr:
    return call(numbers.in_numpy, pl.Float64, a, b, function=function)


def _power(base: pl.Expr, exponent: pl.Expr) -> pl.Expr:
    """As in Java, 1 to an infinite power is NaN."""
    undefined = (base.abs() == 1) & ~exponent.is_finite()
    return pl.when(undefined).then(math.nan).otherwise(_in_numpy("power", base, exponent))


def _geodistance(*coordinates: pl.Expr) -> pl.Expr:
    require_extra("geo", "pyproj")
    return call(functions.geodistance, pl.Float64, *coordinates)


FUNCTIONS = {
    **{name: on_expressions(build, as_double) for name, build in _PLAIN.items()},
    "sign": on_values(
        lambda x: (as_double(x) if x.dtype.is_decimal() else x).map(pl.Expr.sign), as_number
    ),
    "floor": _to_integer(pl.Expr.floor),
    "ceil": _to_integer(pl.Expr.ceil),
    "round": on_values(
        functools.partial(_round, False), as_number, constant_integer, optional=1, may_fail=True
    ),
    "bround": on_values(
        functools.partial(_round, True), as_number, constant_integer, optional=1, may_fail=True
    ),
    "pow": on_expressions(_power, as_double, as_double),
    "ln": on_expressions(_log, as_double),
    "log": on_expressions(_log, as_double, as_double, optional=1),
    "log2": on_expressions(lambda x: _above(0, x).log(2), as_double),
    "log10": on_expressions(lambda x: _above(0, x).log10(), as_double),
    "log1p": on_expressions(lambda x: _above(-1, x).log1p(), as_double),
    "atan2": on_expressions(
        lambda y, x: call(numbers.angle, pl.Float64, y, x), as_double, as_double
    ),
    "hypot": on_expressions(functools.partial(_in_numpy, "hypot"), as_double, as_double),
    "geodistance": on_expressions(_geodistance, *[as_double] * 4),
    "pi": on_values(lambda: Value.literal(math.pi)),
    "e": on_values(lambda: Value.literal(math.e)),
}
SYNONYMS = {"signum": "sign", "ceiling": "ceil", "power": "pow"}
