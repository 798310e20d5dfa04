"""Imports whose inferred columns can be read again as the text that the file has.

That text is read only when such a column is used as a key. A column whose type the user has set
has none, since the user has said what it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from kiteboxes.io.csv.blocks import Rules
from kiteboxes.io.csv.dialect import Hints
from kiteboxes.io.files import SourceFile
from kiteboxes.io.tables.spellings import text_column
from kiteboxes.io.tables.type_inference import Typing
from kiteboxes.metagraph import Attribute, Operation, Table, VertexSet, operation
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.imports.base import Import, Parsed
from kiteboxes.operations.imports.csv import read_csv
from kiteboxes.operations.tasks import Results, Tasks


class Inferred(Attribute):
    """An imported column of numbers, moments or booleans that were text in the file."""

    def __init__(self, model: Attribute, column: str, raw: Attribute) -> None:
        super().__init__(model.operation, model.name, model.rows, model.dtype)
        self.column = column
        self._raw = raw

    def text(self) -> Attribute:
        """The text that the file has, or null where the value is missing."""
        text = pl.when(pl.col("value").is_not_null()).then("raw")
        return derive(text.str.strip_chars(), self.rows, value=self, raw=self._raw)


class CsvImport(Import):
    def __init__(
        self, files: Sequence[SourceFile], hints: Hints, rules: Rules, wanted: Sequence[str]
    ) -> None:
        super().__init__(read_csv, files, hints, rules, wanted)
        self._typed = rules.types
        self._as_text = files, hints, replace(rules, types={}, infer=False)

    def result(self, summary: bytes) -> tuple[Table, list[str]]:
        table, notes = super().result(summary)
        respelled = self.respelled(summary)
        names = [
            name
            for name, dtype in table.schema.items()
            if name not in self._typed
            and (name in respelled if dtype.is_integer() else dtype != pl.String)
        ]
        return _with_text(table, names, read_csv, *self._as_text, names), notes


class TypingImport(Import):
    """For a format with types of its own, such as JSON, in whose text only moments are inferred."""

    def __init__(self, read: Callable[..., Parsed], *args: Any, typing: Typing) -> None:
        super().__init__(read, *args, typing)
        self._typed = typing.types
        self._as_text: tuple[Any, ...] = read, *args, replace(typing, infer=False)

    def result(self, summary: bytes) -> tuple[Table, list[str]]:
        table, notes = super().result(summary)
        names = [
            name
            for name, dtype in table.schema.items()
            if name not in self._typed and dtype in (pl.Date, pl.Datetime)
        ]
        return _with_text(table, names, *self._as_text), notes


def _with_text(table: Table, names: list[str], read: Callable[..., Parsed], *args: Any) -> Table:
    if not names:
        return table
    raw = _read_as_text(table.rows, names, read, args)
    return table.with_columns({name: Inferred(table[name], name, raw[name]) for name in names})


@operation()
def _read_as_text(
    op: Operation,
    rows: VertexSet,
    names: Sequence[str],
    read: Callable[..., Parsed],
    args: Sequence[Any],
) -> Table:
    op.costly = True
    texts = Table(rows, {name: op.attribute(f"text.{name}", rows, pl.String) for name in names})

    @op.lowers
    def _(tasks: Tasks) -> Results:
        frames = read(tasks, *args).frames
        return {
            text: [tasks.add(text_column, frame, name) for frame in frames]
            for name, text in texts.columns.items()
        }

    return texts
