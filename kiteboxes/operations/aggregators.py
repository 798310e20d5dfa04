"""The aggregators that boxes offer by name, composed of `aggregate_functions` and primitives.

Each takes the group of every row, the rows' values and, if it is weighted, their weights. Undefined
values and weights are skipped, and a group that is left with none gets null. Order is row order.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import aggregate_functions as functions
from kiteboxes.kernels.columns import array_aggregation
from kiteboxes.kernels.columns.aggregation import Aggregator
from kiteboxes.kernels.sql.calling import call
from kiteboxes.kernels.sql.totals import Operand
from kiteboxes.metagraph import ONE, Attribute, Positions, Scalar
from kiteboxes.operations.aggregation import COUNT, aggregate, measure, summary
from kiteboxes.operations.expressions import derive, derive_scalar, row_numbers
from kiteboxes.operations.grouping import group
from kiteboxes.operations.key_spellings import unless_ambiguous
from kiteboxes.operations.rows import explode
from kiteboxes.operations.selection import invert, select, take, unless_any

X, W, N = pl.col("x"), pl.col("w"), pl.col("n")
WRAPS_AT = 2**126
"""A sum whose estimate in floats is below this has not wrapped around in 128 bits."""

_MODE = X.sort_by(-N, X).first()


def _apply(
    function: Callable[..., Aggregator], by: Positions, x: Attribute, in_array: Any = None
) -> Attribute:
    """Runs an aggregate function, with the array kernel that gives the same result."""
    return aggregate(replace(function(Operand(X, x.dtype)), in_array=in_array), by, x=x)


def count(by: Positions, x: Attribute) -> Attribute:
    return aggregate(COUNT, by, x=x)


def count_distinct(by: Positions, x: Attribute) -> Attribute:
    return _apply(functions.count_distinct, by, _as_key(x))


def distinct_values(by: Positions, x: Attribute) -> Attribute:
    return _apply(functions.collect_set, by, _as_key(x))


def total(by: Positions, x: Attribute) -> Attribute:
    """Integers stay exact: a sum beyond 64 bits is an error."""
    if x.dtype in (pl.Int128, pl.UInt128):
        return _wide_sum(by, X.cast(pl.Int128), X.cast(pl.Float64), x=x)
    if _is_whole(x.dtype):
        return _apply(_integer_sum, by, x, array_aggregation.total)
    if x.dtype.is_decimal():
        return aggregate(Aggregator(X.sum(), {"x": X.sum()}), by, x=x)
    return _apply(functions.total, by, _float(x), array_aggregation.total)


def _integer_sum(x: Operand) -> Aggregator:
    sums = functions.partial(x.expr.cast(pl.Int128).sum(), pl.Expr.sum)
    return functions.merging(sums, finish=functools.partial(call, _as_int64, pl.Int64))


def _wide_sum(by: Positions, term: pl.Expr, estimate: pl.Expr, **inputs: Attribute) -> Attribute:
    """For terms so large that even their sum in 128 bits could wrap around."""

    def finish(exact: pl.Expr, estimated: pl.Expr) -> pl.Expr:
        safe = pl.when(estimated.abs() < float(WRAPS_AT)).then(exact)
        return call(_as_int64, pl.Int64, safe.otherwise(pl.lit(WRAPS_AT, pl.Int128)))

    sums = (functions.partial(each.sum(), pl.Expr.sum) for each in (term, estimate))
    return aggregate(functions.merging(*sums, finish=finish), by, **inputs)


def _as_int64(sums: pl.Series) -> pl.Series:
    narrow = sums.cast(pl.Int64, strict=False)
    if narrow.null_count() > sums.null_count():
        raise KiteboxesError(
            "A sum is too large for a 64-bit integer. Convert the attribute to a float first."
        )
    return narrow


def average(by: Positions, x: Attribute) -> Attribute:
    return derive(X / N, by.into, x=total(by, _float(x)), n=count(by, x))


def minimum(by: Positions, x: Attribute) -> Attribute:
    least = functools.partial(functions.minimum, nan_wins=True)
    return _apply(least, by, x, array_aggregation.minimum)


def maximum(by: Positions, x: Attribute) -> Attribute:
    return _apply(functions.maximum, by, x, array_aggregation.maximum)


def std_deviation(by: Positions, x: Attribute) -> Attribute:
    """Of a sample, and 0 for one value."""
    spread = _apply(functions.std_deviation, by, _float(x))
    return derive(pl.when(N == 1).then(0.0).otherwise(X), by.into, x=spread, n=count(by, x))


def median(by: Positions, x: Attribute) -> Attribute:
    return _apply(functions.median, by, _float(x))


def first(by: Positions, x: Attribute) -> Attribute:
    defined = functools.partial(functions.first, ignore_nulls=True)
    return _apply(defined, by, x, array_aggregation.first)


def vector(by: Positions, x: Attribute) -> Attribute:
    return _apply(functions.collect_list, by, x, array_aggregation.vector)


def concatenate(by: Positions, x: Attribute) -> Attribute:
    return aggregate(Aggregator(X.list.explode(empty_as_null=False)), by, x=x)


def _of_distinct(final: pl.Expr, by: Positions, x: Attribute) -> Attribute:
    return aggregate(Aggregator(final, distinct=True), by, x=_as_key(x))


def _as_key(x: Attribute) -> Attribute:
    """For aggregators that tell values apart. A file's ids 1.1 and 1.10 must not become one."""
    return unless_ambiguous([x])[0]


