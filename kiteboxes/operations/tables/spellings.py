"""Decimals from a CSV file, which are numbers to calculate with and text to match by.

No look at the values tells the ids `1.1` and `1.10` from the lengths `1.5` and `1.50`, but their
use does. The text is read only when it is needed.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from kiteboxes.kernels import columns
from kiteboxes.kernels.files import SourceFile
from kiteboxes.kernels.tables.csv_blocks import Rules
from kiteboxes.kernels.tables.csv_dialect import Hints
from kiteboxes.metagraph import Attribute, Operation, Positions, Table, VertexSet, operation
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.imports import Import
from kiteboxes.operations.selection import selection_of, take
from kiteboxes.operations.tables.csv import read_csv
from kiteboxes.operations.tasks import Results, Tasks


class _Decimals(Attribute):
    def __init__(self, model: Attribute, text: Callable[[], Attribute], fractional: bool) -> None:
        super().__init__(model.operation, model.name, model.rows, model.dtype)
        self.text = text
        self.fractional = fractional


class CsvImport(Import):
    def __init__(self, files: Sequence[SourceFile], hints: Hints, rules: Rules, *rest: Any) -> None:
        super().__init__(read_csv, files, hints, rules, *rest)
        self._reading = files, hints, rules

    def result(self, summary: bytes) -> tuple[Table, list[str]]:
        table, notes = super().result(summary)
        fractional, decimals = self.fractional(summary), {}
        for name, column in table.columns.items():
            if column.dtype.is_float():
                text = functools.partial(_read_as_text, table.rows, name, *self._reading)
                decimals[name] = _Decimals(column, text, name in fractional)
        return table.with_columns(decimals), notes


def as_written(keys: Sequence[Attribute]) -> list[Attribute]:
    """Keys that are to be matched with each other, with a CSV file's decimals as their text.

    They stay numbers if all are whole, like `7.0`, or if some have no known spelling.
    """
    origins = {key: _origin(key) for key in keys if key.dtype.is_float()}
    known = [origin for origin in origins.values() if isinstance(origin, _Decimals)]
    if len(known) < len(origins) or not any(origin.fractional for origin in known):
        return list(keys)
    text = pl.when(pl.col("number").is_not_null()).then(pl.col("text").str.strip_chars())
    return [derive(text, k.rows, number=k, text=_text(k)) if k in origins else k for k in keys]


def _origin(key: Attribute) -> Attribute:
    """The attribute that it was filtered or rearranged from."""
    while key.operation.carries and _positions(key):
        key = key.operation.carries
    return key


def _positions(key: Attribute) -> Positions | None:
    """Where each of its values was in the attribute that it carries."""
    assert key.operation.carries
    sets = key.rows, key.operation.carries.rows
    found = [*key.operation.inputs, selection_of(key.rows)]
    return next((p for p in found if isinstance(p, Positions) and p.vertex_sets == sets), None)


def _text(key: Attribute) -> Attribute:
    if isinstance(key, _Decimals):
        return key.text()
    carried, positions = key.operation.carries, _positions(key)
    assert carried
    assert positions
    return take(_text(carried), positions)


@operation()
def _read_as_text(
    op: Operation,
    rows: VertexSet,
    name: str,
    files: Sequence[SourceFile],
    hints: Hints,
    rules: Rules,
) -> Attribute:
    op.costly = True
    text = op.attribute("text", rows, pl.String)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        parsed = read_csv(tasks, files, hints, replace(rules, types={}), False, [name])
        return {text: [tasks.add(columns.column_of, frame, name) for frame in parsed.frames]}

    return text
