"""Joining two scopes. Rows are in the order of the left side, and then of the right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl
from sqlglot import exp

from kiteboxes.metagraph import Attribute, Positions, Table, VertexSet
from kiteboxes.operations.expressions import derive, derive_positions, row_numbers
from kiteboxes.query.coercion import unified
from kiteboxes.query.functions import FUNCTIONS
from kiteboxes.query.names import matching_names
from kiteboxes.query.planning.plans import Condition, Join, Sides, plan_of, union_all
from kiteboxes.query.planning.pushdown import cross_product, joined
from kiteboxes.query.sql.conditions import conditions, equality, factored, filtered, needs_held_rows
from kiteboxes.query.sql.parsing import Node, conjuncts, require_only, unsupported
from kiteboxes.query.sql.scope import Field, Scope
from kiteboxes.query.sql.subqueries import correlate
from kiteboxes.query.values import Value

_LEFT_ROW, _FOUND = "\0left row", "\0found"


@dataclass(frozen=True)
class _Match:
    """What two rows must meet. In `using`, the right fields are numbered after the left ones."""

    on: Sequence[Node]
    using: Sequence[tuple[int, int]]


def join(left: Scope, right: Scope, node: exp.Join) -> Scope:
    require_only(node, "this", "on", "using", "side", "kind", "method")
    kind = node.kind if node.kind in ("SEMI", "ANTI") else node.side or "INNER"
    if node.method not in ("", "NATURAL") or (node.side == "RIGHT" and kind != "RIGHT"):
        raise unsupported(node)
    on = [condition for condition in conjuncts(node.args.get("on")) if condition != exp.true()]
    match = _Match(on, _shared_columns(left, right, node))
    if kind in ("SEMI", "ANTI"):
        return _having_partner(left, right, match, is_left=True, wanted=kind == "SEMI")
    scope = (_left_join if kind in ("LEFT", "FULL") else _inner_join)(left, right, match)
    if kind in ("RIGHT", "FULL"):
        alone = _having_partner(left, right, match, is_left=False, wanted=False)
        nulls = [replace(f, attribute=_null_like(f.attribute, alone.rows)) for f in left.fields]
        scope = _stacked(scope, replace(alone, fields=[*nulls, *alone.fields]))
    return _with_merged(scope, match.using, kind)


def crossed(left: Scope, right: Scope) -> Scope:
    """The cross product. If the sides are joins themselves, all their tables become one join."""
    scope, product = _crossed(left, right)
    if not plan_of(left.rows) and not plan_of(right.rows):
        return scope
    return scope.rearranged(lambda table: joined(Join(product), table))


def _crossed(left: Scope, right: Scope) -> tuple[Scope, Sides]:
    product = cross_product([left.rows, right.rows])
    ours, theirs = product.positions
    fields = [*left.taken(ours).fields, *right.taken(theirs).fields]
    return Scope(right.catalog, product.rows, fields), product


def _equalities(scope: Scope, pairs: Sequence[tuple[int, int]]) -> list[Condition]:
    values = [[Value.of(scope.fields[i].attribute) for i in pair] for pair in pairs]
    return [found for ours, theirs in values if (found := equality(ours, theirs, scope.rows))]


def _inner_join(left: Scope, right: Scope, match: _Match) -> Scope:
    scope = crossed(left, right)
    return filtered(scope.restricted(_equalities(scope, match.using)), match.on)


def _left_join(left: Scope, right: Scope, match: _Match) -> Scope:
    pairwise = _pairwise_left_join(left, right, match, once=False)
    return pairwise or _left_join_by_number(left, right, match)


def _pairwise_left_join(left: Scope, right: Scope, match: _Match, once: bool) -> Scope | None:
    """Gives None if the condition cannot be tested pair by pair."""
    scope, product = _crossed(left, right)
    nodes = [part for node in match.on for part in factored(node, scope)]
    on = [*_equalities(scope, match.using), *conditions(nodes, scope)]
    if not product.explains(condition.truth for condition in on):
        return None
    on = [replace(condition, on=1) for condition in on]
    plan = Join(product, on, optional=frozenset({1}), once=frozenset({1} if once else ()))
    return scope.rearranged(lambda table: joined(plan, table))


def semi_join(
    left: Scope,
    right: Scope,
    on: Sequence[Node],
    wanted: bool,
    using: Sequence[tuple[int, int]] = (),
) -> Scope | None:
    """A semi join or, unless `wanted`, an anti join, that is tested as the left rows are joined."""
    marker = Field(_FOUND, derive(pl.lit(True), right.rows), hidden=True)
    marked = replace(right, fields=[*right.fields, marker])
    scope = _pairwise_left_join(left, marked, _Match(on, using), once=True)
    if scope is None:
        return None
    test = derive(pl.col("x").is_not_null() == wanted, scope.rows, x=scope.fields[-1].attribute)
    scope = replace(left, rows=scope.rows, fields=scope.fields[: len(left.fields)])
    return scope.restricted([Condition(test)])


def _left_join_by_number(left: Scope, right: Scope, match: _Match) -> Scope:
    """A left join whose condition needs the pairs to be held, such as a subquery on both sides.

    It makes the inner join first, and then joins that back to the left rows by their numbers.
    """
    width, number = len(left.fields), Field(_LEFT_ROW, row_numbers(left.rows), hidden=True)
    numbered = replace(left, fields=[*left.fields, number])
    using = [(i, j + 1) for i, j in match.using]
    pairs = _inner_join(numbered, right, replace(match, using=using))
    partners = replace(pairs, fields=pairs.fields[width:])
    scope = _left_join(numbered, partners, _Match([], [(width, width + 1)]))
    return replace(scope, fields=[*scope.fields[:width], *scope.fields[width + 2 :]])


def _having_partner(left: Scope, right: Scope, match: _Match, is_left: bool, wanted: bool) -> Scope:
    """The rows of one side that match some row of the other, or those that match none."""
    own, start = (left, 0) if is_left else (right, len(left.fields))
    both = replace(left, fields=[*left.fields, *right.fields])
    named = {i for pair in match.using for i in pair}
    for column in (column for node in match.on for column in node.find_all(exp.Column)):
        named.update(both.candidates(column), both.candidates(both.struct_of(column) or column))
    used = [i for i in range(len(own.fields)) if start + i in named]
    correlation = correlate(own, used)
    number, *values = correlation.cases.fields
    # The fields keep their places and names. Those that the match does not read are null.
    nothing = derive(pl.lit(None), correlation.cases.rows)
    attributes = {i: value.attribute for i, value in zip(used, values, strict=True)}
    fields = [replace(f, attribute=attributes.get(i, nothing)) for i, f in enumerate(own.fields)]
    cases = replace(correlation.cases, fields=[*fields, number])
    if is_left:
        using = [(i, j + 1) for i, j in match.using]
        case = _inner_join(cases, right, replace(match, using=using)).fields[len(fields)]
    else:
        case = _inner_join(left, cases, match).fields[-1]
    found = correlation.has_rows(case.attribute)
    test = derive(pl.col("found") == wanted, own.rows, found=found)
    would_hold = is_left and needs_held_rows(test)
    without_holding = semi_join(left, right, match.on, wanted, match.using) if would_hold else None
    return without_holding or own.restricted([Condition(test)])


def _null_like(model: Attribute, rows: VertexSet) -> Attribute:
    null = pl.lit(None, model.dtype)
    if isinstance(model, Positions):
        return derive_positions(null, rows, model.into)
    return derive(null, rows)


def _stacked(first: Scope, second: Scope) -> Scope:
    branches = [
        Table(scope.rows, {str(i): field.attribute for i, field in enumerate(scope.fields)})
        for scope in (first, second)
    ]
    rows = union_all(branches)
    fields = [replace(field, attribute=rows[str(i)]) for i, field in enumerate(first.fields)]
    return replace(first, rows=rows.rows, fields=fields)


def _shared_columns(left: Scope, right: Scope, node: exp.Join) -> list[tuple[int, int]]:
    """The fields that USING or NATURAL matches."""
    names = [name.name for name in node.args.get("using") or []]
    if node.method:
        theirs = [f.name for f in right.fields]
        names = [f.name for f in left.fields if f.is_shown and matching_names(f.name, theirs)]
    return [(left.require(c), len(left.fields) + right.require(c)) for c in map(exp.column, names)]


def _with_merged(scope: Scope, shared: Sequence[tuple[int, int]], kind: str) -> Scope:
    """Each pair of shared columns shows as one, in front."""
    fields, merged = list(scope.fields), []
    for pair in shared:
        both = [Value.of(fields[index].attribute) for index in pair]
        value = FUNCTIONS["coalesce"](*unified(both)) if kind == "FULL" else both[kind == "RIGHT"]
        merged.append(Field(fields[pair[0]].name, value.on(scope.rows)))
        for index in pair:
            fields[index] = replace(fields[index], hidden=True)
    return replace(scope, fields=[*merged, *fields])
