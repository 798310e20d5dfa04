"""Spark's date patterns, such as yyyy-MM-dd, for writing timestamps and for reading them."""

import re
from typing import NamedTuple

import polars as pl

from kiteboxes.errors import KiteboxesError


class _Field(NamedTuple):
    strftime: str
    shape: str
    """What it matches. Polars alone would also read 24 as a year of four digits."""


_FIELDS = {
    "yyyy": _Field("%Y", r"\d{4}"),
    "yy": _Field("%y", r"\d\d"),
    "MMMM": _Field("%B", "(?:[a-z]{4,}|may)"),
    "MMM": _Field("%b", "[a-z]{3}"),
    "MM": _Field("%m", r"\d\d"),
    "M": _Field("%-m", r"\d\d?"),
    "dd": _Field("%d", r"\d\d"),
    "d": _Field("%-d", r"\d\d?"),
    "EEEE": _Field("%A", "[a-z]+"),
    "EEE": _Field("%a", "[a-z]{3}"),
    "E": _Field("%a", "[a-z]{3}"),
    "HH": _Field("%H", r"\d\d"),
    "H": _Field("%-H", r"\d\d?"),
    "hh": _Field("%I", r"\d\d"),
    "h": _Field("%-I", r"\d\d?"),
    "mm": _Field("%M", r"\d\d"),
    "ss": _Field("%S", r"[0-5]\d"),
    "SSS": _Field("%3f", r"\d{1,3}"),
    "SSSSSS": _Field("%6f", r"\d{1,6}"),
    "a": _Field("%p", "[ap]m"),
    "XXX": _Field("%:z", r"(?:Z|[+-]\d\d:\d\d)"),
}
_DEFAULTS = {"y": ("%Y", "1970"), "M": ("%m", "01"), "d": ("%d", "01"), "m": ("%M", "00")}
"""For each letter that a pattern may lack, a field to add and its text."""


def _fields(pattern: str) -> list[tuple[str, _Field]]:
    """Each piece of the pattern, with its letter. Plain text has none."""
    found = []
    for piece in re.finditer(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", pattern, re.DOTALL):
        if piece[0] in _FIELDS:
            found.append((piece[2], _FIELDS[piece[0]]))
        elif piece[2] or piece[0] in "[]{}#'":
            raise KiteboxesError(f"A date pattern can have {', '.join(_FIELDS)}, not {piece[0]}.")
        else:
            text = piece[0] if piece[1] is None else piece[1].replace("''", "'") or "'"
            found.append(("", _Field(text.replace("%", "%%"), pl.escape_regex(text))))
    return found


def formatted(timestamps: pl.Expr, pattern: str, zoned: bool) -> pl.Expr:
    fields = _fields(pattern)
    form = "".join(field.strftime for _, field in fields)
    if all(letter != "X" for letter, _ in fields):
        return timestamps.dt.strftime(form) if form else timestamps.cast(pl.String).str.head(0)
    timestamps = timestamps if zoned else timestamps.dt.replace_time_zone("UTC")
    return timestamps.dt.strftime(form).str.replace_all("+00:00", "Z", literal=True)


def parsed(text: pl.Expr, pattern: str) -> pl.Expr:
    """Timestamps without a zone. Text that has an offset is brought to UTC."""
    fields = _fields(pattern)
    letters = {letter for letter, _ in fields}
    added = [default for letter, default in _DEFAULTS.items() if letter not in letters]
    if "h" in letters and "a" not in letters:
        added.append(("%p", "AM"))
    elif not letters & {"h", "H"}:
        added.append(("%H", "00"))
    form = "".join(field.strftime for _, field in fields) + "".join(f" {f}" for f, _ in added)
    form = re.sub(r"\.%[36]f", "%.f", form).replace("%:z", "%#z")
    valid = text.str.contains(f"(?i)^{''.join(field.shape for _, field in fields)}$")
    whole = pl.when(valid).then(text) + "".join(f" {filler}" for _, filler in added)
    moments = whole.str.to_datetime(form, time_unit="us", strict=False)
    if "X" in letters:
        moments = moments.dt.replace_time_zone(None)
    if any(field is _FIELDS["yy"] for _, field in fields):  # Spark's years are 2000 to 2099.
        return (
            pl.when(moments.dt.year() < 2000).then(moments.dt.offset_by("100y")).otherwise(moments)
        )
    return moments
