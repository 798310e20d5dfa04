"""LIKE and regular expressions."""

import functools

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.sql.calling import call
from kiteboxes.kernels.sql.functions import replacements, valid_patterns
from kiteboxes.query.casts import as_text
from kiteboxes.query.functions.declaring import (
    applied,
    constant_integer,
    constant_text,
    on_expressions,
    on_values,
    with_room_to_insert,
)
from kiteboxes.query.values import Value


def _as_pattern(value: Value) -> Value:
    return _folded(as_text(value).map(lambda x: call(valid_patterns, pl.String, x)))


def _folded(text: Value) -> Value:
    """A constant as a literal. Otherwise Polars would compile the pattern again for each row."""
    return text if text.inputs else Value(pl.lit(text.constant, pl.String))


def _like(flags: str, text: Value, pattern: Value, escape: str = "\\") -> Value:
    if len(escape) != 1:
        raise KiteboxesError(f"ESCAPE takes one character, not {escape!r}.")
    piece = pl.element()
    translated = (
        pl.when(piece == "%")
        .then(pl.lit(".*"))
        .when(piece == "_")
        .then(pl.lit("."))
        .otherwise(piece.str.tail(1).str.escape_regex())
    )
    pieces = pattern.map(lambda p: p.str.extract_all(f"(?s){pl.escape_regex(escape)}.|."))
    regex = pieces.map(lambda p: f"(?{flags})^" + p.list.eval(translated).list.join("") + "$")
    return applied(_contains, text, _folded(regex))


def _contains(text: pl.Expr, pattern: pl.Expr) -> pl.Expr:
    return text.str.contains(pattern)


def _groups(pattern: str) -> tuple[str, ...]:
    """The names of a pattern's groups. One without a name goes by its number."""
    found = pl.Series([""]).str.extract_groups(f"(?<whole_match>){pattern}")
    return tuple(str(i) if n.isdigit() else n for i, n in enumerate(found.struct.fields) if i)


def _extract(text: Value, pattern: Value, group: int = 1) -> Value:
    if group < 0:
        raise KiteboxesError("The group's number cannot be negative.")
    if not pattern.inputs and (written := pattern.constant) and group > len(_groups(written)):
        raise KiteboxesError(
            f"The pattern {written!r} has no group {group}. For the whole match, ask for group 0."
        )

    def extracted(t: pl.Expr, p: pl.Expr) -> pl.Expr:
        return pl.when(t.is_not_null(), p.is_not_null()).then(t.str.extract(p, group).fill_null(""))

    return applied(extracted, text, pattern)


def _replace(text: Value, pattern: Value, new: Value) -> Value:
    regex = constant_text(pattern)
    new = _folded(new.map(lambda x: call(replacements, pl.String, x, groups=_groups(regex))))
    text = with_room_to_insert(text, new, text.map(lambda t: t.str.len_bytes() + 1))

    def replaced(t: pl.Expr, n: pl.Expr) -> pl.Expr:
        # Polars would not expand $0 or $$ for a pattern without special characters.
        return pl.when(n.is_not_null()).then(t.str.replace_all(f"(?:){regex}", n.fill_null("")))

    return applied(replaced, text, new)


def _split(text: pl.Expr, pattern: pl.Expr) -> pl.Expr:
    """An empty pattern splits text into its characters."""
    parts = text.str.split(pattern, literal=False)
    letters = pl.when(text == "").then(pl.lit([""])).otherwise(text.str.split(""))
    return pl.when(pattern == "").then(letters).otherwise(parts)


FUNCTIONS = {
    "like": on_values(functools.partial(_like, "s"), as_text, as_text, constant_text, optional=1),
    "ilike": on_values(functools.partial(_like, "si"), as_text, as_text, constant_text, optional=1),
    "rlike": on_expressions(_contains, as_text, _as_pattern, may_fail=True),
    "regexp_extract": on_values(
        _extract, as_text, _as_pattern, constant_integer, optional=1, may_fail=True
    ),
    "regexp_replace": on_values(_replace, as_text, _as_pattern, as_text, may_fail=True),
    "split": on_expressions(_split, as_text, _as_pattern, may_fail=True),
}
SYNONYMS = {"regexp": "rlike", "regexp_like": "rlike"}
