"""SQL's aggregate functions, by name, with the arguments that each takes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from kiteboxes.query.casts import as_condition, as_double, as_number_or_interval, as_text
from kiteboxes.query.functions.declaring import Parameters, constant, constant_text, constant_truth
from kiteboxes.query.sql import aggregates
from kiteboxes.query.values import Value


@dataclass(frozen=True)
class Aggregate:
    plan: Callable[..., aggregates.Plan]
    """Takes an Operand or a constant for each argument."""
    parameters: Parameters


def _as_ranked(value: Value) -> Value:
    return value if value.dtype.is_temporal() else as_number_or_interval(value).stored()


def _as_double_or_interval(value: Value) -> Value:
    return value if value.dtype == pl.Duration else as_double(value)


_ANY = Parameters([Value.stored])
_ANY_TWO = Parameters([Value.stored, Value.stored])
_CONDITION = Parameters([as_condition])
_DOUBLE = Parameters([as_double])
_TWO_DOUBLES = Parameters([as_double, as_double])
_SUMMAND = Parameters([as_number_or_interval])
_END = Parameters([Value.stored, constant_truth], optional=1)

AGGREGATES = {
    "count": Aggregate(aggregates.count, Parameters([Value.stored], optional=1, repeats=True)),
    "count_if": Aggregate(aggregates.count_if, _CONDITION),
    "approx_count_distinct": Aggregate(aggregates.count_distinct, _ANY),
    "sum": Aggregate(aggregates.total, _SUMMAND),
    "avg": Aggregate(aggregates.mean, _SUMMAND),
    "min": Aggregate(functools.partial(aggregates.extreme, aggregates.least), _ANY),
    "max": Aggregate(functools.partial(aggregates.extreme, aggregates.greatest), _ANY),
    "min_by": Aggregate(functools.partial(aggregates.extreme_by, aggregates.least), _ANY_TWO),
    "max_by": Aggregate(functools.partial(aggregates.extreme_by, aggregates.greatest), _ANY_TWO),
    "bool_and": Aggregate(functools.partial(aggregates.extreme, aggregates.least), _CONDITION),
    "bool_or": Aggregate(functools.partial(aggregates.extreme, aggregates.greatest), _CONDITION),
    "first": Aggregate(functools.partial(aggregates.end, pl.Expr.first), _END),
    "last": Aggregate(functools.partial(aggregates.end, pl.Expr.last), _END),
    "var_samp": Aggregate(functools.partial(aggregates.spread, 1, False), _DOUBLE),
    "var_pop": Aggregate(functools.partial(aggregates.spread, 0, False), _DOUBLE),
    "stddev_samp": Aggregate(functools.partial(aggregates.spread, 1, True), _DOUBLE),
    "stddev_pop": Aggregate(functools.partial(aggregates.spread, 0, True), _DOUBLE),
    "covar_samp": Aggregate(functools.partial(aggregates.covariance, 1), _TWO_DOUBLES),
    "covar_pop": Aggregate(functools.partial(aggregates.covariance, 0), _TWO_DOUBLES),
    "corr": Aggregate(aggregates.correlation, _TWO_DOUBLES),
    "skewness": Aggregate(functools.partial(aggregates.standard_moment, 3), _DOUBLE),
    "kurtosis": Aggregate(lambda x: aggregates.standard_moment(4, x) - 3, _DOUBLE),
    "median": Aggregate(aggregates.median, Parameters([_as_double_or_interval])),
    "percentile": Aggregate(
        functools.partial(aggregates.percentiles, aggregates.interpolated),
        Parameters([_as_double_or_interval, constant]),
    ),
    "percentile_approx": Aggregate(
        lambda x, shares, accuracy=None: aggregates.percentiles(aggregates.nearest_rank, x, shares),
        Parameters([_as_ranked, constant, constant], optional=1),
    ),
    "mode": Aggregate(lambda x: aggregates.greatest(x.dtype, x.expr.drop_nulls().mode()), _ANY),
    "collect_list": Aggregate(lambda x: x.expr.drop_nulls().implode(), _ANY),
    "collect_set": Aggregate(aggregates.collect_set, _ANY),
    "string_agg": Aggregate(aggregates.joined, Parameters([as_text, constant_text], optional=1)),
}
SYNONYMS = {
    **dict.fromkeys(["variance", "var"], "var_samp"),
    **dict.fromkeys(["stddev", "std", "stdev"], "stddev_samp"),
    **dict.fromkeys(["first_value", "any_value"], "first"),
    **dict.fromkeys(["approx_percentile", "quantile_disc"], "percentile_approx"),
    **dict.fromkeys(["listagg", "group_concat"], "string_agg"),
    "mean": "avg",
    "every": "bool_and",
    "last_value": "last",
    "quantile_cont": "percentile",
    "most_common": "mode",
    "array_agg": "collect_list",
}
AGGREGATES |= {synonym: AGGREGATES[name] for synonym, name in SYNONYMS.items()}
