"""Subqueries inside expressions: a single value, IN and EXISTS."""

import functools
from dataclasses import replace

import polars as pl
from sqlglot import exp

from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import ONE, Attribute
from kiteboxes.operations.expressions import derive_positions
from kiteboxes.operations.matching import match_rows
from kiteboxes.operations.rows import count, slice_rows
from kiteboxes.operations.selection import invert, take, unless_any
from kiteboxes.operations.sql.aggregates import summary
from kiteboxes.operations.sql.grouping import aggregates_in, is_count, summarize
from kiteboxes.operations.sql.joins import is_matched, matching, side_by_side
from kiteboxes.operations.sql.parsing import Node, require_only, unsupported, written
from kiteboxes.operations.sql.scope import Scope
from kiteboxes.operations.sql.sources import clause, source
from kiteboxes.operations.sql.translation import translate
from kiteboxes.operations.sql.values import UnknownColumn, Value, combine, comparable


def subquery_value(node: Node, outer: Scope) -> Value:
    query = node.args["query"] if isinstance(node, exp.In) else node.this
    try:
        table = outer.catalog.query(query)
    except UnknownColumn:
        query = query.unnest()
        if not isinstance(query, exp.Select) or outer.grouped:
            raise
        return _correlated(node, query, outer)
    if isinstance(node, exp.Exists):
        return Value.of(count(table.rows)).map(lambda rows: rows > 0)
    if len(table.columns) != 1:
        raise KiteboxesError(f"This subquery must select one column: {written(query)}")
    [column] = table.columns.values()
    if isinstance(node, exp.In):
        return _is_in(translate(node.this, outer), column, outer)
    return Value.of(_only(column))


def _only(column: Attribute) -> Attribute:
    if column.rows == ONE:
        return column
    first = take(column, slice_rows(column.rows, 0, 1))
    value = take(first, invert(derive_positions(pl.lit(0), first.rows, ONE)))
    return unless_any(
        value,
        offending=take(column, slice_rows(column.rows, 1, 1)),
        message="A subquery that is used as a value has more than one row. Its second is {}.",
    )


def _is_in(value: Value, column: Attribute, outer: Scope) -> Value:
    """As for a list, it is null where a null on either side leaves the answer open."""
    distinct = summary(column.rows, {"x": column})["x"]
    ours, theirs = comparable([value, Value.of(distinct)])
    found, _ = match_rows([ours.on(outer.rows)], [theirs.on(distinct.rows)], False)
    defined = summary(distinct.rows, {}, n=("count", distinct))["n"]

    def answer(x: pl.Expr, matched: pl.Expr, options: pl.Expr, defined: pl.Expr) -> pl.Expr:
        certain = matched | (options == 0) | (x.is_not_null() & (options == defined))
        return pl.when(certain).then(matched)

    facts = map(Value.of, [is_matched(found), count(distinct.rows), defined])
    return combine(answer, [value, *facts])


def _correlated(node: Node, query: exp.Select, outer: Scope) -> Value:
    """A subquery whose WHERE names columns of the query around it is a join with that query."""
    inner = source(query, outer.catalog)
    around = replace(outer, fields=[replace(field, hidden=True) for field in outer.fields])
    pairs = matching(around, inner, clause(query, "where"))
    joined = side_by_side(around, inner, pairs)
    for column in query.find_all(exp.Column):
        if column.parent_select is query and not column.is_star:
            translate(column, joined)  # A name that is in neither query is the likelier mistake.
    require_only(query, "expressions", "from_", "joins", "laterals", "where")
    if isinstance(node, exp.In):
        raise KiteboxesError("A subquery after IN cannot name outer columns. Use EXISTS.")
    calls, exists = aggregates_in(query.expressions), isinstance(node, exp.Exists)
    if exists and not calls:
        return Value.of(is_matched(pairs[0]))
    if exists or not calls or len(query.expressions) != 1:
        raise unsupported(query)
    within = functools.partial(translate, scope=joined)
    [owner], values = summarize(joined.rows, [pairs[0]], calls, within)
    group = invert(derive_positions(pl.col("row"), owner.rows, outer.rows, row=owner))
    results = [Value.of(take(value, group)) for value in values]
    filled = [
        (result.map(lambda n: n.fill_null(0)) if is_count(call) else result).on(outer.rows)
        for call, result in zip(calls, results, strict=True)
    ]
    groups = replace(joined, rows=outer.rows, grouped=True).knowing(calls, filled)
    return translate(query.expressions[0].unalias(), groups)
