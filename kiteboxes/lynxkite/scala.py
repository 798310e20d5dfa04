"""A parser for the part of Scala that LynxKite's expressions and parameters commonly use."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NoReturn, TypeVar

from kiteboxes.errors import KiteboxesError

T = TypeVar("T")

MOST_CHARACTERS = 100_000
MOST_NESTING = 25
MOST_CHAINED = 100

FIRST_MARK = 0xF0000
MARK = "[\U000f0000-\U000ffffd]"
"""Private-use characters. During translation, each stands for one workspace parameter."""

_GAP = re.compile(r"(?:\s|//[^\n]*|/\*.*?(?:\*/|\Z))*+", re.DOTALL)
_NAME = rf"`[^`]+`|{MARK}|(?!\d)[\w$]+"
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[dDfFlL]?"
_OPERATOR = r"\+\+|&&|\|\||[=!<>]=|[-+*/%<>]|(?!else\b|case\b)[a-z]\w*"
_PRECEDENCE = ["|", "&", "=!", "<>", "+-", "*/%"]
"""Operators by their first character, from the loosest to the tightest. Words are looser still."""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\"}


@dataclass(frozen=True)
class Literal:
    value: str | int | float | bool


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    """Operators are methods too, and `f(x)` is `f.apply(x)`."""

    target: Node
    method: str
    arguments: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Cases:
    branches: tuple[tuple[Node, Node], ...]
    """Each condition with its result."""
    otherwise: Node


@dataclass(frozen=True)
class Block:
    bindings: tuple[tuple[str, Node], ...]
    result: Node

    def value(self, outer: Mapping[str, T], evaluate: Callable[[Node, Mapping[str, T]], T]) -> T:
        local = dict(outer)
        for name, bound in self.bindings:
            local[name] = evaluate(bound, local)
        return evaluate(self.result, local)


@dataclass(frozen=True)
class Lambda:
    parameter: str
    body: Node


@dataclass(frozen=True)
class Interpolation:
    parts: tuple[Node, ...]


Node = Literal | Name | Call | Cases | Block | Lambda | Interpolation


def parse(code: str) -> Node:
    return _Parser(code).block(r"\Z")


def parse_template(text: str) -> Interpolation:
    """A parametric parameter: the inside of an interpolated string."""
    return _Parser(text).string(r"\Z", escapes=False, interpolated=True)


@contextlib.contextmanager
def bounded_depth() -> Iterator[None]:
    """For walks over a tree, whose chains and brackets together can be too deep for Python."""
    try:
        yield
    except RecursionError:
        raise _too_deep() from None


def _too_deep() -> KiteboxesError:
    return KiteboxesError(
        f"The Scala is nested too deeply. The limits are {MOST_NESTING} levels of brackets and "
        f"{MOST_CHAINED} operators in a chain."
    )


class _Parser:
    def __init__(self, code: str) -> None:
        if len(code) > MOST_CHARACTERS:
            raise KiteboxesError(f"The Scala has more than {MOST_CHARACTERS:,} characters.")
        self._code, self._at = code, 0
        self._depth = 0
        self._lines_end_statements = True
        self._placeholders = 0

    def block(self, end: str) -> Node:
        outer, self._lines_end_statements = self._lines_end_statements, True
        bindings = []
        while self._accept(r"va[lr]\b"):
            name = self._name()
            self._accept(r":\s*[\w\[\]]+")
            self._expect("=")
            bindings.append((name, self._expression()))
            self._accept(";")
        result = self._expression()
        self._accept(";")
        self._expect(end)
        self._lines_end_statements = outer
        return Block(tuple(bindings), result) if bindings else result

    def string(self, end: str, escapes: bool, interpolated: bool) -> Interpolation:
        parts: list[Node] = []
        while self._match(end) is None:
            if interpolated and self._match(r"\$\{"):
                parts.append(self.block("}"))
            elif interpolated and self._match(r"\$(?!\$)"):
                parts.append(Name(self._match(r"(?!\d)\w+") or self._fail()))
            elif interpolated and self._match(r"\$\$"):
                parts.append(Literal("$"))
            elif escapes and (code := self._match(r"\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}")):
                parts.append(Literal(chr(int(code[2:], 16))))
            elif escapes and self._match(r"\\"):
                letter = self._match(r"""[ntrbf"'\\]""") or self._fail()
                parts.append(Literal(_ESCAPES[letter]))
            else:
                parts.append(Literal(self._match(r"""(?s).[^"'\\$]*""") or self._fail()))
        return Interpolation(tuple(parts))

    def _expression(self) -> Node:
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise _too_deep()
        node: Node
        if head := self._accept(r"\w+\s*=>|\(\s*\w+\s*(:\s*\w+\s*)?\)\s*=>"):
            node = Lambda(re.findall(r"\w+", head)[0], self._expression())
        elif self._accept(r"if\b"):
            node = self._conditions()
        else:
            node = self._infix(-1)
        self._depth -= 1
        return node

    def _conditions(self) -> Node:
        branches = []
        while True:
            self._expect(r"\(")
            condition = self._bracketed()
            branches.append((condition, self._expression()))
            self._accept(";")
            self._expect(r"else\b")
            if not self._accept(r"if\b"):
                return Cases(tuple(branches), self._expression())

    def _infix(self, loosest: int) -> Node:
        left = self._operand()
        for _ in range(MOST_CHAINED):
            start, operator = self._at, self._accept(_OPERATOR, same_line=True)
            level = next((i for i, s in enumerate(_PRECEDENCE) if (operator or "a")[0] in s), -1)
            if not operator or level < loosest:
                self._at = start
                return left
            if operator == "match":
                left = self._matches(left)
            else:
                left = Call(left, operator, (self._infix(level + 1),))
        raise _too_deep()

    def _matches(self, subject: Node) -> Node:
        """Only literal patterns, with `case _` last."""
        self._expect(r"\{")
        branches = []
        while not self._accept(r"case\s+_\s*=>"):
            self._expect(r"case\b")
            patterns = [self._literal() or self._fail()]
            while self._accept(r"\|"):
                patterns.append(self._literal() or self._fail())
            self._expect("=>")
            listed = Call(Name("Set"), "apply", tuple(patterns))
            branches.append((Call(listed, "contains", (Name("this"),)), self._expression()))
            self._accept(";")
        otherwise = self._expression()
        self._expect(r";?\s*}")
        return Block((("this", subject),), Cases(tuple(branches), otherwise))

    def _operand(self) -> Node:
        sign = self._accept(r"[+!]|-(?![0-9])")
        node = self._literal() or self._simple()
        for _ in range(MOST_CHAINED):
            if self._accept(r"\."):
                node = Call(node, self._name(), self._arguments() or ())
            elif (arguments := self._arguments()) is not None:
                node = Call(node, "apply", arguments)
            else:
                return Call(node, f"unary_{sign}") if sign else node
        raise _too_deep()

    def _literal(self) -> Node | None:
        if number := self._accept(f"-?{_NUMBER}"):
            if re.fullmatch(r"-?[0-9]{1,18}[lL]?", number):
                return Literal(int(number.rstrip("lL")))
            if math.isinf(value := float(number.rstrip("dDfFlL"))):
                raise KiteboxesError(f"The number {number:.30} is too large.")
            return Literal(value)
        if truth := self._accept(r"(true|false)(?![\w$])"):
            return Literal(truth == "true")
        if opening := self._accept(r"""s?\"\"\"|s?"|'"""):
            quote, interpolated = opening.lstrip("s"), opening[0] == "s"
            text = self.string(f'{quote}(?!")', interpolated or len(quote) == 1, interpolated)
            plain = [str(part.value) for part in text.parts if isinstance(part, Literal)]
            return Literal("".join(plain)) if len(plain) == len(text.parts) else text
        return None

    def _simple(self) -> Node:
        if self._accept(r"\("):
            return self._bracketed()
        if self._accept(r"\{"):
            return self.block("}")
        name = self._name()
        self._placeholders += name == "_"
        self._match(r"\[\w+\]")  # A type, as in Vector[Double](1, 2).
        return Name(name)

    def _bracketed(self) -> Node:
        outer, self._lines_end_statements = self._lines_end_statements, False
        node = self._expression()
        self._expect(r"\)")
        self._lines_end_statements = outer
        return node

    def _arguments(self) -> tuple[Node, ...] | None:
        if not (opening := self._accept(r"[({]", same_line=True)):
            return None
        outer, self._lines_end_statements = self._lines_end_statements, opening == "{"
        closing = r"\)" if opening == "(" else "}"
        arguments: list[Node] = []
        while not self._accept(closing):
            if arguments:
                self._expect(",")
            before, node = self._placeholders, self._expression()
            if self._placeholders > before and node != Name("_"):
                node, self._placeholders = Lambda("_", node), before
            arguments.append(node)
        self._lines_end_statements = outer
        return tuple(arguments)

    def _name(self) -> str:
        return self._expect(_NAME).strip("`")

    def _match(self, pattern: str) -> str | None:
        if found := re.compile(pattern).match(self._code, self._at):
            self._at = found.end()
        return found[0] if found else None

    def _accept(self, pattern: str, same_line: bool = False) -> str | None:
        """Like `_match`, after any spaces and comments."""
        start, gap = self._at, _GAP.match(self._code, self._at)
        assert gap
        if same_line and self._lines_end_statements and "\n" in gap[0]:
            return None
        self._at = gap.end()
        found = self._match(pattern)
        if found is None:
            self._at = start
        return found

    def _expect(self, pattern: str) -> str:
        found = self._accept(pattern)
        return self._fail() if found is None else found

    def _fail(self) -> NoReturn:
        rest = self._code[self._at :].strip()
        place = f"from {rest[:40]!r} on" if rest else "at its end"
        raise KiteboxesError(f"The Scala is not understood {place}.")
