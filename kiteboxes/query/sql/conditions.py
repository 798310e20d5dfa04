"""WHERE, ON and HAVING as separate conditions, each of which can go to its own place in a join."""

from collections.abc import Callable, Sequence

import polars as pl
from sqlglot import exp

from kiteboxes.metagraph import Attribute, VertexSet
from kiteboxes.query.coercion import comparable
from kiteboxes.query.functions import FUNCTIONS
from kiteboxes.query.planning.plans import Condition, Joined, plan_of
from kiteboxes.query.planning.pushdown import before_joins
from kiteboxes.query.spelled_keys import unambiguous, unambiguous_sides
from kiteboxes.query.sql.parsing import Node, conjuncts, explaining, is_call, operands
from kiteboxes.query.sql.scope import Scope
from kiteboxes.query.sql.translation import mask, translate
from kiteboxes.query.values import Value


def filtered(
    scope: Scope,
    nodes: Sequence[Node],
    without_holding: Callable[[Scope, Node], Scope | None] = lambda scope, node: None,
) -> Scope:
    """The rows that meet all the conditions.

    If a subquery would need joined rows to be held, `without_holding` gets the first try at it.
    """
    if not nodes:
        return scope
    if not plan_of(scope.rows) or any(map(_has_window, nodes)):
        return scope.where(mask(nodes, scope))
    nodes = [part for node in nodes for part in factored(node, scope)]
    # These may need the joined rows themselves, so the other conditions cut those down first.
    late = [node for node in nodes if node.find(exp.Query) or _is_random(node)]
    early = [node for node in nodes if all(node is not other for other in late)]
    scope = scope.restricted(conditions(early, scope))
    for node in late:
        found = conditions([node], scope)
        other_way = without_holding(scope, node) if needs_held_rows(found[0].truth) else None
        scope = other_way or scope.restricted(found)
    return scope


def needs_held_rows(attribute: Attribute) -> bool:
    plan = plan_of(attribute.rows)
    return isinstance(plan, Joined) and not plan.result.explains([attribute])


def _has_window(node: Node) -> bool:
    own = node.walk(prune=lambda part: isinstance(part, exp.Query))
    return any(isinstance(part, exp.Window) for part in own)


def _is_random(node: Node) -> bool:
    return any(is_call(part, "rand", "random") for part in node.walk())


def factored(node: Node, scope: Scope) -> list[Node]:
    """`(a and b) or (a and c)` is the conditions `a` and `b or c`."""
    if not isinstance(node, exp.Or) or _is_random(node):
        return [node]
    options = [
        {_canonical(c, scope): c for c in conjuncts(option)} for option in operands(node, exp.Or)
    ]
    common = {key: c for key, c in options[0].items() if all(key in other for other in options)}
    if not common:
        return [node]
    rests = [[c for key, c in option.items() if key not in common] for option in options]
    return [*common.values(), *([_any_of(rests)] if all(rests) else [])]


def _canonical(node: Node, scope: Scope) -> object:
    """Like the scope's canonical form, and `a = b` is the same as `b = a`."""
    if isinstance(node, exp.EQ):
        return frozenset(map(scope.canonical, [node.this, node.expression]))
    return scope.canonical(node)


def _any_of(options: Sequence[Sequence[Node]]) -> Node:
    return exp.or_(*(exp.and_(*option) for option in options))


def conditions(nodes: Sequence[Node], scope: Scope) -> list[Condition]:
    own = [_condition(node, scope) for node in nodes]
    return [*own, *(Condition(truth) for node in nodes for truth in _implied(node, scope))]


def _condition(node: Node, scope: Scope) -> Condition:
    truth = mask([node], scope)
    if not isinstance(node, exp.EQ | exp.NullSafeEQ):
        return Condition(truth)
    with explaining(node):
        sides = translate(node.this, scope), translate(node.expression, scope)
        found = equality(*sides, scope.rows, null_safe=isinstance(node, exp.NullSafeEQ))
    return found or Condition(truth)


def equality(
    left: Value, right: Value, rows: VertexSet, null_safe: bool = False
) -> Condition | None:
    """The condition with its keys, unless one of the values is a constant."""
    if left.rows != rows or right.rows != rows:
        return None
    both = [left.on(rows), right.on(rows)]
    if isinstance(plan_of(before_joins(both)[0][0].rows), Joined):
        left, right = (
            value if new == old else Value.of(new)
            for value, old, new in zip((left, right), both, unambiguous(both), strict=True)
        )
    else:
        left, right = unambiguous_sides(left, right)
    truth = FUNCTIONS["<=>" if null_safe else "="](left, right).on(rows)
    keys = comparable([left, right])
    if null_safe:
        keys = [key.map(lambda x: pl.struct(key=x)) for key in keys]
    ours, theirs = (key.on(rows) for key in keys)
    return Condition(truth, (ours, theirs) if ours.dtype == theirs.dtype != pl.Null else None)


def _implied(node: Node, scope: Scope) -> list[Attribute]:
    """From `(a.x = 1 and b.y = 2) or (a.x = 3 and b.y = 4)` follows `a.x = 1 or a.x = 3`."""
    plan = plan_of(scope.rows)
    if not isinstance(node, exp.Or) or not isinstance(plan, Joined) or _is_random(node):
        return []
    options = [conjuncts(option) for option in operands(node, exp.Or)]
    if all(len(option) == 1 for option in options) or node.find(exp.Query):
        return []
    read = [[(c, plan.result.read_by(mask([c], scope))) for c in option] for option in options]
    implied = []
    for side in range(len(plan.result.positions)):
        own = [[c for c, sides in option if sides == {side}] for option in read]
        if all(own) and own != options:
            implied.append(mask([_any_of(own)], scope))
    return implied