def _majority(share: float) -> pl.Expr:
    return pl.when(N.max() >= share * N.sum()).then(_MODE).otherwise(pl.lit(""))


def _elementwise(plan: Callable[..., Attribute], by: Positions, x: Attribute) -> Attribute:
    length = derive(X.list.len(), x.rows, x=x)
    shortest, longest = minimum(by, length), maximum(by, length)
    uneven = select(derive(X != N, by.into, x=shortest, n=longest))
    both = derive(pl.concat_list(X, N), by.into, x=shortest, n=longest)
    message = "Elementwise aggregation needs vectors of one length, and it met the lengths {}."
    origin, element = explode(unless_any(x, offending=take(both, uneven), message=message))
    index = derive(X - N, origin.rows, x=row_numbers(origin.rows), n=take(invert(origin), origin))
    cells = group([take(by, origin), index])
    # Boxed in a struct, a position with no values keeps its place as a null.
    boxed = derive(pl.struct(X), cells.keys[0].rows, x=plan(cells.members[0], element))
    vectors = aggregate(Aggregator(X.struct.field("x")), cast(Positions, cells.keys[0]), x=boxed)
    return derive(pl.when(N.is_not_null()).then(X.fill_null([])), by.into, x=vectors, n=longest)


def weighted_sum(by: Positions, x: Attribute, w: Attribute) -> Attribute:
    product = X.cast(pl.Float64) * W.cast(pl.Float64)
    if _is_whole(x.dtype) and _is_whole(w.dtype):
        return _wide_sum(by, X.cast(pl.Int128) * W.cast(pl.Int128), product, x=x, w=w)
    return total(by, derive(product, by.rows, x=x, w=w))


def weighted_average(by: Positions, x: Attribute, w: Attribute) -> Attribute:
    """Null where the weights add up to zero."""
    x, w = _float(x), _float(w)
    products = total(by, derive(X * W, by.rows, x=x, w=w))
    weights = total(by, derive(pl.when(X.is_not_null()).then(W), by.rows, x=x, w=w))
    return derive(pl.when(W != 0).then(X / W), by.into, x=products, w=weights)


def _by_weight(
    extreme: Callable[..., Attribute], by: Positions, x: Attribute, w: Attribute
) -> Attribute:
    """The first value with the extreme weight. A NaN weight is skipped."""
    usable = X.is_not_null() & W.cast(pl.Float64).is_not_nan()
    w = derive(pl.when(usable).then(W), by.rows, x=x, w=w)
    best = _for_rows(extreme(by, w), by)
    winners = select(derive(pl.col("best") == W, by.rows, w=w, best=best))
    return take(x, take(winners, invert(take(by, winners))))


def correlation(x: Attribute, y: Attribute) -> Scalar:
    """Pearson's, of two attributes that are defined on the same rows. Null if one is constant."""
    pearson = summary(x.rows, {}, r=measure(functions.correlation, _float(x), _float(y)))
    return derive_scalar(pl.col("r").fill_nan(None), r=cast(Scalar, pearson["r"]))


def _for_rows(of_groups: Attribute, by: Positions) -> Attribute:
    """Each row's value from its group. `derive` spreads a scalar over the rows by itself."""
    return of_groups if by.into == ONE else take(of_groups, by)


def _float(x: Attribute) -> Attribute:
    return x if x.dtype == pl.Float64 else derive(X.cast(pl.Float64), x.rows, x=x)


def _any(dtype: pl.DataType) -> bool:
    return True


def _is_whole(dtype: pl.DataType) -> bool:
    return dtype.is_integer() or dtype == pl.Boolean


def _is_number(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype == pl.Boolean


def _is_ordered(dtype: pl.DataType) -> bool:
    return _is_number(dtype) or dtype.is_temporal() or _is_text(dtype)


def _is_text(dtype: pl.DataType) -> bool:
    return dtype == pl.String


def _is_list(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List)


def _is_vector(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List) and dtype.inner.is_numeric()


@dataclass(frozen=True)
class Named:
    fits: Callable[[pl.DataType], bool]
    plan: Callable[..., Attribute]


_ARITHMETIC = {
    "sum": Named(_is_number, total),
    "average": Named(_is_number, average),
    "min": Named(_is_ordered, minimum),
    "max": Named(_is_ordered, maximum),
    "std_deviation": Named(_is_number, std_deviation),
}
UNWEIGHTED: Mapping[str, Named] = {
    **_ARITHMETIC,
    "median": Named(_is_number, median),
    "count": Named(_any, count),
    "count_distinct": Named(_any, count_distinct),
    "most_common": Named(_any, functools.partial(_of_distinct, _MODE)),
    "count_most_common": Named(_any, functools.partial(_of_distinct, N.max())),
    "majority_50": Named(_is_text, functools.partial(_of_distinct, _majority(0.5))),
    "majority_100": Named(_is_text, functools.partial(_of_distinct, _majority(1))),
    "first": Named(_any, first),
    "vector": Named(_any, vector),
    "set": Named(_any, distinct_values),
    "concatenate": Named(_is_list, concatenate),
    **{
        f"elementwise_{name}": Named(_is_vector, functools.partial(_elementwise, named.plan))
        for name, named in _ARITHMETIC.items()
    },
}
WEIGHTED: Mapping[str, Named] = {
    "weighted_sum": Named(_is_number, weighted_sum),
    "weighted_average": Named(_is_number, weighted_average),
    "by_max_weight": Named(_any, functools.partial(_by_weight, maximum)),
    "by_min_weight": Named(_any, functools.partial(_by_weight, minimum)),
}
