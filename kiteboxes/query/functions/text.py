"""Functions of text."""

import functools
import operator
import re
from collections.abc import Callable

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.conversion import sha256
from kiteboxes.operations.per_partition import map_columns
from kiteboxes.query.casts import as_integer, as_text
from kiteboxes.query.functions.arrays import BYTES_PER_ELEMENT, LONGEST, from_one
from kiteboxes.query.functions.declaring import (
    Function,
    applied,
    constant_text,
    on_expressions,
    on_values,
    with_room,
    with_room_to_insert,
)
from kiteboxes.query.values import Value, combine
from kiteboxes.runtime.extras import require_extra

_JSON_PATH = re.compile(r"\$(\.[^.\[\]*'\"]+|\['[^'*?]+'\]|\[\d+\])*")


def _length(text: pl.Expr) -> pl.Expr:
    return text.str.len_chars().cast(pl.Int64)


def _count(n: pl.Expr) -> pl.Expr:
    return n.clip(0, LONGEST)


def _substring(text: pl.Expr, start: pl.Expr, length: pl.Expr | None = None) -> pl.Expr:
    offset = (start - (start > 0).cast(pl.Int64)).clip(-LONGEST, LONGEST)
    if length is None:
        return text.str.slice(offset)
    return pl.when(length.is_not_null()).then(text.str.slice(offset, _count(length)))


def _position(text: pl.Expr, part: pl.Expr) -> pl.Expr:
    before = _length(text.str.split(part).list.first())
    found = text.str.contains(part, literal=True)
    return pl.when(found & (part == "")).then(1).when(found).then(before + 1).when(~found).then(0)


def _initcap(text: pl.Expr) -> pl.Expr:
    """Only a space ends a word."""
    word = pl.element()
    capital = word.str.head(1).str.to_uppercase().str.to_titlecase() + word.str.slice(1)
    return text.str.to_lowercase().str.split(" ").list.eval(capital).list.join(" ")


def _trimming(strip: Callable[..., pl.Expr], characters_first: bool = True) -> Function:
    def stripped(text: pl.Expr, characters: pl.Expr) -> pl.Expr:
        return pl.when(characters.is_not_null()).then(strip(text.str, characters))

    def build(first: Value, second: Value | None = None) -> Value:
        if second is None:
            return first.map(lambda text: strip(text.str, " "))
        # Spark has the characters first and other databases last. A constant after a column can
        # only mean the latter.
        if characters_first and (second.inputs or not first.inputs):
            first, second = second, first
        return applied(stripped, first, second)

    return on_values(build, as_text, as_text, optional=1)


def _repeated(text: pl.Expr, times: pl.Expr) -> pl.Expr:
    copies = text.repeat_by(_count(times)).list.join("")
    return pl.when(text.is_not_null()).then(copies)


def _size_of_copies(text: pl.Expr, times: pl.Expr) -> pl.Expr:
    return (text.str.len_bytes().fill_null(0) + BYTES_PER_ELEMENT) * times.clip(0).cast(pl.Float64)


def _repeat(text: Value, times: Value) -> Value:
    size = applied(_size_of_copies, text, times)
    return applied(_repeated, text, with_room(times, size, "Repeating the text"))


def _pad(at_start: bool, text: Value, width: Value, fill: Value | None = None) -> Value:
    fill = fill or Value.literal(" ")
    size = applied(lambda t, n, f: _size_of_copies(f, n) + t.is_null() * 0, text, width, fill)
    text = with_room(text, size, "Padding the text")
    cut = applied(lambda t, n: t.str.head(_count(n)), text, width)
    if not fill.inputs and len(character := fill.constant or "") == 1:
        pad = "pad_start" if at_start else "pad_end"
        return applied(lambda t, n: getattr(t.str, pad)(_count(n), character), cut, width)
    missing = applied(lambda t, n: _count(n) - _length(t), cut, width)
    padding = applied(lambda f, n: _repeated(f, n).str.head(n), fill, missing)
    return applied(operator.add, *([padding, cut] if at_start else [cut, padding]))


