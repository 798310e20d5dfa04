"""SQL's aggregate functions, by name, with the arguments that each takes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from kiteboxes.kernels.columns import aggregate_functions as functions
from kiteboxes.kernels.columns.aggregation import Aggregator
from kiteboxes.query.casts import as_condition, as_double, as_number_or_interval, as_text
from kiteboxes.query.functions.declaring import Parameters, constant, constant_text, constant_truth
from kiteboxes.query.values import Value


@dataclass(frozen=True)
class Aggregate:
    plan: Callable[..., Aggregator]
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
    "count": Aggregate(functions.count, Parameters([Value.stored], optional=1, repeats=True)),
    "count_if": Aggregate(functions.count_if, _CONDITION),
    "approx_count_distinct": Aggregate(functions.count_distinct, _ANY),
    "sum": Aggregate(functions.total, _SUMMAND),
    "avg": Aggregate(functions.mean, _SUMMAND),
    "min": Aggregate(functions.minimum, _ANY),
    "max": Aggregate(functions.maximum, _ANY),
    "min_by": Aggregate(functions.min_by, _ANY_TWO),
    "max_by": Aggregate(functions.max_by, _ANY_TWO),
    "bool_and": Aggregate(functions.minimum, _CONDITION),
    "bool_or": Aggregate(functions.maximum, _CONDITION),
    "first": Aggregate(functions.first, _END),
    "last": Aggregate(functions.last, _END),
    "var_samp": Aggregate(functions.variance, _DOUBLE),
    "var_pop": Aggregate(functools.partial(functions.variance, of_sample=False), _DOUBLE),
    "stddev_samp": Aggregate(functions.std_deviation, _DOUBLE),
    "stddev_pop": Aggregate(functools.partial(functions.std_deviation, of_sample=False), _DOUBLE),
    "covar_samp": Aggregate(functions.covariance, _TWO_DOUBLES),
    "covar_pop": Aggregate(functools.partial(functions.covariance, of_sample=False), _TWO_DOUBLES),
    "corr": Aggregate(functions.correlation, _TWO_DOUBLES),
    "skewness": Aggregate(functions.skewness, _DOUBLE),
    "kurtosis": Aggregate(functions.excess_kurtosis, _DOUBLE),
    "median": Aggregate(functions.median, Parameters([_as_double_or_interval])),
    "percentile": Aggregate(functions.percentile, Parameters([_as_double_or_interval, constant])),
    "percentile_approx": Aggregate(
        lambda x, shares, accuracy=None: functions.nearest_rank(x, shares),
        Parameters([_as_ranked, constant, constant], optional=1),
    ),
    "mode": Aggregate(functions.mode, _ANY),
    "collect_list": Aggregate(functions.collect_list, _ANY),
    "collect_set": Aggregate(functions.collect_set, _ANY),
    "string_agg": Aggregate(functions.joined, Parameters([as_text, constant_text], optional=1)),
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


def compares_values(name: str, distinct: bool) -> bool:
    """Whether the call treats its values as keys, so that 1.1 and 1.10 would become one."""
    with_distinct = ("count", "collect_list", "string_agg") if distinct else ()
    return name in ("approx_count_distinct", "mode", "collect_set", *with_distinct)
