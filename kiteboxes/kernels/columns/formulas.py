"""Chains of row-by-row expressions, as plain data that a kernel can apply to batch after batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from kiteboxes.kernels.columns.parts import evaluate, frame_of

Constants = Mapping[str, pl.Series]


@dataclass(frozen=True)
class Step:
    name: str
    expression: pl.Expr
    arguments: Mapping[str, str]
    """For each name in the expression, the column, constant or earlier step that it stands for."""
    schema: Mapping[str, pl.DataType]


@dataclass(frozen=True)
class Formula:
    columns: Sequence[str]
    """The columns that it reads. A formula without steps stands for its only column."""
    steps: Sequence[Step] = ()

    def evaluate(self, frame: pl.DataFrame, constants: Constants) -> pl.Series:
        values = {name: frame.get_column(name) for name in self.columns}
        for step in self.steps:
            given = step.arguments.items()
            varying = {name: values[source] for name, source in given if source in values}
            fixed = {name: constants[source] for name, source in given if source not in values}
            rows = frame_of(list(varying), list(varying.values()), frame.height)
            values[step.name] = evaluate(rows, step.expression, step.schema, fixed)
        return values[self.steps[-1].name if self.steps else self.columns[0]]


def evaluate_all(
    formulas: Mapping[str, Formula], frame: pl.DataFrame, constants: Constants
) -> pl.DataFrame:
    values = [formula.evaluate(frame, constants) for formula in formulas.values()]
    return frame_of(list(formulas), values, frame.height)


def columns_read(formulas: Sequence[Formula]) -> set[str]:
    return {name for formula in formulas for name in formula.columns}