def _split(text: pl.Expr, separator: pl.Expr) -> pl.Expr:
    """An empty separator does not split."""
    whole = pl.when(text.is_not_null()).then(pl.concat_list(text))
    return pl.when(separator == "").then(whole).otherwise(text.str.split(separator))


def _replace(text: Value, old: Value, new: Value | None = None) -> Value:
    new = new or Value.literal("")
    places = applied(lambda t, o: t.str.len_bytes() // o.str.len_bytes().clip(1), text, old)
    text = with_room_to_insert(text, new, places)
    if old.inputs or new.inputs or not old.constant or new.constant is None:
        return applied(lambda t, o, n: _split(t, o).list.join(n), text, old, new)
    return text.map(lambda t: t.str.replace_all(old.constant, new.constant, literal=True))


def _split_part(text: pl.Expr, separator: pl.Expr, index: pl.Expr) -> pl.Expr:
    part = _split(text, separator).list.get(from_one(index), null_on_oob=True)
    return pl.when(text.is_not_null(), separator.is_not_null(), index != 0).then(part.fill_null(""))


def _get_json_object(text: pl.Expr, path: str) -> pl.Expr:
    if not _JSON_PATH.fullmatch(path):
        raise KiteboxesError(
            f"A JSON path names one value, as $.people[0].name does, not {path!r}."
        )
    return text.str.json_path_match(re.sub(r"(\['.*?'\])|\.([^.\[]+)", _bracketed, path))


def _bracketed(step: re.Match[str]) -> str:
    return step[1] or f"['{step[2]}']"


def _hash(text: Value, salt: Value) -> Value:
    """The salt may be a column, so it is appended here and the kernel gets none."""
    require_extra("hash", "polars_hash")
    salted = combine(operator.add, [text, salt])
    return Value.of(map_columns(sha256, pl.String, salted.on(salted.rows), ""))


def _of_two_texts(build: Callable[..., pl.Expr]) -> Function:
    return on_expressions(build, as_text, as_text)


_strings = type(pl.col("").str)
FUNCTIONS = {
    "lower": on_expressions(lambda x: x.str.to_lowercase(), as_text),
    "upper": on_expressions(lambda x: x.str.to_uppercase(), as_text),
    "initcap": on_expressions(_initcap, as_text),
    "trim": _trimming(_strings.strip_chars),
    "ltrim": _trimming(_strings.strip_chars_start),
    "rtrim": _trimming(_strings.strip_chars_end),
    "btrim": _trimming(_strings.strip_chars, characters_first=False),
    "trim both": _trimming(_strings.strip_chars, characters_first=False),
    "trim leading": _trimming(_strings.strip_chars_start, characters_first=False),
    "trim trailing": _trimming(_strings.strip_chars_end, characters_first=False),
    "lpad": on_values(
        functools.partial(_pad, True), as_text, as_integer, as_text, optional=1, may_fail=True
    ),
    "rpad": on_values(
        functools.partial(_pad, False), as_text, as_integer, as_text, optional=1, may_fail=True
    ),
    "repeat": on_values(_repeat, as_text, as_integer, may_fail=True),
    "substring": on_expressions(_substring, as_text, as_integer, as_integer, optional=1),
    "left": on_expressions(lambda x, n: x.str.head(_count(n)), as_text, as_integer),
    "right": on_expressions(lambda x, n: x.str.tail(_count(n)), as_text, as_integer),
    "instr": _of_two_texts(_position),
    "locate": on_values(lambda part, text: applied(_position, text, part), as_text, as_text),
    "contains": _of_two_texts(lambda x, part: x.str.contains(part, literal=True)),
    "startswith": _of_two_texts(lambda x, part: x.str.starts_with(part)),
    "endswith": _of_two_texts(lambda x, part: x.str.ends_with(part)),
    "replace": on_values(_replace, as_text, as_text, as_text, optional=1, may_fail=True),
    "split_part": on_expressions(_split_part, as_text, as_text, as_integer),
    "hash": on_values(_hash, as_text, as_text),
    "get_json_object": on_expressions(_get_json_object, as_text, constant_text),
}
SYNONYMS = {
    "lcase": "lower",
    "ucase": "upper",
    "substr": "substring",
    "strpos": "instr",
    "starts_with": "startswith",
    "ends_with": "endswith",
}
