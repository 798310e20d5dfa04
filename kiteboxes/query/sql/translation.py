"""From the syntax tree of an expression to its `Value`."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import polars as pl
from sqlglot import exp

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.metagraph import Attribute
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations.rows import random_streams, random_uniform
from kiteboxes.query.casts import as_condition, cast, read_as
from kiteboxes.query.coercion import comparable
from kiteboxes.query.dtypes import decimal_type
from kiteboxes.query.functions import FUNCTIONS, intervals
from kiteboxes.query.functions.aggregating import AGGREGATES
from kiteboxes.query.functions.declaring import Parameters, constant_integer
from kiteboxes.query.functions.logic import choice, first_defined, only_where
from kiteboxes.query.spelled_keys import unambiguous, unambiguous_sides
from kiteboxes.query.sql import grouping
from kiteboxes.query.sql.column_references import column_value
from kiteboxes.query.sql.literals import cast_type, constant_in, interval_in
from kiteboxes.query.sql.parsing import (
    Node,
    as_sql,
    explaining,
    is_call,
    require_only,
    unsupported,
    without_brackets,
)
from kiteboxes.query.sql.scope import Scope
from kiteboxes.query.sql.windows import window
from kiteboxes.query.values import Value, combine

_BINARY: dict[type, str] = {
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div",
    exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^", exp.DPipe: "concat",
    exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=",
    exp.NullSafeEQ: "<=>", exp.NullSafeNEQ: "is distinct from", exp.Is: "<=>",
    exp.Like: "like", exp.ILike: "ilike", exp.RegexpLike: "rlike",
}  # fmt: skip
_SYNTAX: dict[type, tuple[str, ...]] = {
    **{kind: (name, "this", "expression") for kind, name in _BINARY.items()},
    exp.Neg: ("negative", "this"),
    exp.Not: ("not", "this"),
    exp.BitwiseNot: ("~", "this"),
    exp.Between: ("between", "this", "low", "high"),
    exp.Substring: ("substring", "this", "start", "length"),
    exp.StrPosition: ("instr", "this", "substr"),
}
"""Syntax that stands for a function: its name, and the parts that are its arguments."""

_CLOCKS = ("now", "current_date", "current_timestamp")
_SEED = Parameters([constant_integer], optional=1)


def translate(node: Node, scope: Scope) -> Value:
    return _Translator(scope).value(node)


def attribute(node: Node, scope: Scope) -> Attribute:
    return translate(node, scope).on(scope.rows)


def mask(conditions: Sequence[Node], scope: Scope) -> Attribute:
    """True where all the conditions are. None fails on a row that an earlier one rejects."""
    translator, truths = _Translator(scope), []
    for condition in conditions:
        truths.append(as_condition(translator.value(condition)))
        translator = translator.where(truths[-1])
    return combine(pl.all_horizontal, truths).on(scope.rows)


@dataclass(frozen=True)
class _Translator:
    scope: Scope
    reached: Value | None = None
    """Within CASE, AND and the like, true on the rows whose result depends on this part."""

    def where(self, condition: Value) -> "_Translator":
        both = combine(operator.and_, [self.reached, condition]) if self.reached else condition
        return replace(self, reached=both)

    def unless(self, condition: Value) -> "_Translator":
        return self.where(condition.map(lambda met: ~met.fill_null(False)))

    def value(self, node: Node) -> Value:
        node, scope = without_brackets(node), self.scope
        if scope.known and (known := scope.known.get(scope.canonical(node))):
            return Value.of(known)
        match node:
            case exp.Column():
                return column_value(node, scope, translate)
            case exp.Boolean():
                return Value.literal(node.this)
            case exp.Null():
                return Value.literal(None)
            case exp.Subquery() | exp.Exists():
                return scope.catalog.subquery(node, scope)
        with explaining(node):
            if (constant := constant_in(node)) is not None:
                return Value.literal(constant)
            return self._compound(node).checked()

    def _call(self, name: str, *nodes: Node | None) -> Value:
        return self._apply(name, [self.value(node) for node in nodes if node is not None])

    def _apply(self, name: str, arguments: Sequence[Value]) -> Value:
        function = FUNCTIONS[name]
        if self.reached and function.may_fail_on(arguments):
            arguments = list(map(self._shielded, arguments))
        return function(*arguments)

    def _shielded(self, value: Value) -> Value:
        """The value with nulls on the rows that are not reached, so those cannot cause errors."""
        return only_where(self.reached, value) if self.reached and value.inputs else value

    def _compound(self, node: Node) -> Value:
        if node.args.get("negate"):
            affirmed = node.copy()
            affirmed.set("negate", None)
            return FUNCTIONS["not"](self._compound(affirmed))
        if grouping.is_aggregate(node):
            raise KiteboxesError(
                "An aggregate cannot be in WHERE (use HAVING), in a key or in another aggregate."
            )
        if amounts := interval_in(node):
            return intervals.literal(amounts)
        match node:
            case exp.Add() | exp.Sub() if amounts := interval_in(without_brackets(node.expression)):
                sign = -1 if isinstance(node, exp.Sub) else 1
                return self._shifted(node.this, [(sign * amount, unit) for amount, unit in amounts])
            case exp.Add() if amounts := interval_in(without_brackets(node.this)):
                return self._shifted(node.expression, amounts)
            case exp.And() | exp.Or():
                first = as_condition(self.value(node.this))
                settled = first if isinstance(node, exp.Or) else first.map(operator.invert)
                return FUNCTIONS[node.key](first, self.unless(settled).value(node.expression))
            case exp.EQ() | exp.NEQ() if node.this.is_string or node.expression.is_string:
                return FUNCTIONS[_BINARY[type(node)]](*map(self._key, [node.this, node.expression]))
            case exp.EQ() | exp.NEQ() | exp.NullSafeEQ() | exp.NullSafeNEQ():
                sides = unambiguous_sides(self.value(node.this), self.value(node.expression))
                return self._apply(_BINARY[type(node)], sides)
            case _ if type(node) in _SYNTAX:
                name, *parts = _SYNTAX[type(node)]
                require_only(node, *parts, "safe", "typed")
                return self._call(name, *map(node.args.get, parts))
            case exp.Anonymous() if is_call(node, "coalesce", "ifnull", "nvl"):
                return self._coalesce(node.expressions)
            case exp.Anonymous() if is_call(node, "if", "iff") and len(node.expressions) == 3:
                condition, then, otherwise = node.expressions
                return self._case(None, [(condition, then)], otherwise)
            case exp.Anonymous() if node.name.lower() in FUNCTIONS:
                return self._call(node.name.lower(), *node.expressions)
            case exp.Anonymous() if is_call(node, "rand", "random"):
                seed = _SEED.convert(list(map(self.value, node.expressions)))
                stream = f"SQL {node.meta.get('start')}{'' if seed else _earlier_draws(self.scope)}"
                return Value.of(random_uniform(self.scope.rows, seed[0] if seed else 0, stream))
            case exp.Window():
                return window(node, self.scope.rows, _Translator(self.scope).value)
            case exp.Cast():
                require_only(node, "this", "to", "safe")
                value = self.value(node.this)
                dtype = cast_type(node.to, value.dtype)
                value = self._shielded(value) if dtype == pl.Datetime else value
                return read_as(value, dtype) if node.meta.get("literal") else cast(value, dtype)
            case exp.If():
                return self._case(None, [(node.this, node.args["true"])], node.args.get("false"))
            case exp.Case():
                branches = [(branch.this, branch.args["true"]) for branch in node.args["ifs"]]
                return self._case(node.this, branches, node.args.get("default"))
            case exp.In() if node.args.get("query"):
                return self.scope.catalog.subquery(node, self.scope)
            case exp.In():
                require_only(node, "this", "expressions")
                has_text = any(option.is_string for option in node.expressions)
                value = self._key(node.this) if has_text else self.value(node.this)
                return self._is_in(value, node.expressions)
            case exp.Array():
                return self._call("array", *node.expressions)
            case exp.Bracket() if as_sql(node.this).lower() == "array":
                return self._call("array", *node.expressions)
            case exp.Bracket():
                return self._call("[]", node.this, *node.expressions)
            case exp.Dot() if isinstance(node.expression, exp.Identifier):
                return self._call("[]", node.this, exp.Literal.string(node.name))
            case exp.Extract():
                return self._call("date_part", exp.Literal.string(node.name), node.expression)
            case exp.Trim():
                side = node.text("position").lower() or "both"
                return self._call(f"trim {side}", node.this, node.expression)
            case exp.Escape() if isinstance(like := node.this, exp.Like | exp.ILike):
                matches = self._call(like.key, like.this, like.expression, node.expression)
                return FUNCTIONS["not"](matches) if like.args.get("negate") else matches
        raise _not_understood(node)

    def _key(self, node: Node) -> Value:
        """A column of numbers that is compared with text, as in `id = '1.10'`, holds ids."""
        value = self.value(node)
        if (
            value.inputs
            and isinstance(without_brackets(node), exp.Column)
            and value.dtype.is_numeric()
        ):
            return Value.of(unambiguous([value.on(value.rows)])[0])
        return value

    def _shifted(self, node: Node, amounts: Sequence[tuple[Decimal, str]]) -> Value:
        return intervals.shifted(self._shielded(self.value(node)), amounts)

    def _case(
        self, subject: Node | None, branches: Sequence[tuple[Node, Node]], otherwise: Node | None
    ) -> Value:
        compared = self.value(subject) if subject else None
        rest, conditions, results = self, [], []
        for when, then in branches:
            test = rest.value(when)
            condition = FUNCTIONS["="](compared, test) if compared else as_condition(test)
            conditions.append(condition)
            results.append(rest.where(condition).value(then))
            rest = rest.unless(condition)
        return choice(conditions, [*results, rest.value(otherwise or exp.Null())], self.reached)

    def _coalesce(self, nodes: Sequence[Node]) -> Value:
        rest, values = self, []
        for node in nodes or [exp.Null()]:
            values.append(rest.value(node))
            rest = rest.where(values[-1].map(pl.Expr.is_null))
        return first_defined(values, self.reached)

    def _is_in(self, value: Value, options: Sequence[Node]) -> Value:
        """Literals of one type are looked up at once, and other options compared one by one."""
        literals: dict[type, list[Any]] = {}
        tests = []
        for option in options:
            if (constant := constant_in(option)) is not None:
                literals.setdefault(type(constant), []).append(constant)
            else:
                tests.append(FUNCTIONS["="](value, self.value(option)))
        for kind, constants in literals.items():
            column = pl.Series(
                constants, dtype=decimal_type(constants) if kind is Decimal else None
            )
            ours, theirs = comparable([value, Value(pl.lit(column), loose=kind is Decimal)])
            among = pl.lit(pl.select(theirs.expr).to_series().to_list(), pl.List(theirs.dtype))
            tests.append(ours.map(functools.partial(pl.Expr.is_in, other=among)))
        return combine(pl.any_horizontal, tests) if tests else Value.literal(False)


def _earlier_draws(scope: Scope) -> str:
    """Makes `rand()` independent of what earlier boxes drew, even with the same expression."""
    drawn = random_streams(field.attribute for field in scope.fields)
    streams = sorted(stream for stream in drawn if stream.startswith("SQL"))
    return digest(streams) if streams else ""


def _not_understood(node: Node) -> KiteboxesError:
    if isinstance(node, exp.CurrentDate | exp.CurrentTimestamp) or is_call(node, *_CLOCKS):
        return KiteboxesError(
            "Results are stored, so they cannot follow the clock. Write the date."
        )
    if is_call(node, *grouping.RANKING, *grouping.COUNTING):
        return KiteboxesError("It needs a window, such as OVER (ORDER BY x).")
    if is_call(node, "explode"):
        return KiteboxesError("It must be a column of its own in SELECT, or in LATERAL VIEW.")
    if isinstance(node, exp.Anonymous):
        names = [*FUNCTIONS, *AGGREGATES, *grouping.RANKING, *grouping.COUNTING, "explode", "rand"]
        return no_such("function", node.name, sorted(filter(str.isidentifier, names)))
    return unsupported(node)
