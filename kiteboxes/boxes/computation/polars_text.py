"""Polars expressions as Python text, which a workspace can save and the canvas can edit.

The text is never run. Its syntax tree is walked, and only the calls listed here are made.
"""

import ast
import contextlib
import json
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from keyword import iskeyword
from typing import Annotated, Any

import polars as pl

from kiteboxes.boxes.declare import Code, Inputs
from kiteboxes.boxes.declare.escaping import into_expression
from kiteboxes.errors import KiteboxesError, no_such

MOST_CHARACTERS = 5_000

_FUNCTIONS = ["col", "lit", "when", "coalesce", "min_horizontal", "max_horizontal"]
_METHODS = [
    "abs", "cast", "ceil", "clip", "cos", "exp", "fill_nan", "fill_null", "floor", "is_between",
    "is_finite", "is_nan", "is_not_null", "is_null", "log", "log1p", "not_", "otherwise", "pow",
    "round", "sign", "sin", "sqrt", "tanh", "then", "when",
]  # fmt: skip
_TYPES = ["Boolean", "Float64", "Int64", "String"]
# Python's syntax node, Polars' name, the symbol and the function.
_OPERATORS: list[tuple[type, str, str, Callable[[Any, Any], Any]]] = [
    (ast.Add, "Plus", "+", operator.add),
    (ast.Sub, "Minus", "-", operator.sub),
    (ast.Mult, "Multiply", "*", operator.mul),
    (ast.Div, "TrueDivide", "/", operator.truediv),
    (ast.FloorDiv, "FloorDivide", "//", operator.floordiv),
    (ast.Mod, "Modulus", "%", operator.mod),
    (ast.Pow, "Generic", "**", operator.pow),
    (ast.BitAnd, "And", "&", operator.and_),
    (ast.BitOr, "Or", "|", operator.or_),
    (ast.BitXor, "Xor", "^", operator.xor),
    (ast.Eq, "Eq", "==", operator.eq),
    (ast.NotEq, "NotEq", "!=", operator.ne),
    (ast.Lt, "Lt", "<", operator.lt),
    (ast.LtE, "LtEq", "<=", operator.le),
    (ast.Gt, "Gt", ">", operator.gt),
    (ast.GtE, "GtEq", ">=", operator.ge),
]
_APPLY = {node: function for node, _, _, function in _OPERATORS}
_SYMBOLS = {name: symbol for _, name, symbol, _ in _OPERATORS}


