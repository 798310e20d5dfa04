"""LynxKite's Scala expressions as SQL expressions. An Option is a value that may be null."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from kiteboxes.boxes.declare.escaping import into_sql
from kiteboxes.errors import KiteboxesError
from kiteboxes.lynxkite import scala
from kiteboxes.lynxkite.scala import Block, Call, Cases, Lambda, Literal, Name, Node
from kiteboxes.metagraph import DType
from kiteboxes.query.sql.parsing import MOST_CHARACTERS

DOUBLE, INT, STRING, BOOLEAN, VECTOR = "Double", "Int", "String", "Boolean", "Vector"
UNKNOWN = "value of unknown type"
"""The type of attributes when the box's input cannot be planned."""
UNKNOWN_SUM = "sum of unknown type"
"""The type of `a + b` on unknown types. Only its use can tell whether it adds or joins text."""
NOTHING = "None"

_SQL_OPERATORS = {"||": "or", "&&": "and", "==": "=", "!=": "<>"}
_BINDING = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6, "div": 6}
_COMPARING, _TIGHTEST = 4, 9
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_COLLECTIONS = ("Vector", "Seq", "List", "Array", "Set")
_NAN, _INFINITY = "double('nan')", "double('inf')"
_CONSTANTS = {
    "math.Pi": "pi()", "math.PI": "pi()", "math.E": "e()", "math.random": "rand(0)",
    "double.NaN": _NAN, "double.PositiveInfinity": _INFINITY,
    "double.NegativeInfinity": f"-{_INFINITY}",
}  # fmt: skip
_SOME_VECTOR = {DOUBLE: "array(0e0)", INT: "array(0)", STRING: "array('')", BOOLEAN: "array(true)"}
_SAME, _ELEMENT = "that of the receiver", "that of an element"
_UNARY = "sqrt cbrt exp sin cos tan asin acos atan sinh cosh tanh log1p"
_LOG_OF_NON_POSITIVE = f"if({{0}} = 0, -{_INFINITY}, {_NAN})"

