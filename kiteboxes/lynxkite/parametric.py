"""Parametric parameters.

LynxKite pastes a workspace parameter's text into a box's, and we put it in as a value. Where both
mean the same, the reference is kept. During translation it is a mark, which is one private-use
character, and at the end it becomes a `Parametric`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from kiteboxes.boxes.declare.kinds import Parametric
from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.lynxkite import scala
from kiteboxes.lynxkite.scala import FIRST_MARK, MARK
from kiteboxes.lynxkite.scala_evaluation import MOST_STEPS, Evaluator

Language = Literal["text", "filter", "sql", "scala", "fixed"]
"""What a parameter's text is. One that is `fixed` can hold no reference."""

QUOTED = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|`[^`]*+`?|/\*.*?(?:\*/|\Z)"""
_COMMENT = {"sql": r"--[^\n]*", "scala": r"//[^\n]*"}
_FILTER_SYNTAX = r"""[,()\[\]"<>=!*]"""
_NUMBER = r"0|-?[1-9][0-9]{0,14}|-?(0|[1-9][0-9]{0,6})\.[0-9]{0,3}[1-9]"
"""The numbers that print exactly as they were written."""


@dataclass
class Declared:
    """A workspace parameter."""

    name: str
    kind: str
    """The kind of box that holds it."""
    value: str
    settings: dict[str, Any] = field(default_factory=dict)


class Parameters:
    """The workspace parameters of one file, each with its mark."""

    def __init__(self, declared: list[Declared]) -> None:
        self.by_mark = {chr(FIRST_MARK + i): each for i, each in enumerate(declared)}
        self._marks = {each.name: mark for mark, each in self.by_mark.items()}

    def fill(
        self, template: str, language: Language, built_in: Mapping[str, Callable[[], Any]]
    ) -> tuple[str, set[str]]:
        """The text with marks in it, and the names of the parameters that could not stay marks."""
        fixed: set[str] = set()

        def look_up(name: str) -> Any:
            if name in self._marks:
                fixed.add(name)
                return self.by_mark[self._marks[name]].value
            if name not in built_in:
                raise no_such("workspace parameter", name, self._marks)
            return built_in[name]()

        def paste(text: str, stays: Callable[[Declared], bool]) -> str:
            return self._replaced(text, lambda mark, p: mark if stays(p) else look_up(p.name))

        def in_text(text: str) -> str:
            # A checkbox would be spelled `True`, and LynxKite's is `true`.
            return paste(text, lambda p: p.kind != "checkbox_parameter")

        def in_code(token: re.Match[str]) -> str:
            found = [self.by_mark[c] for c in token["word"] or "" if c in self.by_mark]
            if not found:
                return in_text(token[0])
            if {p.kind for p in found} == {"attribute_parameter"}:
                return f"`{token[0]}`"
            alone = found[0] if len(token[0]) == 1 else None
            if alone and alone.kind == "text_parameter" and re.fullmatch(_NUMBER, alone.value):
                alone.kind = "number_parameter"
            stays = alone and alone.kind in ("number_parameter", "checkbox_parameter")
            return token[0] if stays else paste(token[0], lambda p: False)

        def in_filter(value: re.Match[str]) -> str:
            alone = len(value[0].strip()) == 1
            return paste(value[0], lambda p: alone and not re.search(_FILTER_SYNTAX, p.value))

        evaluator = Evaluator(look_up)
        text = "".join(
            self._marks[part.name]
            if isinstance(part, scala.Name) and part.name in self._marks
            else evaluator.text(part)
            for part in scala.parse_template(template).parts
        )
        if sum(len(self.by_mark[c].value) for c in text if c in self.by_mark) > MOST_STEPS:
            raise KiteboxesError(f"Filled in, it would have over {MOST_STEPS:,} characters.")
        text = paste(text, lambda p: language != "fixed" and not re.search("[{}]", p.name))
        if language in _COMMENT:
            word = rf"(?P<word>(?:[0-9]\.|[\w$]|{MARK}|\.(?=[0-9]))+)"
            return re.sub(f"(?s){QUOTED}|{_COMMENT[language]}|{word}", in_code, text), fixed
        if language == "filter":
            return re.sub(f"(?:(?!{_FILTER_SYNTAX}).)+", in_filter, text), fixed
        return text if len(text) == 1 else in_text(text), fixed

    def resolved(self, text: str) -> str:
        """The text as it is with the parameters' present values."""
        return self._replaced(text, lambda mark, declared: declared.value)

    def restored(self, value: Any) -> Any:
        """The value with a `Parametric` for each text that has a mark."""
        if isinstance(value, dict):
            return {key: self.restored(item) for key, item in value.items()}
        if not isinstance(value, str) or self.by_mark.keys().isdisjoint(value):
            return value
        return Parametric(self._replaced(value.replace("$", "$$"), lambda _, p: f"${{{p.name}}}"))

    def _replaced(self, text: str, by: Callable[[str, Declared], str]) -> str:
        return re.sub(
            MARK, lambda m: by(m[0], self.by_mark[m[0]]) if m[0] in self.by_mark else m[0], text
        )
