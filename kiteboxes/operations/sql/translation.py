"""From the syntax tree of an expression to its `Value`."""

import functools
from collections.abc import Sequence

import polars as pl
from sqlglot import exp

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.rows import random_uniform
from kiteboxes.operations.sql import grouping
from kiteboxes.operations.sql.aggregates import AGGREGATES
from kiteboxes.operations.sql.functions import FUNCTIONS, convert, time_unit
from kiteboxes.operations.sql.parsing import (
    Node,
    bare,
    double_quoted,
    is_call,
    require_only,
    unsupported,
    written,
)
from kiteboxes.operations.sql.scope import Scope
from kiteboxes.operations.sql.values import (
    Value,
    as_condition,
    as_moment,
    cast,
    combine,
    comparable,
    explaining,
)

_BINARY: dict[type, str] = {
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div",
    exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^", exp.DPipe: "concat",
    exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=",
    exp.NullSafeEQ: "<=>", exp.NullSafeNEQ: "<!>", exp.Is: "<=>", exp.And: "and", exp.Or: "or",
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

_T = exp.DataType.Type
_TYPES: dict[object, pl.DataType] = {
    **dict.fromkeys([_T.TINYINT, _T.SMALLINT, _T.INT, _T.BIGINT], pl.Int64()),
    **dict.fromkeys([_T.FLOAT, _T.DOUBLE], pl.Float64()),
    **dict.fromkeys([_T.TEXT, _T.VARCHAR, _T.CHAR], pl.String()),
    **dict.fromkeys([_T.TIMESTAMP, _T.DATETIME], pl.Datetime("us")),
    _T.BOOLEAN: pl.Boolean(),
    _T.DATE: pl.Date(),
}
_CLOCKS = ("now", "current_date", "current_timestamp")


def attribute(node: Node, scope: Scope) -> Attribute:
    return translate(node, scope).on(scope.rows)


def mask(conditions: Sequence[Node], scope: Scope) -> Attribute:
    """True where all the conditions are."""
    truths = [as_condition(translate(condition, scope)) for condition in conditions]
    return combine(pl.all_horizontal, truths).on(scope.rows)


def filtered(scope: Scope, conditions: Sequence[Node]) -> Scope:
    return scope.where(mask(conditions, scope)) if conditions else scope


def require_name(node: Node, scope: Scope) -> None:
    """For places where text makes no sense, so that "x" has to be a column."""
    if isinstance(node, exp.Column) and double_quoted(node) and scope.find(node) is None:
        raise scope.unknown(node)


def translate(node: Node, scope: Scope) -> Value:
    node = bare(node)
    if scope.known and (known := scope.known.get(scope.meaning(node))):
        return Value.of(known)
    match node:
        case exp.Column():
            return _column(node, scope)
        case exp.Literal():
            return Value.literal(node.this if node.is_string else _number(node.this))
        case exp.Boolean():
            return Value.literal(node.this)
        case exp.Null():
            return Value.literal(None)
        case exp.Subquery() | exp.Exists():
            return scope.catalog.subquery(node, scope)
    with explaining(node):
        return _compound(node, scope).checked()


def _compound(node: Node, scope: Scope) -> Value:
    def call(name: str, *arguments: Node | None) -> Value:
        return FUNCTIONS[name](*[translate(a, scope) for a in arguments if a is not None])

    if node.args.get("negate"):
        affirmed = node.copy()
        affirmed.set("negate", None)
        return FUNCTIONS["not"](_compound(affirmed, scope))
    if isinstance(node, exp.EQ | exp.NEQ | exp.Like | exp.In):
        _refuse_doubtful_quotes(node, scope)
    if grouping.is_aggregate(node):
        raise KiteboxesError(
            "An aggregate cannot be in WHERE (use HAVING), in a key or in another aggregate."
        )
    match node:
        case exp.Add() | exp.Sub() if isinstance(node.expression, exp.Interval):
            return _shifted(translate(node.this, scope), node.expression, isinstance(node, exp.Sub))
        case _ if type(node) in _SYNTAX:
            name, *parts = _SYNTAX[type(node)]
            require_only(node, *parts, "safe", "typed")
            return call(name, *map(node.args.get, parts))
        case exp.Anonymous() if node.name.lower() in FUNCTIONS:
            return call(node.name.lower(), *node.expressions)
        case exp.Anonymous() if is_call(node, "rand", "random"):
            [seed] = convert("|c", [translate(a, scope) for a in node.expressions]) or [0]
            return Value.of(random_uniform(scope.rows, seed, f"SQL {node.meta.get('start')}"))
        case exp.Window():
            within = functools.partial(translate, scope=scope)
            return Value.of(grouping.window(node, scope.rows, within))
        case exp.Cast():
            require_only(node, "this", "to", "safe")
            return cast(translate(node.this, scope), _dtype(node.to))
        case exp.If():
            return call("if", node.this, node.args["true"], node.args.get("false") or exp.Null())
        case exp.Case():
            return _case(node, scope)
        case exp.In() if node.args.get("query"):
            return scope.catalog.subquery(node, scope)
        case exp.In():
            require_only(node, "this", "expressions")
            return _is_in(translate(node.this, scope), node.expressions, scope)
        case exp.Array():
            return call("array", *node.expressions)
        case exp.Bracket() if written(node.this).lower() == "array":
            return call("array", *node.expressions)
        case exp.Bracket():
            return call("[]", node.this, *node.expressions)
        case exp.Dot() if isinstance(node.expression, exp.Identifier):
            return call("[]", node.this, exp.Literal.string(node.name))
        case exp.Extract():
            return call("date_part", exp.Literal.string(node.name), node.expression)
        case exp.Trim():
            sides = {"LEADING": "ltrim", "TRAILING": "rtrim"}
            return call(sides.get(node.text("position"), "trim"), node.this, node.expression)
        case exp.Escape() if isinstance(like := node.this, exp.Like | exp.ILike):
            matches = call(like.key, like.this, like.expression, node.expression)
            return FUNCTIONS["not"](matches) if like.args.get("negate") else matches
    raise _not_understood(node)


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


def _number(text: str) -> int | float:
    return int(text) if text.isdigit() and len(text) <= 38 else float(text)


def _column(node: exp.Column, scope: Scope) -> Value:
    index = scope.find(node)
    if index is None:
        if double_quoted(node):
            return Value.literal(node.name)
        if node.table:
            struct = exp.column(*reversed(node.copy().parts[:-1]))  # type: ignore[call-overload]
            if scope.find(struct) is not None:
                return translate(exp.Dot(this=struct, expression=node.this.copy()), scope)
        raise scope.unknown(node)
    if scope.grouped:
        raise KiteboxesError(
            f"The column {node.name!r} has many values for each row of the result. Group by it or "
            f"select it, or aggregate it, as in first({written(node)})."
        )
    return Value.of(scope.fields[index].attribute)


def _refuse_doubtful_quotes(node: Node, scope: Scope) -> None:
    """In `kind = "city"` with a column `city`, Spark and standard SQL give different rows."""
    sides = list(node.iter_expressions())
    quoted = [side for side in sides if isinstance(side, exp.Column) and double_quoted(side)]
    plain = isinstance(node.this, exp.Column) and not node.this.this.meta.get("double quoted")
    for side in quoted:
        if plain and scope.find(side) is not None:
            raise KiteboxesError(
                f"\"{side.name}\" could be text or a column. Write '{side.name}' for the text, or "
                f"`{side.name}` for the column."
            )
        if all(other is side or isinstance(other, exp.Literal) for other in sides):
            require_name(side, scope)


def _dtype(node: exp.DataType) -> pl.DataType:
    if node.this == _T.ARRAY and node.expressions:
        return pl.List(_dtype(node.expressions[0]))
    if node.this == _T.DECIMAL:
        sizes = [int(size.name) for size in node.expressions]
        return pl.Decimal(*(sizes or [38, 9]))
    if node.this not in _TYPES:
        types = "int, bigint, double, decimal, string, boolean, date, timestamp or array<...>"
        raise KiteboxesError(f"The type must be {types}.")
    return _TYPES[node.this]


def _case(node: exp.Case, scope: Scope) -> Value:
    result = translate(node.args.get("default") or exp.Null(), scope)
    for branch in reversed(node.args["ifs"]):
        condition = translate(branch.this, scope)
        if node.this:
            condition = FUNCTIONS["="](translate(node.this, scope), condition)
        result = FUNCTIONS["if"](condition, translate(branch.args["true"], scope), result)
    return result


def _is_in(value: Value, options: Sequence[Node], scope: Scope) -> Value:
    """Literals of one type are looked up at once, and other options compared one by one."""
    literals: dict[type, list[object]] = {}
    tests = []
    for option in options:
        if isinstance(option, exp.Literal):
            constant = option.this if option.is_string else _number(option.this)
            literals.setdefault(type(constant), []).append(constant)
        else:
            tests.append(FUNCTIONS["="](value, translate(option, scope)))
    for constants in literals.values():
        sides = comparable([value, Value(pl.lit(pl.Series(constants)))])
        listed = pl.select(sides[1].expr).to_series().to_list()
        among = pl.lit(listed, pl.List(sides[1].dtype))
        tests.append(sides[0].map(functools.partial(pl.Expr.is_in, other=among)))
    return combine(pl.any_horizontal, tests) if tests else Value.literal(False)


def _shifted(moment: Value, interval: exp.Interval, back: bool) -> Value:
    unit = time_unit(interval.text("unit"))
    offset = f"{int(interval.this.name) * (-1 if back else 1)}{unit}"
    if unit in ("h", "m", "s") and moment.dtype == pl.Date:
        moment = cast(moment, pl.Datetime("us"))
    return as_moment(moment).map(lambda x: x.dt.offset_by(offset))