# For each type, its methods: their SQL, in which {0} is the receiver, and their result's type.
_METHODS: dict[str, dict[str, tuple[str, str]]] = {
    DOUBLE: {
        **{name: (f"{name}({{0}})", DOUBLE) for name in _UNARY.split()},
        **{name: (f"{name}({{0}}, {{1}})", DOUBLE) for name in ("pow", "atan2", "hypot")},
        "log": (f"if({{0}} > 0, ln({{0}}), {_LOG_OF_NON_POSITIVE})", DOUBLE),
        "log10": (f"if({{0}} > 0, log10({{0}}), {_LOG_OF_NON_POSITIVE})", DOUBLE),
        "abs": ("abs({0})", _SAME),
        "signum": ("sign({0})", _SAME),
        "unary_-": ("(-{0})", _SAME),
        "unary_+": ("{0}", _SAME),
        "max": ("greatest({0}, {1})", _SAME),
        "min": ("least({0}, {1})", _SAME),
        "floor": ("double(floor({0}))", DOUBLE),
        "ceil": ("double(ceil({0}))", DOUBLE),
        "round": ("floor({0} + 0.5e0)", INT),
        "rint": ("bround({0})", DOUBLE),
        "toRadians": ("radians({0})", DOUBLE),
        "toDegrees": ("degrees({0})", DOUBLE),
        "isNaN": ("isnan({0})", BOOLEAN),
        "isInfinite": (f"(abs({{0}}) = {_INFINITY})", BOOLEAN),
        "toDouble": ("double({0})", DOUBLE),
        "toInt": ("int({0})", INT),
        "toLong": ("int({0})", INT),
    },
    STRING: {
        "toDouble": ("double({0})", DOUBLE),
        "toInt": ("int({0})", INT),
        "toLong": ("int({0})", INT),
        "toBoolean": ("boolean({0})", BOOLEAN),
        "toLowerCase": ("lower({0})", STRING),
        "toUpperCase": ("upper({0})", STRING),
        "capitalize": ("concat(upper(left({0}, 1)), substring({0}, 2))", STRING),
        "trim": ("btrim({0}, ' \\t\\r\\n')", STRING),
        "length": ("length({0})", INT),
        "size": ("length({0})", INT),
        "isEmpty": ("(length({0}) = 0)", BOOLEAN),
        "nonEmpty": ("(length({0}) > 0)", BOOLEAN),
        "reverse": ("reverse({0})", _SAME),
        "take": ("left({0}, {1})", STRING),
        "takeRight": ("right({0}, {1})", STRING),
        "drop": ("substring({0}, {1} + 1)", STRING),
        "substring": ("substring({0}, {1} + 1)", STRING),
        "substring/2": ("substring({0}, {1} + 1, {2} - {1})", STRING),
        "indexOf": ("(instr({0}, {1}) - 1)", INT),
        "contains": ("contains({0}, {1})", BOOLEAN),
        "startsWith": ("startswith({0}, {1})", BOOLEAN),
        "endsWith": ("endswith({0}, {1})", BOOLEAN),
        "equalsIgnoreCase": ("(lower({0}) = lower({1}))", BOOLEAN),
        "matches": ("regexp_like({0}, concat('^(?:', {1}, ')$'))", BOOLEAN),
        "replace": ("replace({0}, {1}, {2})", STRING),
        "replaceAll": ("regexp_replace({0}, {1}, {2})", STRING),
    },
    VECTOR: {
        **dict.fromkeys(["toVector", "toSeq", "toList", "toArray"], ("{0}", _SAME)),
        "apply": ("element_at({0}, {1} + 1)", _ELEMENT),
        "head": ("element_at({0}, 1)", _ELEMENT),
        "last": ("element_at({0}, -1)", _ELEMENT),
        "_1": ("element_at({0}, 1)", _ELEMENT),
        "_2": ("element_at({0}, 2)", _ELEMENT),
        "sum": ("array_sum({0})", _ELEMENT),
        "min": ("array_min({0})", _ELEMENT),
        "max": ("array_max({0})", _ELEMENT),
        "size": ("size({0})", INT),
        "length": ("size({0})", INT),
        "isEmpty": ("(size({0}) = 0)", BOOLEAN),
        "nonEmpty": ("(size({0}) > 0)", BOOLEAN),
        "contains": ("array_contains({0}, {1})", BOOLEAN),
        "mkString": ("array_join({0}, {1})", STRING),
        "mkString/0": ("array_join({0}, '')", STRING),
        "++": ("concat({0}, {1})", _SAME),
        "take": ("slice({0}, 1, {1})", _SAME),
        "sorted": ("array_sort({0})", _SAME),
        "distinct": ("array_distinct({0})", _SAME),
        "toSet": ("array_distinct({0})", _SAME),
        "reverse": ("reverse({0})", _SAME),
    },
    BOOLEAN: {"unary_!": ("(not {0})", BOOLEAN)},
}
_METHODS[INT] = _METHODS[UNKNOWN_SUM] = _METHODS[DOUBLE]


@dataclass(frozen=True)
class Value:
    sql: str
    type: str
    element: str = UNKNOWN
    optional: bool = False
    binding: int = _TIGHTEST
    """How tightly its outermost SQL operator binds."""

    def within(self, binding: int = _TIGHTEST) -> str:
        return self.sql if self.binding >= binding else f"({self.sql})"


def type_of(dtype: DType | None) -> str:
    """The type that LynxKite would have given an attribute. All its numbers are doubles."""
    if isinstance(dtype, pl.List):
        return VECTOR
    if dtype is not None and dtype.is_numeric():
        return DOUBLE
    return STRING if dtype == pl.String else BOOLEAN if dtype == pl.Boolean else UNKNOWN


