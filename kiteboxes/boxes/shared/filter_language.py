"""The filter language: short texts such as `>15`, `[1,5)` or `any(a,b)`, as Polars expressions."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import polars as pl

from kiteboxes.boxes.shared.literals import ValueText, compare, one_of, spell
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.dtypes import is_text
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.key_spellings import number_spelling, unless_ambiguous

MOST_CHARACTERS = 100_000
MOST_NESTING = 16
"""How deeply `!`, `all(...)` and `any(...)` may be nested."""

VALUE = pl.col("value")

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = rf'\s*+({_QUOTED}\s*+|[^",()\[\]]++)'
_INTERVAL = rf"\s*+([(\[]){_TOKEN},{_TOKEN}([)\]])\s*+"
_EVERY, _SOME = ("forall", "all", "Ɐ"), ("exists", "some", "any", "∃")


def filter_expression(written: str | float, dtype: pl.DataType, value: pl.Expr = VALUE) -> pl.Expr:
    """True where `value`, of type `dtype`, passes the filter, and false elsewhere; never null.

    A blank filter passes everything, and any other passes only defined values. A number or a
    boolean stands for equality with it. Raises `KiteboxesError` if the filter does not fit.
    """
    text = spell(written)
    if len(text) > MOST_CHARACTERS:
        raise KiteboxesError(f"A filter can have at most {MOST_CHARACTERS:,} characters.")
    if re.search(r"[\ud800-\udfff]", text):
        raise KiteboxesError("The filter is not valid Unicode text.")
    return _passes(text, dtype, value, 0) if text.strip() else pl.lit(True)


def passing_all(tests: Iterable[tuple[Attribute, str]]) -> Attribute | None:
    """True where each attribute passes its filter. None if all the filters are blank."""
    given = [(_unambiguous(attribute, text), text) for attribute, text in tests if text.strip()]
    if not given:
        return None
    passed = pl.all_horizontal(filter_expression(text, a.dtype, pl.col(a.id)) for a, text in given)
    return derive(passed, given[0][0].rows, **{a.id: a for a, _ in given})


def _unambiguous(attribute: Attribute, text: str) -> Attribute:
    """A filter that lists values, such as `1.10`, may mean ids, and then must not match `1.1`."""
    listed = text.lstrip("!= ")
    if not (number_spelling(attribute) and re.match(r'[-+.\d"]', listed)):
        return attribute
    matches = derive(filter_expression(listed, attribute.dtype), attribute.rows, value=attribute)
    return unless_ambiguous([attribute], where=matches)[0]


class FilterText(ValueText):
    """The parameter kind of a filter, in a mapping from attributes."""

    def read(self, text: str, dtype: pl.DataType) -> object:
        return filter_expression(text, dtype)

    def embed(self, texts: Sequence[str], values: Sequence[Any]) -> str:
        if list(texts) == ["", ""] and values[0] == "":
            return ""  # An empty parameter turns the filter off.
        written = texts[0]
        for value, text in zip(values, texts[1:], strict=True):
            if '"' in re.sub(_QUOTED, "", written):
                written += quoted(value)[1:-1] + text
            else:
                written += (quoted(value) if isinstance(value, str) else str(value).lower()) + text
        return written


def quoted(value: object) -> str:
    """The filter value that is exactly this text."""
    return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'


Filter = Annotated[str, FilterText()]


def _passes(text: str, dtype: pl.DataType, value: pl.Expr, depth: int) -> pl.Expr:
    return value.is_not_null() & _defined_passes(text, dtype, value, depth)


def _defined_passes(text: str, dtype: pl.DataType, value: pl.Expr, depth: int) -> pl.Expr:
    """Whether a defined value passes. The result for an undefined one has no meaning."""
    if depth > MOST_NESTING:
        raise KiteboxesError(f"A filter can be nested at most {MOST_NESTING} deep.")
    text = text.lstrip()
    if text.rstrip() == "*":
        return pl.lit(True)
    if text.startswith("!"):
        return ~_defined_passes(text[1:], dtype, value, depth + 1)
    if isinstance(dtype, pl.List | pl.Array):
        vector = value.arr.to_list() if isinstance(dtype, pl.Array) else value
        return _vector_passes(text, dtype.inner, vector, depth).fill_null(False)
    return _single_passes(text, dtype, value)


def _vector_passes(text: str, inner: Any, vector: pl.Expr, depth: int) -> pl.Expr:
    if call := _call(text, *_EVERY, *_SOME):
        passed = vector.list.eval(_passes(call[2], inner, pl.element(), depth + 1))
        return passed.list.all() if call[1] in _EVERY else passed.list.any()
    if intervals := _listed(_INTERVAL, text):
        return pl.all_horizontal(
            _within(interval, inner, vector.list.get(i, null_on_oob=True))
            for i, interval in enumerate(intervals)
        )
    raise _unreadable(text, "For a vector, write any(>3), all(>3) or an interval per element.")


def _single_passes(text: str, dtype: pl.DataType, value: pl.Expr) -> pl.Expr:
    if call := _call(text, "regex", "regexp"):
        if not is_text(dtype):
            raise KiteboxesError(f"Only text can be matched with regex(), and this is {dtype}.")
        return value.cast(pl.String).str.contains(_pattern(call[2]))
    if _call(text, *_EVERY, *_SOME):
        raise KiteboxesError(f"Only a vector has any() and all(), and this is {dtype}.")
    if interval := re.fullmatch(_INTERVAL, text, re.DOTALL):
        return _within(interval.groups(), dtype, value)
    sign = re.match(r"[<>]=?|={0,2}", text)
    assert sign
    tokens = [_unquoted(token) for (token,) in _listed(_TOKEN, text[sign.end() :])]
    if tokens and not sign[0].strip("="):
        return one_of(value, dtype, tokens)
    if len(tokens) == 1:
        return compare(value, dtype, sign[0], tokens[0])
    raise _unreadable(
        text,
        "Write a value, a list (a,b,c without brackets), a comparison such as >5, or an interval "
        "such as [1,5). A value with commas, brackets or quotes goes in double quotes.",
    )


def _call(text: str, *names: str) -> re.Match[str] | None:
    return re.fullmatch(rf"({'|'.join(names)})\((.*)\)", text.rstrip(), re.DOTALL)


def _listed(item: str, text: str) -> list[tuple[str, ...]]:
    """The groups of each item, if the whole text is such items with commas between them."""
    if not re.fullmatch(rf"(?>{item})(?>,{item})*", text, re.DOTALL):
        return []
    return [found.groups() for found in re.finditer(item, text, re.DOTALL)]


def _within(interval: tuple[str, ...], dtype: pl.DataType, value: pl.Expr) -> pl.Expr:
    opening, low, high, closing = interval
    above = compare(value, dtype, ">=" if opening == "[" else ">", _unquoted(low))
    return above & compare(value, dtype, "<=" if closing == "]" else "<", _unquoted(high))


def _unquoted(token: str) -> str:
    if not re.fullmatch(_QUOTED, token.strip(), re.DOTALL):
        return token
    return re.sub(r'\\(["\\])', r"\1", token.strip()[1:-1])


def _pattern(written: str) -> str:
    pattern = _unquoted(written)
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n\n")[0].splitlines()[-1].removeprefix("error: ")
        raise KiteboxesError(f"{pattern!r:.80} is not a regular expression: {reason}") from None
    return pattern


def _unreadable(text: str, advice: str) -> KiteboxesError:
    return KiteboxesError(f"The filter {text!r:.80} cannot be read. {advice}")
