"""Joining two scopes. Rows are in the order of the left side, and then of the right."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from sqlglot import exp

from kiteboxes.kernels.relational import Direction
from kiteboxes.metagraph import Attribute, Positions, VertexSet
from kiteboxes.operations.expressions import derive, derive_positions
from kiteboxes.operations.matching import cross_rows, match_rows
from kiteboxes.operations.rows import concat
from kiteboxes.operations.selection import invert, select, take
from kiteboxes.operations.sql.functions import FUNCTIONS
from kiteboxes.operations.sql.names import spellings
from kiteboxes.operations.sql.parsing import Node, conjuncts, require_only, unsupported
from kiteboxes.operations.sql.relational import order_by
from kiteboxes.operations.sql.scope import Field, Scope
from kiteboxes.operations.sql.translation import mask, translate
from kiteboxes.operations.sql.values import Value, comparable, unified

Pairs = tuple[Positions, Positions]


def join(left: Scope, right: Scope, node: exp.Join, where: Sequence[Node]) -> Scope:
    """`where` is applied later, but its equalities spare `FROM a, b` from making all pairs."""
    require_only(node, "this", "on", "using", "side", "kind", "method")
    kind = node.kind if node.kind in ("SEMI", "ANTI") else node.side or "INNER"
    if node.method not in ("", "NATURAL") or (node.side == "RIGHT" and kind != "RIGHT"):
        raise unsupported(node)
    shared = _shared_columns(left, right, node)
    conditions = [c for c in conjuncts(node.args.get("on")) if c != exp.true()]
    keys = [
        (Value.of(left.fields[i].attribute), Value.of(right.fields[j].attribute)) for i, j in shared
    ]
    if kind == "INNER" and not keys and not conditions:
        keys = [key for condition in where if (key := _key(condition, left, right))]
    pairs = matching(left, right, conditions, keys, keep_left=kind in ("LEFT", "FULL"))
    if kind in ("SEMI", "ANTI"):
        return left.where(is_matched(pairs[0], kind == "SEMI"))
    if kind in ("RIGHT", "FULL"):
        theirs, ours = _with_unmatched(pairs[1], pairs[0])
        pairs = ours, theirs
    return _with_merged(side_by_side(left, right, pairs), shared, len(left.fields), kind)


def matching(
    left: Scope,
    right: Scope,
    conditions: Sequence[Node],
    keys: Sequence[tuple[Value, Value]] = (),
    keep_left: bool = False,
) -> Pairs:
    """The pairs of rows with equal keys that meet the conditions."""
    found = [_key(condition, left, right) for condition in conditions]
    others = [condition for condition, key in zip(conditions, found, strict=True) if not key]
    sides = [comparable(key) for key in [*keys, *filter(None, found)]]
    if sides:
        ours, theirs = [s[0].on(left.rows) for s in sides], [s[1].on(right.rows) for s in sides]
        pairs = match_rows(ours, theirs, keep_left and not others)
        if not others:
            return pairs
    else:
        pairs = cross_rows(left.rows, right.rows)
    if others:
        pairs = _taken(pairs, select(mask(others, side_by_side(left, right, pairs))))
    if keep_left:
        pairs = _with_unmatched(*pairs)
        pairs = _taken(pairs, order_by([(pairs[0], Direction())], None))
    return pairs


def side_by_side(left: Scope, right: Scope, pairs: Pairs) -> Scope:
    fields = [*left.taken(pairs[0]).fields, *right.taken(pairs[1]).fields]
    return Scope(left.catalog, pairs[0].rows, fields)


def is_matched(positions: Positions, wanted: bool = True) -> Attribute:
    """For each row of `positions.into`, whether being pointed at is as `wanted`."""
    return derive(pl.col("row").is_not_null() == wanted, positions.into, row=invert(positions))


def _taken(pairs: Pairs, positions: Positions) -> Pairs:
    return take(pairs[0], positions), take(pairs[1], positions)


def _with_unmatched(own: Positions, other: Positions) -> Pairs:
    alone = select(is_matched(own, False))
    return concat([own, alone]), concat([other, _nowhere(alone.rows, other.into)])


def _nowhere(rows: VertexSet, into: VertexSet) -> Positions:
    return derive_positions(pl.lit(None, pl.Int64), rows, into)


def _key(condition: Node, left: Scope, right: Scope) -> tuple[Value, Value] | None:
    """The two sides of an equality that has the left columns on one and the right on the other."""
    if not isinstance(condition, exp.EQ) or condition.find(exp.Query, exp.Window):
        return None
    both = replace(left, fields=[*left.fields, *right.fields])

    def origins(node: Node) -> set[bool | None]:
        found = map(both.find, node.find_all(exp.Column))
        return {None if index is None else index < len(left.fields) for index in found}

    for ours, theirs in (condition.left, condition.right), (condition.right, condition.left):
        if origins(ours) == {True} and origins(theirs) == {False}:
            return translate(ours, left), translate(theirs, right)
    return None


def _shared_columns(left: Scope, right: Scope, node: exp.Join) -> list[tuple[int, int]]:
    """The fields that USING or NATURAL matches."""
    names = [name.name for name in node.args.get("using") or []]
    if node.method:
        theirs = [f.name for f in right.fields]
        names = [f.name for f in left.fields if not f.hidden and spellings(f.name, theirs)]

    def index(scope: Scope, name: str) -> int:
        found = scope.find(column := exp.column(name))
        if found is None:
            raise scope.unknown(column)
        return found

    return [(index(left, name), index(right, name)) for name in names]


def _with_merged(scope: Scope, shared: Sequence[tuple[int, int]], width: int, kind: str) -> Scope:
    """Each pair of shared columns shows as one, in front."""
    fields, merged = list(scope.fields), []
    for i, j in shared:
        both = [Value.of(fields[index].attribute) for index in (i, width + j)]
        value = FUNCTIONS["coalesce"](*unified(both)) if kind == "FULL" else both[kind == "RIGHT"]
        merged.append(Field(fields[i].name, value.on(scope.rows)))
        for index in (i, width + j):
            fields[index] = replace(fields[index], hidden=True)
    return replace(scope, fields=[*merged, *fields])