def attribute(name: str, dtype: pl.DataType | None, optional: bool) -> Value:
    sql = into_sql(["`", "`"], [name])
    if name.startswith("!"):  # The automatic counts are the only integers.
        return Value(sql, INT)
    if isinstance(dtype, pl.List) and dtype.inner.is_integer():
        sql = f"cast({sql} as array<double>)"
    elif dtype is not None and dtype.is_integer():
        sql = f"double({sql})"
    element = type_of(dtype.inner) if isinstance(dtype, pl.List) else UNKNOWN
    return Value(sql, type_of(dtype), element, optional)


def to_sql(code: str, look_up: Callable[[str], Value], table: str) -> str:
    """`look_up` gives the value of a name. `table` holds the rows that the code is run on."""
    with scala.bounded_depth():
        return _require_known_sum(_Translator(look_up, table).value(scala.parse(code), {})).sql


@dataclass
class _Translator:
    look_up: Callable[[str], Value]
    table: str
    written: int = 0
    """The characters of SQL written so far. A `val` is repeated at each use, so it adds up."""

    def value(self, node: Node, local: Mapping[str, Value]) -> Value:
        value = self._translated(node, local)
        self.written += len(value.sql)
        if len(value.sql) > MOST_CHARACTERS or self.written > 100 * MOST_CHARACTERS:
            raise KiteboxesError(f"As SQL it would have over {MOST_CHARACTERS:,} characters.")
        return value

    def _translated(self, node: Node, local: Mapping[str, Value]) -> Value:
        def of(child: Node) -> Value:
            return self.value(child, local)

        match node:
            case Literal(value):
                return _literal(value)
            case Name("None"):
                return Value("null", NOTHING, optional=True)
            case Name(name):
                return local.get(name) or self.look_up(name)
            case scala.Interpolation(parts):
                return _joined(list(map(of, parts)))
            case Block():
                return node.value(local, self.value)
            case Cases(branches, otherwise):
                return _cases([(of(test), of(then)) for test, then in branches], of(otherwise))
            case Call(Name("Some" | "Option"), "apply", [inner]):
                return replace(of(inner), optional=True)
            case Call(Call(Name(name), "apply", items), "contains", [item]) if name in _COLLECTIONS:
                listed = ", ".join(of(each).sql for each in items)
                return Value(f"{of(item).within()} in ({listed})", BOOLEAN, binding=_COMPARING)
            case Call(Name(name), "apply", items) if name in _COLLECTIONS and items:
                values = list(map(of, items))
                listed = ", ".join(value.sql for value in values)
                return Value(f"array({listed})", VECTOR, _common(values).type)
            case Call(Name("math" | "Math" | "Double" as owner), name, arguments):
                return _library(f"{owner.lower()}.{name}", list(map(of, arguments)))
            case Call(Call(Name("scala"), "math", []), name, arguments):
                return _library(f"math.{name}", list(map(of, arguments)))
            case Call(target, "split", [Literal(str(pattern))]):
                return _split(of(target), pattern)
            case Call(target, method, [Lambda(parameter, body)]):
                return self._with_function(
                    of(target), method, lambda x: self.value(body, {**local, parameter: x})
                )
            case Call(target, method, arguments):
                return _method(of(target), method, list(map(of, arguments)))
        raise KiteboxesError("A function cannot be translated here.")

    def _with_function(self, value: Value, method: str, call: Callable[[Value], Value]) -> Value:
        if value.optional and method in ("map", "flatMap", "filter", "exists", "forall"):
            present = Value(f"isnotnull({value.sql})", BOOLEAN)
            result = call(replace(value, optional=False))
            if method in ("exists", "forall"):
                return _cases([(present, result)], _literal(method == "forall"))
            if method == "filter":
                present, result = _operator(present, "&&", result), value
            return _cases([(present, result)], Value("null", NOTHING, optional=True))
        if value.type not in (VECTOR, UNKNOWN) or method not in ("map", "filter"):
            raise _no_method(value, method)
        # Our SQL has no lambdas, so a subquery takes each distinct vector apart and gathers it.
        result = _require_known_sum(call(Value("_element", value.element)))
        gathered = (
            f"collect_list({result.sql})"
            if method == "map"
            else f"collect_list(_element) filter (where {result.sql})"
        )
        if re.search(r"`|\(select ", gathered) or re.search(r"`(src|dst)\$", value.sql):
            raise KiteboxesError(
                f"`{method}` is translated only over the item's own vectors, with a function that "
                "names no attribute."
            )
        vectors = (
            f"select array_join({value.sql}, '\\t') as _key, first({value.sql}) as _vector "
            f"from {self.table} where size({value.sql}) > 0 group by 1"
        )
        found = (
            f"(select {gathered} from (select _key, explode(_vector) as _element "
            f"from ({vectors})) where _key = array_join({value.sql}, '\\t'))"
        )
        element = result.type if method == "map" else value.element
        empty = f"slice({_SOME_VECTOR.get(element, value.sql)}, 1, 0)"
        return Value(f"coalesce({found}, {empty})", VECTOR, element)


