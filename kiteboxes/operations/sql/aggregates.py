"""SQL's aggregate functions. Signatures are written as in `functions`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute, Table, VertexSet
from kiteboxes.operations.sql.relational import Reduction, group_by


@dataclass(frozen=True)
class Aggregate:
    signature: str
    whole: Callable[..., pl.Expr]
    partial: Callable[..., Sequence[pl.Expr]] | None = None
    merge: Callable[..., pl.Expr] | None = None
    """Gets a column for each result of `partial`."""

    def reduction(self, name: str, arguments: Sequence[Any]) -> Reduction:
        if not self.partial or not self.merge:
            return Reduction(self.whole(*arguments))
        partial = {f"{name} {i}": part for i, part in enumerate(self.partial(*arguments))}
        return Reduction(self.whole(*arguments), partial, self.merge(*map(pl.col, partial)))


def _repeatable(signature: str, reduce: Callable[..., pl.Expr]) -> Aggregate:
    """For a function that can aggregate its own results."""
    return Aggregate(signature, reduce, lambda x: [reduce(x)], reduce)


def _count(*columns: pl.Expr) -> pl.Expr:
    if len(columns) > 1:
        return pl.all_horizontal(c.is_not_null() for c in columns).sum().cast(pl.Int64)
    return (columns[0].count() if columns else pl.len()).cast(pl.Int64)


def _count_distinct(x: pl.Expr) -> pl.Expr:
    return (x.n_unique() - x.has_nulls()).cast(pl.Int64)


def _sum(x: pl.Expr) -> pl.Expr:
    return pl.when(x.count() > 0).then(x.sum())


def _sum_of_numbers(x: pl.Expr) -> pl.Expr:
    return _sum(x.cast(pl.Float64).fill_nan(None))


def _wide_sum(x: pl.Expr) -> pl.Expr:
    return _sum(x.cast(pl.Int128))


def _ratio(total: pl.Expr, count: pl.Expr) -> pl.Expr:
    return pl.when(count > 0).then(total / count)


def _spread(ddof: int, power: float) -> Aggregate:
    def merge(count: pl.Expr, mean: pl.Expr, variance: pl.Expr) -> pl.Expr:
        overall = (count * mean).sum() / count.sum()
        squares = (count * (variance + (mean - overall) ** 2)).sum()
        return _ratio(squares, count.sum() - ddof) ** power

    return Aggregate(
        "f", lambda x: x.var(ddof) ** power, lambda x: [_count(x), x.mean(), x.var(0)], merge
    )


def _end(pick: Callable[[pl.Expr], pl.Expr]) -> Aggregate:
    def whole(x: pl.Expr, ignore_nulls: bool = False) -> pl.Expr:
        return pick(x.drop_nulls() if ignore_nulls else x)

    return Aggregate(
        "a|c",
        whole,
        lambda x, skip=False: [whole(x, skip), x.count() if skip else x.len()],
        lambda x, rows: pick(x.filter(rows > 0)),
    )


def _extreme_by(descending: bool) -> Aggregate:
    def whole(x: pl.Expr, by: pl.Expr) -> pl.Expr:
        return x.filter(by == (by.max() if descending else by.min())).first()

    return Aggregate("aa", whole, lambda x, by: [whole(x, by), whole(by, by)], whole)


def _percentile(exact: Callable[[pl.Expr, float], pl.Expr], x: pl.Expr, shares: Any) -> pl.Expr:
    if isinstance(shares, list):
        return pl.concat_list(_percentile(exact, x, share) for share in shares)
    if not isinstance(shares, int | float) or not 0 <= shares <= 1:
        raise KiteboxesError(f"A percentile must be from 0 to 1, not {shares!r}.")
    return exact(x, shares)


def _interpolated(x: pl.Expr, share: float) -> pl.Expr:
    return x.quantile(share, "linear")


def _nearest_rank(x: pl.Expr, share: float) -> pl.Expr:
    rank = (x.count() * share - 1e-9).ceil().cast(pl.Int64).clip(1)
    return x.drop_nulls().sort().get(rank - 1, null_on_oob=True)


def _joined(x: pl.Expr, separator: str = ",") -> pl.Expr:
    return pl.when(x.count() > 0).then(x.str.join(separator))


A = Aggregate
COUNT_DISTINCT = A(
    "a",
    _count_distinct,
    lambda x: [x.unique().implode()],
    lambda lists: _count_distinct(lists.explode()),
)
INTEGER_SUM = A(
    "n",
    lambda x: _wide_sum(x).cast(pl.Int64),
    lambda x: [_wide_sum(x)],
    lambda x: _sum(x).cast(pl.Int64),
)
"""A sum beyond 64 bits is an error, where Polars would wrap around."""
_BY_NAMES = {
    "count": A("|a*", _count, lambda *x: [_count(*x)], pl.Expr.sum),
    "count_if": A("b", lambda x: x.sum().cast(pl.Int64), lambda x: [x.sum().cast(pl.Int64)], _sum),
    "approx_count_distinct": COUNT_DISTINCT,
    "sum": _repeatable("n", _sum),
    "min": _repeatable("a", pl.Expr.min),
    "max": _repeatable("a", pl.Expr.nan_max),
    "bool_and every": _repeatable("b", pl.Expr.min),
    "bool_or": _repeatable("b", pl.Expr.max),
    "avg mean": A(
        "f", pl.Expr.mean, lambda x: [x.sum(), _count(x)], lambda s, n: _ratio(s.sum(), n.sum())
    ),
    "variance var_samp var": _spread(1, 1),
    "var_pop": _spread(0, 1),
    "stddev stddev_samp std stdev": _spread(1, 0.5),
    "stddev_pop": _spread(0, 0.5),
    "first first_value any_value": _end(pl.Expr.first),
    "last last_value": _end(pl.Expr.last),
    "min_by": _extreme_by(descending=False),
    "max_by": _extreme_by(descending=True),
    "median": A("f", pl.Expr.median),
    "percentile quantile_cont": A("fc", functools.partial(_percentile, _interpolated)),
    "percentile_approx approx_percentile quantile_disc": A(
        "nc|c", lambda x, shares, accuracy=None: _percentile(_nearest_rank, x, shares)
    ),
    "most_common mode": A("a", lambda x: x.drop_nulls().mode().max()),
    "collect_list array_agg": A("a", lambda x: x.drop_nulls().implode()),
    "collect_set": A("a", lambda x: x.drop_nulls().unique().sort().implode()),
    "string_agg listagg group_concat": A("s|c", _joined),
    "corr": A("ff", lambda a, b: pl.corr(a, b).fill_nan(None)),
    "covar_samp": A("ff", pl.cov),
    "covar_pop": A("ff", lambda a, b: pl.cov(a, b, ddof=0)),
    "skewness": A("f", pl.Expr.skew),
    "kurtosis": A("f", pl.Expr.kurtosis),
}
AGGREGATES = {name: aggregate for names, aggregate in _BY_NAMES.items() for name in names.split()}


_IN_SUMMARIES = AGGREGATES | {
    # SQL's `max` takes three times as long, to rank NaN above all numbers. This one skips it.
    "max": _repeatable("a", pl.Expr.max),
    "sum without NaN": A("n", _sum_of_numbers, lambda x: [_sum_of_numbers(x)], _sum),
}


def summary(
    rows: VertexSet, keys: Mapping[str, Attribute], /, **calls: tuple[str] | tuple[str, Attribute]
) -> Table:
    """GROUP BY without SQL text: `summary(rows, {"k": k}, n=("count",), top=("max", x))`."""
    reductions, inputs = [], dict[str, Attribute]()
    for name, (function, *arguments) in calls.items():
        inputs |= {argument.id: argument for argument in arguments}
        columns = [pl.col(argument.id) for argument in arguments]
        reductions.append(_IN_SUMMARIES[function].reduction(f"partial {name}", columns))
    distinct, values = group_by(list(keys.values()), Table(rows, inputs), reductions)
    return Table.of(**dict(zip([*keys, *calls], [*distinct, *values], strict=True)))
