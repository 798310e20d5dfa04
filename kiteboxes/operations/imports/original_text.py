"""Imports whose inferred columns can be read again as the text that the file has.

That text is read only when such a column is used as a key. A column whose type the user has set
has none, since the user has said what it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from kiteboxes.io.tables.type_inference import Typing
from kiteboxes.kernels.columns.parts import column_of
from kiteboxes.metagraph import Attribute, Operation, Table, VertexSet, operation
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.imports.base import Import, Parsed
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


class TypingImport(Import):
    """An import that infers types from text. `read` takes the `typing` as its last argument."""

    def __init__(self, read: Callable[..., Parsed], *args: Any, typing: Typing) -> None:
        super().__init__(read, *args, typing)
        self._read, self._typed = read, typing.types
        self._as_text = *args, replace(typing, types={}, infer=False)

    def result(self, summary: bytes) -> tuple[Table, list[str]]:
        table, notes = super().result(summary)
        inferred = (name for name in self.inferred(summary) if name not in self._typed)
        if names := [name for name in inferred if table[name].dtype != pl.String]:
            raw = _read_as_text(table.rows, names, self._read, self._as_text)
            table = table.with_columns({n: Inferred(table[n], n, raw[n]) for n in names})
        return table, notes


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
            text: [tasks.add(column_of, frame, name) for frame in frames]
            for name, text in texts.columns.items()
        }

    return texts
