"""Subqueries inside expressions: a single value, IN and EXISTS.

One that names columns of the query around it runs only once, as a join. Each distinct combination
of values in those columns is a case. The subquery is joined with the cases, and each outer row
looks up the answer for its case (Neumann and Kemper, "Unnesting Arbitrary Queries", 2015).
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl
from sqlglot import exp

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.aggregate_functions import count, first
from kiteboxes.metagraph import ONE, Attribute, Positions, Table, VertexSet
from kiteboxes.operations.aggregation import measure
from kiteboxes.operations.expressions import derive, derive_positions, row_numbers
from kiteboxes.operations.grouping import group
from kiteboxes.operations.joining import match_rows
from kiteboxes.operations.rows import slice_rows
from kiteboxes.operations.selection import invert, select, take, unless_any
from kiteboxes.query.coercion import comparable
from kiteboxes.query.planning.pushdown import before_joins
from kiteboxes.query.planning.relational import summary
from kiteboxes.query.spelled_keys import unambiguous
from kiteboxes.query.sql.parsing import Node, UnknownName, as_sql
from kiteboxes.query.sql.scope import CASE, Field, Scope
from kiteboxes.query.sql.translation import attribute
from kiteboxes.query.values import Value, combine

_TOO_MANY = "A subquery that is used as a value has more than one row."


@dataclass(frozen=True)
class Correlation:
    cases: Scope
    """A row for each distinct combination of the outer columns, numbered in the field CASE."""
    members: Positions
    """The case of each outer row. If those come from a join, it may be on one of its sides."""
    way: Sequence[Positions]
    """Taking these in turn leads from the rows of `members` to the outer rows."""
    others: Sequence[Attribute]
    """Further outer values, on the rows of `members`."""

    def spread(self, values: Attribute) -> Attribute:
        """Values of the cases, or of the rows of `members`, on the outer rows."""
        way = self.way if values.rows == self.members.rows else [self.members, *self.way]
        return functools.reduce(take, way, values)

    def has_rows(self, case: Attribute) -> Attribute:
        """For each outer row, whether its case is among these."""
        found = summary(case.rows, {CASE: case})[CASE]
        first = rows_of_cases(found, self.cases.rows)
        return self.spread(derive(pl.col("row").is_not_null(), self.cases.rows, row=first))


def subquery_value(node: Node, outer: Scope) -> Value:
    query = node.args["query"] if isinstance(node, exp.In) else node.this
    sought = [attribute(node.this, outer)] if isinstance(node, exp.In) else []
    table, correlation = _planned(query, outer, sought)
    if isinstance(node, exp.Exists):
        if correlation:
            return Value.of(correlation.has_rows(table[CASE]))
        return Value.of(summary(table.rows, {}, n=measure(count))["n"]).map(lambda rows: rows > 0)
    columns = [column for name, column in table.columns.items() if name != CASE]
    if len(columns) != 1:
        raise KiteboxesError(f"This subquery must select one column: {as_sql(query)}")
    if not correlation:
        return Value.of(_is_in(sought[0], columns[0]) if sought else _only(columns[0]))
    answer = _is_in_own_case if sought else _only_of_each_case
    return Value.of(correlation.spread(answer(correlation, table[CASE], columns[0])))


def _planned(
    query: Node, outer: Scope, sought: Sequence[Attribute]
) -> tuple[Table, Correlation | None]:
    """Plans the subquery again for each column of the outer query that it turns out to name."""
    catalog, fields = outer.catalog.inside(outer), list[int]()
    while True:
        correlation = correlate(outer, fields, sought) if fields else None
        try:
            return catalog.query(query, correlation.cases if correlation else None), correlation
        except UnknownName as error:
            index = outer.find(error.column)
            if index is None and (struct := outer.struct_of(error.column)):
                index = outer.find(struct)
            if index is None:
                raise
            if index in fields:
                raise KiteboxesError(
                    f"A table in a subquery's FROM or WITH cannot name the outer column "
                    f"{as_sql(error.column)}. Move that condition to the subquery's WHERE."
                ) from None
            fields.append(index)


def _only(column: Attribute) -> Attribute:
    if column.rows == ONE:
        return column
    first = take(column, slice_rows(column.rows, 0, 1))
    value = take(first, invert(derive_positions(pl.lit(0), first.rows, ONE)))
    second = take(column, slice_rows(column.rows, 1, 1))
    return unless_any(value, offending=second, message=f"{_TOO_MANY} Its second is {{}}.")


def _only_of_each_case(correlation: Correlation, case: Attribute, column: Attribute) -> Attribute:
    if case.rows == correlation.cases.rows:
        return column
    found = summary(case.rows, {CASE: case}, rows=measure(count), value=measure(first, column))
    several = select(derive(pl.col("rows") > 1, found.rows, rows=found["rows"]))
    value = unless_any(
        found["value"],
        offending=take(found["value"], several),
        message=f"{_TOO_MANY} It has several where its first is {{}}.",
    )
    return take(value, rows_of_cases(found[CASE], correlation.cases.rows))


def _is_in(value: Attribute, column: Attribute) -> Attribute:
    [value], way = before_joins([value])
    value, column = unambiguous([value, column])
    options = summary(column.rows, {"x": column})
    counts = summary(options.rows, {}, all=measure(count), defined=measure(count, options["x"]))
    answer = _membership({"x": value}, options, counts["all"], counts["defined"])
    return functools.reduce(take, way, answer)


def _is_in_own_case(correlation: Correlation, case: Attribute, column: Attribute) -> Attribute:
    value, column = unambiguous([*correlation.others, column])
    options = summary(column.rows, {CASE: case, "x": column})
    counts = summary(
        options.rows,
        {CASE: options[CASE]},
        all=measure(count),
        defined=measure(count, options["x"]),
    )
    own = take(rows_of_cases(counts[CASE], correlation.cases.rows), correlation.members)
    sought = {CASE: correlation.members, "x": value}
    return _membership(sought, options, take(counts["all"], own), take(counts["defined"], own))


def _membership(
    sought: Mapping[str, Attribute], options: Table, count: Attribute, defined: Attribute
) -> Attribute:
    """Whether `x` is among the options. It is null where a null leaves the answer open.

    `count` is the number of options, and `defined` the number of those that are not null.
    """
    rows = sought["x"].rows
    keys = [comparable([Value.of(key), Value.of(options[name])]) for name, key in sought.items()]
    ours, theirs = [key.on(rows) for key, _ in keys], [key.on(options.rows) for _, key in keys]
    pair = invert(match_rows(ours, theirs).src)

    def answer(x: pl.Expr, pair: pl.Expr, count: pl.Expr, defined: pl.Expr) -> pl.Expr:
        matched = pair.is_not_null()
        certain = matched | (count.fill_null(0) == 0) | (x.is_not_null() & (count == defined))
        return pl.when(certain).then(matched)

    return combine(answer, [Value.of(a) for a in (sought["x"], pair, count, defined)]).on(rows)


def correlate(outer: Scope, fields: Sequence[int], others: Sequence[Attribute] = ()) -> Correlation:
    named = [attribute(outer.column(i), outer) for i in fields]
    constant = derive(pl.lit(0), outer.rows)
    (constant, *moved), way = before_joins([constant, *named, *others])
    keys = moved[: len(named)]
    [members] = group(
        [unambiguous([key])[0] for key in keys] or [constant], keep_nulls=True
    ).members
    first = invert(members)
    visible = [
        replace(outer.fields[i], attribute=take(key, first), level=outer.fields[i].level + 1)
        for i, key in zip(fields, keys, strict=True)
    ]
    number = Field(CASE, row_numbers(members.into), level=1)
    cases = Scope(outer.catalog, members.into, [number, *visible])
    return Correlation(cases, members, way, moved[len(named) :])


def case_positions(case: Attribute, cases: VertexSet) -> Positions:
    return derive_positions(pl.col("case"), case.rows, cases, case=case)


def rows_of_cases(case: Attribute, cases: VertexSet) -> Positions:
    """For each case, the first row that has its number, or null."""
    return invert(case_positions(case, cases))
