"""Comparisons, conditions and nulls."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.dtypes import is_text
from kiteboxes.query.casts import as_condition, as_double, as_is
from kiteboxes.query.coercion import comparable, too_many_digits, unified
from kiteboxes.query.dtypes import has_decimals
from kiteboxes.query.functions.declaring import Function, on_expressions, on_values
from kiteboxes.query.values import Value, combine


def _compared(compare: Callable[..., pl.Expr], a: Value, b: Value) -> Value:
    a, b = comparable([a, b])
    if a.dtype == pl.Null:
        a = b = as_condition(a)
    if a.dtype.is_nested() and compare in (operator.lt, operator.le, operator.gt, operator.ge):
        raise KiteboxesError("Arrays and structs can only be compared with = and <>.")
    return combine(compare, [a, b])


def _may_narrow(dtypes: Sequence[pl.DataType]) -> bool:
    """Comparing decimals can take a type that some of their values do not fit."""
    return too_many_digits(dtypes) and any(map(has_decimals, dtypes))


def _comparison(compare: Callable[..., pl.Expr]) -> Function:
    return on_values(functools.partial(_compared, compare), as_is, as_is, may_fail=_may_narrow)


def _between(x: Value, low: Value, high: Value) -> Value:
    return combine(operator.and_, [_compared(operator.ge, x, low), _compared(operator.le, x, high)])


def only_where(condition: Value, value: Value) -> Value:
    """The value on the rows where the condition is true, and null on the others."""
    kept = combine(lambda c, x: pl.when(c).then(x), [condition, value])
    return replace(kept, unit=value.unit)


def choice(
    conditions: Sequence[Value], results: Sequence[Value], reached: Value | None = None
) -> Value:
    """The result beside the first true condition, or else the last result.

    Only the values that are chosen, on rows where `reached` is true, must fit the common type.
    """
    if _differ_in_type(results):
        first = combine(_first_true, conditions)
        first = only_where(reached, first) if reached else first
        picks = [first.map(functools.partial(pl.Expr.eq, other=i)) for i in range(len(results))]
        results = [only_where(p, r) if r.inputs else r for p, r in zip(picks, results, strict=True)]
    *chosen, otherwise = unified(results)
    result = otherwise
    for condition, then in zip(reversed(conditions), reversed(chosen), strict=True):
        result = combine(lambda c, a, b: pl.when(c).then(a).otherwise(b), [condition, then, result])
    return replace(result, unit=otherwise.unit)


def _differ_in_type(values: Sequence[Value]) -> bool:
    """Whether a value that depends on the data has to be converted."""
    merged = unified(values)
    return any(v.inputs and v.dtype != new.dtype for v, new in zip(values, merged, strict=True))


def _first_true(*conditions: pl.Expr) -> pl.Expr:
    places = [pl.when(condition).then(i) for i, condition in enumerate(conditions)]
    return pl.coalesce(*places, pl.lit(len(conditions)))


def first_defined(values: Sequence[Value], reached: Value | None = None) -> Value:
    if _differ_in_type(values):
        return choice([value.map(pl.Expr.is_not_null) for value in values[:-1]], values, reached)
    values = unified(values)
    return replace(combine(pl.coalesce, values), unit=values[0].unit)


def _nullif(a: Value, b: Value) -> Value:
    return only_where(_compared(operator.eq, a, b).map(lambda same: ~same.fill_null(False)), a)


def _nvl2(tested: Value, then: Value, otherwise: Value) -> Value:
    return choice([tested.map(pl.Expr.is_not_null)], [then, otherwise])


def _extreme(beats: Callable[..., pl.Expr], *values: Value) -> Value:
    """Compares the values one by one, since Polars' horizontal functions skip NaN."""
    if len({is_text(value.dtype) for value in values if value.dtype != pl.Null}) > 1:
        values = tuple(comparable(values))
    best, *others = unified(values)
    for other in others if best.dtype != pl.Null else []:
        better = combine(lambda wins, x: wins | x.is_null(), [_compared(beats, other, best), best])
        best = choice([better], [other, best])
    return best


FUNCTIONS = {
    "=": _comparison(operator.eq),
    "<>": _comparison(operator.ne),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "<=>": _comparison(pl.Expr.eq_missing),
    "is distinct from": _comparison(pl.Expr.ne_missing),
    "between": on_values(_between, as_is, as_is, as_is, may_fail=_may_narrow),
    "and": on_expressions(operator.and_, as_condition, as_condition),
    "or": on_expressions(operator.or_, as_condition, as_condition),
    "not": on_expressions(operator.invert, as_condition),
    "if": on_values(lambda c, a, b: choice([c], [a, b]), as_condition, as_is, as_is),
    "coalesce": on_values(lambda *values: first_defined(values), as_is, repeats=True),
    "nvl2": on_values(_nvl2, as_is, as_is, as_is, may_fail=True),
    "nullif": on_values(_nullif, as_is, as_is, may_fail=_may_narrow),
    "nanvl": on_expressions(pl.Expr.fill_nan, as_double, as_double),
    "isnull": on_expressions(pl.Expr.is_null, as_is),
    "isnotnull": on_expressions(pl.Expr.is_not_null, as_is),
    "isnan": on_expressions(lambda x: x.is_nan().fill_null(False), as_double),
    **{
        name: on_values(functools.partial(_extreme, beats), as_is, repeats=True, may_fail=True)
        for name, beats in [("greatest", operator.gt), ("least", operator.lt)]
    },
}
SYNONYMS = {"iff": "if", "ifnull": "coalesce", "nvl": "coalesce"}
