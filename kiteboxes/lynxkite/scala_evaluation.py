"""Computing the Scala in a parametric parameter, such as `${year.toInt + 1}`, once."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from kiteboxes.errors import KiteboxesError
from kiteboxes.lynxkite import scala
from kiteboxes.lynxkite.reading import as_text
from kiteboxes.lynxkite.scala import Block, Call, Cases, Lambda, Literal, Name, Node

MOST_STEPS = 1_000_000
"""A character or an element that is made counts as a step too."""


def text_of(value: object) -> str:
    if not isinstance(value, str | int | float):
        raise KiteboxesError("Its result must be text or a number. For a list, use `mkString`.")
    return as_text(value)


def _add(a: Any, b: Any) -> Any:
    return text_of(a) + text_of(b) if str in (type(a), type(b)) else a + b


def _numeric(operate: Callable[[float, float], float]) -> Callable[[Any, Any], float]:
    def apply(a: Any, b: Any) -> float:
        result = operate(float(+a), float(+b))
        return int(result) if isinstance(a, int) and isinstance(b, int) else result

    return apply


def _joined(items: list[Any], between: str = "") -> str:
    if len(items) * len(between) > MOST_STEPS:
        raise OverflowError
    return between.join(map(text_of, items))


def _split(text: str, by: str) -> list[str]:
    parts = text.split(by)
    while len(parts) > 1 and not parts[-1]:
        parts.pop()
    return parts


_METHODS: dict[str, Callable[..., Any]] = {
    "+": _add, "++": operator.concat, "-": operator.sub, "*": _numeric(operator.mul),
    "/": _numeric(operator.truediv), "%": _numeric(math.fmod), "max": max, "min": min,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "&&": operator.and_, "||": operator.or_, "unary_!": operator.not_,
    "unary_-": operator.neg, "toInt": int, "toLong": int, "toDouble": float, "toString": text_of,
    "toBoolean": lambda text: {"true": True, "false": False}[str.lower(text)],
    "toLowerCase": str.lower, "toUpperCase": str.upper, "trim": str.strip,
    "startsWith": str.startswith, "endsWith": str.endswith, "contains": operator.contains,
    "replace": lambda text, old, new: _joined(str.split(text, old), new),
    "length": len, "size": len, "isEmpty": lambda items: len(items) == 0,
    "nonEmpty": lambda items: len(items) > 0, "apply": operator.getitem,
    "head": operator.itemgetter(0), "last": operator.itemgetter(-1), "sorted": sorted,
    "take": lambda items, n: items[:n], "drop": lambda items, n: items[n:], "mkString": _joined,
    "map": lambda items, f: list(map(f, items)),
    "filter": lambda items, f: list(filter(f, items)),
    "filterNot": lambda items, f: [item for item in items if not f(item)],
    "name": operator.itemgetter("name"), "typeName": operator.itemgetter("typeName"),
}  # fmt: skip


class Evaluator:
    """Evaluates a parsed expression, within a budget of steps."""

    def __init__(self, look_up: Callable[[str], Any]) -> None:
        self._look_up = look_up
        self._steps = 0

    def text(self, node: Node) -> str:
        with scala.bounded_depth():
            return text_of(self._value(node, {}))

    def _value(self, node: Node, local: Mapping[str, Any]) -> Any:
        value = self._compute(node, local)
        self._steps += 1 + (len(value) if isinstance(value, str | list) else 0)
        if self._steps > MOST_STEPS:
            raise KiteboxesError(f"Computing it takes more than {MOST_STEPS:,} steps.")
        if isinstance(value, int) and abs(value) >= 2**63:
            raise KiteboxesError("An integer in it does not fit in 64 bits.")
        if isinstance(value, list) and any(isinstance(item, list) for item in value):
            raise KiteboxesError("A list of lists cannot be computed here.")
        return value

    def _compute(self, node: Node, local: Mapping[str, Any]) -> Any:
        def of(child: Node) -> Any:
            return self._value(child, local)

        match node:
            case Literal(value):
                return value
            case Name(name):
                return local[name] if name in local else self._look_up(name)
            case scala.Interpolation(parts):
                return "".join(text_of(of(part)) for part in parts)
            case Block():
                return node.value(local, self._value)
            case Cases(branches, otherwise):
                return of(next((then for test, then in branches if of(test)), otherwise))
            case Lambda(parameter, body):
                return lambda item: self._value(body, {**local, parameter: item})
            case Call(Name("Seq" | "List" | "Vector" | "Set"), "apply", items):
                return list(map(of, items))
            case Call(target, "split", [Literal(str(by))]) if re.fullmatch(r"[\w ,;:/-]+", by):
                return _split(text_of(of(target)), by)
            case Call(target, method, arguments):
                values = [of(target), *map(of, arguments)]
                try:
                    return _METHODS[method](*values)
                except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError):
                    raise KiteboxesError(f"`{method}` cannot be computed here.") from None
