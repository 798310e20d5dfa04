"""How each aggregate is computed, at once or in parts.

No result depends on the partitions or the threads. Charts use this too, so it needs no SQL parser.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import exact_sums
from kiteboxes.kernels.sql import moments, numbers
from kiteboxes.kernels.sql.calling import call
from kiteboxes.kernels.sql.relational import COPIES
from kiteboxes.metagraph import Attribute, Table, VertexSet
from kiteboxes.query.sql import totals
from kiteboxes.query.sql.relational import Reduction, group_by
from kiteboxes.query.sql.totals import Operand, ratio


@dataclass(frozen=True)
class Part:
    """Something that each partition can work out about its own rows of a group."""

    of_rows: pl.Expr
    combine: Callable[[pl.Expr], pl.Expr]
    """Makes one from several."""
    of_copies: pl.Expr | None = None
    """Like `of_rows`, where each row stands for COPIES equal ones."""


@dataclass(frozen=True)
class Merging:
    """An aggregate that is a function of some parts."""

    parts: Sequence[Part]
    finish: Callable[..., pl.Expr] = lambda part: part
    ordered: bool = False
    whole: pl.Expr | None = None
    """A quicker way for when all the rows are at hand."""


Plan = Merging | pl.Expr
"""An expression needs all the rows of a group at once."""


def reduction(plan: Plan, name: str) -> Reduction:
    """`name` starts the names of the partial results."""
    if isinstance(plan, pl.Expr):
        return Reduction(plan)
    parts = {f"{name} {i}": part for i, part in enumerate(plan.parts)}
    combined = {name: part.combine(pl.col(name)) for name, part in parts.items()}
    weighted = {name: part.of_copies for name, part in parts.items() if part.of_copies is not None}
    return Reduction(
        whole=_whole(plan),
        partial={name: part.of_rows for name, part in parts.items()},
        merge=plan.finish(*combined.values()),
        combine=combined,
        weighted=weighted if len(weighted) == len(parts) else None,
        ordered=plan.ordered,
    )


def _whole(plan: Plan) -> pl.Expr:
    if isinstance(plan, pl.Expr):
        return plan
    return plan.finish(*(p.of_rows for p in plan.parts)) if plan.whole is None else plan.whole


def _elements(lists: pl.Expr) -> pl.Expr:
    return lists.list.explode(empty_as_null=False, keep_nulls=False)


def _idempotent(reduce: Callable[[pl.Expr], pl.Expr], x: pl.Expr) -> Merging:
    """For a function that can aggregate its own results, and to which repeats do not matter."""
    return Merging([Part(reduce(x), reduce, reduce(x))])


# Counting and adding.


def _rows(where: pl.Expr | None = None) -> Part:
    copies = pl.col(COPIES).cast(pl.Int128)
    if where is None:
        return Part(pl.len().cast(pl.Int128), pl.Expr.sum, copies.sum())
    return Part(where.sum().cast(pl.Int128), pl.Expr.sum, (copies * where.cast(pl.Int128)).sum())


def _counting(rows: Part, whole: pl.Expr) -> Merging:
    finish = functools.partial(call, numbers.fitted, pl.Int64, dtype=pl.Int64())
    return Merging([rows], finish, whole=whole.cast(pl.Int64))


def count(*columns: Operand) -> Merging:
    if not columns:
        return _counting(_rows(), pl.len())
    complete = pl.all_horizontal(column.expr.is_not_null() for column in columns)
    return _counting(_rows(complete), complete.sum() if columns[1:] else columns[0].expr.count())


def count_if(x: Operand) -> Merging:
    return _counting(_rows(x.expr), x.expr.sum())


def _float_sum(x: pl.Expr) -> Part:
    return Part(
        _per_group(exact_sums.partial(x)),
        lambda sums: _per_group(exact_sums.partial(exact_sums.terms(sums))),
    )


def _per_group(result: pl.Expr) -> pl.Expr:
    """Polars forgets that a kernel gave one value a group, and would go on group by group."""
    return result.first()


def _rounded(partial: pl.Expr) -> pl.Expr:
    return _per_group(call(exact_sums.totals, pl.Float64, partial))


def _exact_sums(x: Operand) -> list[Part]:
    terms = totals.terms(x)
    # With up to 2^63 copies, only values of 64 bits are sure not to wrap around.
    narrow = x.dtype in (pl.Int64, pl.Duration)
    weighted = (terms[0] * pl.col(COPIES).cast(pl.Int128)).sum() if narrow else None
    return [Part(term.sum(), pl.Expr.sum, weighted) for term in terms]


def total(x: Operand) -> Merging:
    if x.dtype.is_float():
        return Merging([_float_sum(x.expr)], _rounded, whole=exact_sums.total(x.expr))

    def finish(n: pl.Expr, *sums: pl.Expr) -> pl.Expr:
        return pl.when(n > 0).then(totals.total(x, *sums))

    return Merging([_rows(x.expr.is_not_null()), *_exact_sums(x)], finish)


def mean(x: Operand) -> Merging:
    defined = _rows(x.expr.is_not_null())
    if x.dtype.is_float():
        return Merging([defined, _float_sum(x.expr)], lambda n, sums: ratio(_rounded(sums), n))
    return Merging([defined, *_exact_sums(x)], functools.partial(totals.mean, x))


# Spread and shape.


def _product_sums(a: pl.Expr, b: pl.Expr) -> list[Part]:
    return [_float_sum(a * b), _float_sum(call(moments.product_errors, pl.Float64, a, b))]


def _comoment(n: pl.Expr, a: pl.Expr, b: pl.Expr, products: pl.Expr, errors: pl.Expr) -> pl.Expr:
    return _per_group(call(moments.comoment, pl.Float64, n, a, b, products, errors))


def _per_pair(comoment: pl.Expr, n: pl.Expr, lost_degrees: int) -> pl.Expr:
    return ratio(comoment, n.cast(pl.Float64) * (n - lost_degrees))


def spread(lost_degrees: int, root: bool, x: Operand) -> Merging:
    def finish(n: pl.Expr, sums: pl.Expr, *squares: pl.Expr) -> pl.Expr:
        variance = _per_pair(_comoment(n, sums, sums, *squares), n, lost_degrees).abs()
        return variance.sqrt() if root else variance

    values = x.expr.cast(pl.Float64)
    defined = _rows(values.is_not_null())
    return Merging([defined, _float_sum(values), *_product_sums(values, values)], finish)


def _paired(a: Operand, b: Operand) -> tuple[pl.Expr, pl.Expr, list[Part]]:
    """Both on the rows that have both, with their count, their sums and that of their products."""
    both = a.expr.is_not_null() & b.expr.is_not_null()
    x, y = pl.when(both).then(a.expr), pl.when(both).then(b.expr)
    return x, y, [_rows(both), _float_sum(x), _float_sum(y), *_product_sums(x, y)]


def covariance(lost_degrees: int, a: Operand, b: Operand) -> Merging:
    *_, parts = _paired(a, b)
    return Merging(parts, lambda n, *sums: _per_pair(_comoment(n, *sums), n, lost_degrees))


def correlation(a: Operand, b: Operand) -> Merging:
    def finish(n: pl.Expr, of_x: pl.Expr, of_y: pl.Expr, *sums: pl.Expr) -> pl.Expr:
        spreads = _comoment(n, of_x, of_x, *sums[2:4]) * _comoment(n, of_y, of_y, *sums[4:])
        return ratio(_comoment(n, of_x, of_y, *sums[:2]), spreads.sqrt())

    x, y, parts = _paired(a, b)
    return Merging([*parts, *_product_sums(x, x), *_product_sums(y, y)], finish)


def standard_moment(power: int, x: Operand) -> pl.Expr:
    """Null where all the values are equal. Measuring from the first makes that exact."""
    values = x.expr - x.expr.drop_nulls().first()
    deviations = values - _per_group(exact_sums.mean(values))
    squares = deviations * deviations
    powers = squares * (deviations if power == 3 else squares)
    moment, variance = (_per_group(exact_sums.mean(each)) for each in (powers, squares))
    return ratio(moment, variance ** (power / 2))


def percentiles(one: Callable[[Operand, float], pl.Expr], x: Operand, shares: Any) -> pl.Expr:
    if isinstance(shares, list) and shares:
        each = pl.concat_list(percentiles(one, x, share) for share in shares)
        return pl.when(x.expr.count() > 0).then(each)
    if not isinstance(shares, int | float) or not 0 <= shares <= 1:
        raise KiteboxesError(f"A percentile must be from 0 to 1, not {shares!r}.")
    return one(x, shares)


def median(x: Operand) -> pl.Expr:
    return x.expr.median()


def interpolated(x: Operand, share: float) -> pl.Expr:
    return x.expr.quantile(share, "linear")


def nearest_rank(x: Operand, share: float) -> pl.Expr:
    rank = (x.expr.count() * share - 1e-9).ceil().cast(pl.Int64).clip(1)
    return x.expr.drop_nulls().sort().get(rank - 1, null_on_oob=True)


# Picking values.


def least(dtype: pl.DataType, x: pl.Expr) -> pl.Expr:
    return x.drop_nulls().sort().first() if dtype.is_nested() else x.min()


def greatest(dtype: pl.DataType, x: pl.Expr) -> pl.Expr:
    return x.drop_nulls().sort().last() if dtype.is_nested() else x.nan_max()


def extreme(pick: Callable[..., pl.Expr], x: Operand) -> Merging:
    return _idempotent(functools.partial(pick, x.dtype), x.expr)


def extreme_by(pick: Callable[..., pl.Expr], x: Operand, by: Operand) -> Merging:
    """A tie goes to the first row."""

    def best(values: pl.Expr, keys: pl.Expr) -> pl.Expr:
        return values.filter(keys == pick(by.dtype, keys)).first()

    pair = best(pl.struct(value=x.expr, key=by.expr), by.expr)
    part = Part(pair, lambda pairs: best(pairs, pairs.struct.field("key")))
    return Merging([part], lambda p: p.struct.field("value"), True, best(x.expr, by.expr))


def end(
    pick: Callable[..., pl.Expr],
    x: Operand,
    ignore_nulls: bool = False,
    wanted: Operand | None = None,
) -> Merging:
    """In a struct, a null value differs from no row at all."""
    values = x.expr.filter(wanted.expr) if wanted else x.expr
    values = values.drop_nulls() if ignore_nulls else values
    part = Part(pick(pl.struct(value=values)), lambda ends: pick(ends.drop_nulls()))
    return Merging([part], lambda end: end.struct.field("value"), True, pick(values))


def joined(x: Operand, separator: str = ",") -> pl.Expr:
    return pl.when(x.expr.count() > 0).then(x.expr.str.join(separator))


def collect_set(x: Operand) -> Merging:
    return Merging([distinct_values(x)], lambda values: values.list.drop_nulls().list.sort())


def distinct_values(x: Operand, ordered: bool = False) -> Part:
    def distinct(values: pl.Expr) -> pl.Expr:
        return values.unique(maintain_order=ordered).implode()

    return Part(distinct(x.expr), lambda lists: distinct(_elements(lists)), distinct(x.expr))


def count_distinct(x: Operand) -> Merging:
    whole = (x.expr.n_unique() - x.expr.has_nulls()).cast(pl.Int64)
    return Merging(
        [distinct_values(x)], lambda v: v.list.drop_nulls().list.len().cast(pl.Int64), whole=whole
    )


def of_distinct(plan: Callable[..., Plan], x: Operand, *constants: Any) -> Merging:
    """The aggregate of each value once, in the order of their first rows."""

    def of_values(values: pl.Expr) -> pl.Expr:
        return _whole(plan(x._replace(expr=values), *constants))

    plain = plan(x, *constants)
    ordered = isinstance(plain, pl.Expr) or plain.ordered
    return Merging(
        [distinct_values(x, ordered)],
        lambda lists: lists.list.agg(of_values(pl.element())),
        ordered,
        whole=of_values(x.expr.unique(maintain_order=ordered)),
    )


_IN_SUMMARIES: dict[str, Callable[..., Plan]] = {
    "count": count,
    "sum": total,
    "sum without NaN": lambda x: total(Operand(x.expr.cast(float).fill_nan(None), pl.Float64())),
    "avg": mean,
    "median": median,
    "first": functools.partial(end, pl.Expr.first),
    "variance": functools.partial(spread, 1, False),
    "var_pop": functools.partial(spread, 0, False),
    "stddev": functools.partial(spread, 1, True),
    "stddev_pop": functools.partial(spread, 0, True),
    "min": functools.partial(extreme, least),
    # SQL's `max` takes three times as long, to rank NaN above all numbers. This one skips it.
    "max": lambda x: _idempotent(pl.Expr.max, x.expr),
}


def summary(
    rows: VertexSet, keys: Mapping[str, Attribute], /, **calls: tuple[str] | tuple[str, Attribute]
) -> Table:
    """GROUP BY without SQL text: `summary(rows, {"k": k}, n=("count",), top=("max", x))`."""
    reductions, inputs = [], dict[str, Attribute]()
    for name, (function, *arguments) in calls.items():
        inputs |= {argument.id: argument for argument in arguments}
        plan = _IN_SUMMARIES[function](*(Operand(pl.col(a.id), a.dtype) for a in arguments))
        reductions.append(reduction(plan, f"partial {name}"))
    distinct, results = group_by(list(keys.values()), Table(rows, inputs), reductions)
    return Table.of(**dict(zip([*keys, *calls], [*distinct, *results], strict=True)))
