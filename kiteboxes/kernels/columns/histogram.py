"""Buckets for numbers and dates: choosing their bounds, counting, and labelling them."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import extremes
from kiteboxes.runtime.threads import in_shares

SCHEMA = pl.Schema({"label": pl.String, "count": pl.Int64})
_ROUND_STEPS = (1, 2, Fraction(5, 2), 5, 10)
_TICKS_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


def as_numbers(values: pl.Series) -> pl.Series:
    """The defined values as integers or doubles. Times are counted in seconds."""
    values, dtype = values.drop_nulls(), values.dtype
    if isinstance(dtype, pl.Datetime | pl.Duration):
        return values.to_physical() // _TICKS_PER_SECOND[dtype.time_unit]
    if dtype == pl.Time:
        return values.to_physical() // _TICKS_PER_SECOND["ns"]
    if dtype.is_float() or dtype.is_decimal() or dtype == pl.Int128:
        return values.cast(pl.Float64)
    return values.to_physical()


def split(values: pl.Series, logarithmic: bool) -> tuple[pl.Series, tuple[Any, Any], Counter[str]]:
    """The numbers that have a place on the axis, their extremes, and by label how many do not."""
    numbers = as_numbers(values)
    low, high = extremes(numbers)
    finite = not numbers.dtype.is_float() or math.isfinite(numbers.sum())
    if low is None or (finite and not (logarithmic and low <= 0)):
        return numbers, (low, high), Counter()
    tests = {"0": numbers == 0, "below 0": numbers < 0} if logarithmic else {}
    if numbers.dtype.is_float():
        tests |= {} if logarithmic else {"-inf": numbers == -math.inf}
        tests |= {"inf": numbers == math.inf, "NaN": numbers.is_nan()}
    numbers = numbers.filter(~pl.select(pl.any_horizontal(*tests.values())).to_series())
    counts = Counter({label: int(test.sum()) for label, test in tests.items()})
    return numbers, extremes(numbers), counts


def starts(low: Any, high: Any, buckets: int, logarithmic: bool, rounded: bool) -> list[Any]:
    """Where each of at most `buckets` buckets begins, and then where the last one ends.

    Floats reach up to and including that end. Integers stop just before it.
    """
    whole = isinstance(low, int)
    if low == high and not whole:
        return [low, high]
    end = high + whole
    if logarithmic and high > 2 * low:
        inner = [float(f"{x:.2g}") for x in np.geomspace(float(low), float(end), buckets + 1)[1:-1]]
        found = {math.ceil(x) if whole else x for x in inner}
        return [low, *sorted(x for x in found if low < x < end), end]
    low, end = Fraction(str(low)), Fraction(str(end))
    least = (end - low) / buckets
    if rounded and buckets > 1:
        unit = Fraction(10) ** math.floor(math.log10(least))
        for step in (factor * unit * 10**i for i in itertools.count() for factor in _ROUND_STEPS):
            first, last = math.floor(low / step), math.ceil(end / step)
            if last - first <= buckets and (step.denominator == 1 or not whole):
                return [(int if whole else float)(i * step) for i in range(first, last + 1)]
    if not whole:
        return [float(low), float(end)]
    return [*range(int(low), int(end), math.ceil(least)), int(end)]


def count(numbers: pl.Series, bounds: Sequence[Any]) -> list[int]:
    """How many of the numbers are in each bucket."""
    starts: Any = pl.Series(bounds[1:-1], dtype=numbers.dtype)
    buckets = in_shares(functools.partial(starts.search_sorted, side="right"), numbers)
    return list(map(int, np.bincount(buckets.to_numpy(), minlength=len(bounds) - 1)))


def labels(bounds: Sequence[Any], dtype: pl.DataType) -> list[str]:
    whole = isinstance(bounds[0], int)
    firsts, lasts = _texts(bounds[:-1], dtype), _texts([b - whole for b in bounds[1:]], dtype)
    return [a if a == b else f"{a} – {b}" for a, b in zip(firsts, lasts, strict=True)]


def _texts(numbers: Sequence[Any], dtype: pl.DataType) -> list[str]:
    if not dtype.is_temporal():
        return [str(number).removesuffix(".0") for number in numbers]
    unit = getattr(dtype, "time_unit", "ns")
    ticks = pl.Series(numbers) * (1 if dtype == pl.Date else _TICKS_PER_SECOND[unit])
    return [str(moment) for moment in ticks.cast(dtype)]


def grid_cells(points: pl.DataFrame, ends: Sequence[tuple[float, float]], cells: int) -> pl.Series:
    """Each point's cell, in a grid that divides the span of each column into that many."""
    places = []
    for i, (low, high) in enumerate(ends):
        place = (pl.nth(i).cast(pl.Float64) - low) * (cells / (high - low or 1))
        places.append(place.cast(pl.UInt32, wrap_numerical=True).clip(upper_bound=cells - 1))
    number = functools.reduce(lambda outer, inner: outer * cells + inner, places)
    return points.lazy().select(number).collect().to_series()


def with_rest(top: pl.DataFrame, distinct: int, total: int) -> pl.DataFrame:
    """If the most common values are not all, the last gives way to a row for all the others."""
    top = top.cast(SCHEMA)
    if distinct == top.height:
        return top
    shown = top[:-1]
    rest = f"({distinct - shown.height:,} others)", total - shown["count"].sum()
    return pl.concat([shown, pl.DataFrame([rest], SCHEMA, orient="row")])
