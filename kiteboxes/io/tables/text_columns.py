"""The columns of text in a format that has other types too, such as JSON or a spreadsheet.

Dates are read, since people and JSON write them as text. Digits stay text unless the user says
otherwise, since whoever stored `1.10` as text may have had a reason.
"""

from collections.abc import Iterator, Mapping

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.type_inference import Parser, Typing


def read(
    frame: pl.DataFrame, typing: Typing, known: Mapping[str, int]
) -> tuple[dict[str, int], pl.DataFrame]:
    """For each column, the first rank from the `known` one that fits. And the typed frame."""
    ranks, typed = {}, []
    for name, column in frame.to_dict().items():
        if column.dtype == pl.String or name in typing.types:
            ranks[name], values = typing.parse(name, _as_text(column), known.get(name, 0))
            if _applies(typing, name, typing.candidates(name)[ranks[name]]):
                typed.append(values.alias(name))
    return ranks, frame.with_columns(typed) if typed else frame


def notes(typing: Typing, ranks: Mapping[str, int]) -> Iterator[str]:
    for name, rank in ranks.items():
        parser = typing.candidates(name)[rank]
        if parser.doubt and name in typing.types:
            raise KiteboxesError(f"Column {name!r} {parser.doubt}.")
        if parser.doubt:
            yield f"Column {name!r} is text, because it {parser.doubt} (`types`)."
        elif not _applies(typing, name, parser):
            if parser.type in ("integer", "number"):
                yield (
                    f"Column {name!r} has numbers that are stored as text. To calculate with "
                    f"them, set `types={{{name!r}: {parser.type!r}}}`."
                )
        elif parser.note:
            yield f"Column {name!r} {parser.note}."


def _applies(typing: Typing, name: str, parser: Parser) -> bool:
    return name in typing.types or (parser.type in ("date", "timestamp") and not parser.doubt)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        raise KiteboxesError(
            f"Column {column.name!r} holds lists or records, so it has no `types`."
        )
    text = column.alias("").cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text