def _literal(value: str | float) -> Value:
    if isinstance(value, float | int) and not isinstance(value, bool):
        kind = INT if isinstance(value, int) else DOUBLE
        # In SQL 0.1 is a decimal, and only 0.1e0 is the double that it is in Scala.
        sql = repr(value) + "e0" * ("." in repr(value) and "e" not in repr(value))
        return Value(sql, kind, binding=0 if value < 0 else _TIGHTEST)
    return Value(into_sql(["", ""], [value]).strip(), STRING if isinstance(value, str) else BOOLEAN)


def _require_known_sum(value: Value) -> Value:
    if value.type == UNKNOWN_SUM:
        raise KiteboxesError(
            "Whether `+` adds numbers or joins text depends on the input, which is not there."
        )
    return value


def _common(values: Sequence[Value]) -> Value:
    """One of the values, with the type that holds them all."""
    kinds = {value.type for value in values} - {NOTHING}
    if DOUBLE in kinds or (UNKNOWN_SUM in kinds and INT in kinds):
        kinds = kinds - {INT, UNKNOWN_SUM} | {DOUBLE}
    known = kinds - {UNKNOWN}
    if len(known) > 1:
        raise KiteboxesError(f"It mixes the types {' and '.join(sorted(known))}.")
    kind = UNKNOWN if UNKNOWN in kinds and known <= {INT} else min(known, default=NOTHING)
    model = next((value for value in values if value.type == kind), values[0])
    return Value(model.sql, kind, model.element, any(value.optional for value in values))


def _cases(branches: Sequence[tuple[Value, Value]], otherwise: Value) -> Value:
    whens = " ".join(f"when {test.sql} then {then.sql}" for test, then in branches)
    rest = "" if otherwise.type == NOTHING else f" else {otherwise.sql}"
    model = _common([*(then for _, then in branches), otherwise])
    return replace(model, sql=f"case {whens}{rest} end") if branches else otherwise


def _text(value: Value) -> Value:
    if value.optional or value.type == VECTOR:
        raise KiteboxesError("The text of a whole Option or Vector cannot be translated.")
    return (
        value if _require_known_sum(value).type == STRING else Value(f"string({value.sql})", STRING)
    )


def _joined(parts: Sequence[Value]) -> Value:
    return Value(f"concat({', '.join(_text(part).sql for part in parts)})", STRING)


def _split(text: Value, pattern: str) -> Value:
    """Scala leaves out the empty parts at the end."""
    pattern = re.escape(pattern) if len(pattern) == 1 and pattern != " " else pattern
    trimmed = f"regexp_replace({text.sql}, {_literal(f'(?:{pattern})+$').sql}, '')"
    return Value(f"split({trimmed}, {_literal(pattern).sql})", VECTOR, STRING)