def parse(text: str) -> pl.Expr:
    if len(text) > MOST_CHARACTERS:
        raise KiteboxesError(f"An expression can have at most {MOST_CHARACTERS:,} characters.")
    try:
        return _expression(_value(ast.parse(text.strip(), mode="eval").body))
    except (RecursionError, MemoryError):
        raise KiteboxesError("The expression is nested too deeply.") from None
    except (SyntaxError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise KiteboxesError(f"It is not a valid Polars expression: {error}") from None


def _expression(value: Any) -> pl.Expr:
    return value if isinstance(value, pl.Expr) else pl.lit(value)


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(None | bool() | int() | float() | str()):
            return node.value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Name(name):
            return pl.col(name)
        case ast.UnaryOp(ast.USub() | ast.Invert() as sign, operand):
            inner = _expression(_value(operand))
            return -inner if isinstance(sign, ast.USub) else ~inner
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _APPLY:
            return _APPLY[type(op)](_expression(_value(left)), _expression(_value(right)))
        case ast.Attribute(ast.Name("pl"), name):
            return getattr(pl, _listed("type", name, _TYPES))
        case ast.Call(ast.Name("float"), [ast.Constant(str(number))], []):
            return float(number)
        case ast.Call(ast.Attribute(owner, name), arguments, keywords):
            if isinstance(owner, ast.Name) and owner.id == "pl":
                function = getattr(pl, _listed("function", name, _FUNCTIONS))
            else:
                function = getattr(_value(owner), _listed("method", name, _METHODS))
            named = {str(keyword.arg): _value(keyword.value) for keyword in keywords}
            return function(*map(_value, arguments), **named)
    raise KiteboxesError(
        f"{ast.unparse(node)[:100]!r} cannot be used. An expression has names, constants, "
        "operators and Polars calls; for `and`, `or` and `if`, write `&`, `|` and `pl.when`."
    )


def _listed(noun: str, name: str, allowed: list[str]) -> str:
    if name not in allowed:
        raise no_such(f"supported Polars {noun}", name, allowed)
    return name


def write(expression: pl.Expr) -> str:
    """Text that `parse` turns into an equal expression."""
    with contextlib.suppress(KiteboxesError, SyntaxError, pl.exceptions.PolarsError):
        tree = json.loads(expression.meta.serialize(format="json"))
        text = ast.unparse(ast.parse(_text(tree)))  # Drops the needless brackets.
        if parse(text).meta.eq(expression):
            return text
    raise KiteboxesError(
        f"The expression {str(expression)[:100]} cannot be saved. Give it as text instead, such "
        f"as 'value.clip(0, 1)'. It can call {', '.join([*_FUNCTIONS, *_METHODS])}."
    )


def _text(tree: Any) -> str:
    """Polars does not promise this format, which is why `write` checks the result."""
    match tree:
        case {"Column": str(name)}:
            bare = name.isidentifier() and name != "pl" and not iskeyword(name)
            return name if bare else f"pl.col({name!r})"
        case {"Literal": {"Scalar": {"Null": _}}}:
            return "None"
        case {"Literal": {"Scalar": {"String": text}}}:
            return f"pl.lit({text!r})"
        case {"Literal": {"Dyn": {"Float": None}}}:
            return "float('inf')"  # JSON has no infinity, and this is the usual one.
        case {"Literal": {"Dyn": dict(typed)} | {"Scalar": dict(typed)}}:
            return f"({next(iter(typed.values()))!r})"
        case {"BinaryExpr": {"left": left, "op": op, "right": right}} if op in _SYMBOLS:
            return f"({_text(left)} {_SYMBOLS[op]} {_text(right)})"
        case {"Ternary": {"predicate": condition, "truthy": yes, "falsy": no}}:
            return f"pl.when({_text(condition)}).then({_text(yes)}).otherwise({_text(no)})"
        case {"Cast": {"expr": inner, "dtype": {"Literal": str(dtype)}}}:
            return f"{_text(inner)}.cast(pl.{dtype})"
        case {"Function": {"input": inputs, "function": function}}:
            return _call(function, list(map(_text, inputs)))
    raise KiteboxesError("It has no text.")


def _call(function: Any, arguments: list[str]) -> str:
    match function:
        case {"Boolean": inner} | {"Pow": inner} | {"Trigonometry": inner}:
            return _call(inner, arguments)
        case "Negate" | "Not":
            return f"({'-' if function == 'Negate' else '~'}{arguments[0]})"
        case "Generic":
            return f"({arguments[0]} ** {arguments[1]})"
        case {"Clip": {"has_min": has_min}}:
            return f"{arguments[0]}.clip({'' if has_min else 'None, '}{', '.join(arguments[1:])})"
        case {"Round": {"decimals": decimals}}:
            return f"{arguments[0]}.round({decimals})"
        case str():
            name = re.sub("(?<=.)([A-Z])", r"_\1", function).lower()
            if name in _FUNCTIONS:
                return f"pl.{name}({', '.join(arguments)})"
            return f"{arguments[0]}.{name}({', '.join(arguments[1:])})"
    raise KiteboxesError("It has no text.")


@dataclass(frozen=True)
class _PolarsText(Code):
    language: str = "polars"

    def check(self, value: Any, inputs: Inputs) -> Any:
        parse(text := super().check(value, inputs))
        return text

    def to_json(self, value: Any, objects: dict[str, Any]) -> Any:
        return write(value) if isinstance(value, pl.Expr) else super().to_json(value, objects)

    def embed(self, texts: Sequence[str], values: Sequence[Any]) -> Any:
        return into_expression(texts, values)


Expression = Annotated[Any, _PolarsText()]
"""A `pl.Expr` or its text. The box gets the text."""
