"""The columns of text in a format that has other types too, such as JSON or a spreadsheet.

Dates are read, since people and JSON write them as text. Digits stay text unless the user says
otherwise, since whoever stored `1.10` as text may have had a reason.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables import type_inference
from kiteboxes.io.tables.type_inference import MISSING_WORDS, Reading, Spelling

Rungs = Mapping[str, int]
"""For each column, the index of its reading in its ladder."""


@dataclass(frozen=True)
class Typing:
    spelling: Spelling
    types: Mapping[str, str]
    infer: bool

    def ladder(self, name: str) -> Sequence[Reading]:
        return type_inference.ladder(
            self.spelling, self.types.get(name, "" if self.infer else "text")
        )

    def read(self, frame: pl.DataFrame, known: Rungs) -> tuple[Rungs, pl.DataFrame]:
        """The first readings from the `known` ones that fit this frame, and its values."""
        rungs, typed = {}, []
        for column in frame:
            if column.dtype == pl.String or column.name in self.types:
                name, text = column.name, _as_text(column)
                ladder, start = self.ladder(name), known.get(name, 0)
                rungs[name], values = type_inference.first_fit(text, ladder, start)
                if rungs[name] == len(ladder):
                    raise type_inference.misfit_error(name, text, ladder[start], MISSING_WORDS)
                if self._applies(name, ladder[rungs[name]]):
                    typed.append(values.alias(name))
        return rungs, frame.with_columns(typed) if typed else frame

    def notes(self, rungs: Rungs) -> Iterator[str]:
        for name, rung in rungs.items():
            reading = self.ladder(name)[rung]
            if reading.doubt and name in self.types:
                raise KiteboxesError(f"Column {name!r} {reading.doubt}.")
            if reading.doubt:
                yield f"Column {name!r} is text, because it {reading.doubt} (`types`)."
            elif not self._applies(name, reading):
                if reading.type in ("integer", "number"):
                    yield (
                        f"Column {name!r} has numbers that are stored as text. To calculate with "
                        f"them, set `types={{{name!r}: {reading.type!r}}}`."
                    )
            elif reading.note:
                yield f"Column {name!r} {reading.note}."

    def _applies(self, name: str, reading: Reading) -> bool:
        return name in self.types or (reading.type in ("date", "timestamp") and not reading.doubt)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        raise KiteboxesError(
            f"Column {column.name!r} holds lists or records, so it has no `types`."
        )
    text = column.alias("").cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text