def _library(name: str, arguments: Sequence[Value]) -> Value:
    if name in _CONSTANTS and not arguments:
        return Value(_CONSTANTS[name], DOUBLE, binding=0 if "Negative" in name else _TIGHTEST)
    if not arguments:
        raise KiteboxesError(f"`{name}` cannot be translated.")
    first, *rest = arguments
    return _method(_number(first), name.partition(".")[2], rest)


def _number(value: Value) -> Value:
    return replace(value, type=DOUBLE) if value.type in (UNKNOWN, UNKNOWN_SUM) else value


def _method(value: Value, method: str, arguments: Sequence[Value]) -> Value:
    match method, arguments:
        case "getOrElse" | "orElse", [default]:
            sql = f"coalesce({value.sql}, {default.sql})"
            return replace(_common([value, default]), sql=sql, optional=default.optional)
        case "get", []:
            return replace(value, optional=False)
        case "isDefined" | "nonEmpty" | "isEmpty", [] if value.optional:
            return Value(f"is{'not' * (method != 'isEmpty')}null({value.sql})", BOOLEAN)
        case "contains", [item] if value.optional:
            return _operator(value, "==", item)
        case "toString", []:
            return _text(value)
        case "equals", [other]:
            return _operator(value, "==", other)
        case _, [other] if method in ("&&", "||", "+", "-", "*", "/", "%", *_COMPARISONS):
            return _operator(value, method, other)
    tables = _METHODS.values() if value.type == UNKNOWN else [_METHODS.get(value.type, {})]
    for methods in tables:
        template, kind = methods.get(f"{method}/{len(arguments)}") or methods.get(method, ("", ""))
        if template and len(set(re.findall(r"\{\d\}", template))) == 1 + len(arguments):
            sql = template.format(*(each.within() for each in [value, *arguments]))
            if kind == _SAME:
                return replace(_common([value, *arguments[: method in ("min", "max")]]), sql=sql)
            return Value(sql, value.element if kind == _ELEMENT else kind)
    raise _no_method(value, method)


def _no_method(value: Value, method: str) -> KiteboxesError:
    return KiteboxesError(f"`{method}` of a {value.type} cannot be translated in this form.")


def _operator(left: Value, symbol: str, right: Value) -> Value:
    kinds, operator = {left.type, right.type}, _SQL_OPERATORS.get(symbol, symbol)
    if symbol == "+" and STRING in kinds:
        return _joined([left, right])
    if symbol in ("==", "!=") and (left.optional or right.optional):
        same = Value(f"{left.within()} <=> {right.within()}", BOOLEAN, binding=_COMPARING)
        return same if symbol == "==" else _method(same, "unary_!", [])
    if symbol in (*_COMPARISONS, "&&", "||"):
        kind = BOOLEAN
    elif kinds - {INT, DOUBLE, UNKNOWN, UNKNOWN_SUM}:
        raise _no_method(right if left.type in (INT, DOUBLE) else left, symbol)
    elif symbol == "+" and (UNKNOWN_SUM in kinds or kinds == {UNKNOWN}):
        kind = UNKNOWN_SUM
    else:
        kind = INT if kinds == {INT} else DOUBLE
    operator = "div" if symbol == "/" and kind == INT else operator
    binding = _BINDING.get(operator, _COMPARING)
    first = left.within(binding + (binding == _COMPARING))
    result = Value(f"{first} {operator} {right.within(binding + 1)}", kind, binding=binding)
    if (
        symbol in ("/", "%")
        and kind == DOUBLE
        and not re.fullmatch(r"[0.]*[1-9][0-9.]*(e0)?", right.sql)
    ):
        # In SQL, dividing by zero gives null.
        by_zero = f"{left.within(binding)} * {_INFINITY}" if symbol == "/" else _NAN
        return Value(f"if({right.within(_COMPARING + 1)} = 0, {by_zero}, {result.sql})", DOUBLE)
    return result
