"""Subqueries that name columns of the query around them are run once, as a join.

Each distinct combination of values in those columns is a case. The subquery is joined with the
cases, and each outer row looks up the answer for its case
(Neumann and Kemper, "Unnesting Arbitrary Queries", 2015).
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from kiteboxes.metagraph import Attribute, Positions, VertexSet
from kiteboxes.operations.expressions import derive, derive_positions, row_numbers
from kiteboxes.operations.grouping import group
from kiteboxes.operations.selection import invert, take
from kiteboxes.query.planning.pushdown import before_joins
from kiteboxes.query.planning.relational import summary
from kiteboxes.query.spelled_keys import unambiguous
from kiteboxes.query.sql.scope import CASE, Field, Scope
from kiteboxes.query.sql.translation import attribute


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
