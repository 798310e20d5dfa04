"""Evaluating expressions and row-wise kernels so that Stop and memory limits hold for them."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.kernels.columns.parts import CONSTANT_CHUNK, ROW, concat, frame_of, repeated
from kiteboxes.runtime.memory_limits import (
    VIEW_BYTES,
    bytes_of,
    free_memory,
    is_plentiful,
    require_memory,
)
from kiteboxes.runtime.placement import BYTES_PER_ROW, COPIES, expect, frugal
from kiteboxes.runtime.stopping import raise_if_stopped
from kiteboxes.runtime.threads import collected, thread_count

UNEXAMINED_ROWS = 32
"""On so few rows, examining an expression would take longer than evaluating it."""
FIRST_BATCH, MOST_GROWTH = 1024, 32
BATCH_SECONDS = 0.25
BATCH_BYTES = 256 << 20
KERNEL_ROWS_PER_THREAD = 300_000
SECONDS_PER_BYTE = 1e-8
SECONDS_PER_PATTERN = 2e-3
"""The time to compile a regular expression. A short one takes a hundredth of this."""
SECONDS_PER_ROW, SECONDS_PER_ORDERED_ROW = 2e-8, 1e-6
_SEARCHES = {"Contains", "CountMatches", "Extract", "ExtractAll", "Find", "Replace", "SplitRegex"}
_ORDERINGS = {"ArgSort", "Over", "Rank", "Sort", "SortBy"}

Constants = Mapping[str, pl.Series]


@dataclass
class _Traits:
    """What makes an expression costly."""

    constant_bytes: int = 0
    """The length of its text literals. The result may have a copy of them on each row."""
    pattern_per_row: bool = False
    """It compiles a regular expression for each row."""
    orders: bool = False
    """It sorts or groups the rows."""


@frugal
def evaluate(
    frame: pl.DataFrame, expression: pl.Expr, schema: Mapping[str, pl.DataType], scalars: Constants
) -> pl.Series:
    """One value of `expression` for each row. `scalars` are seen as constant columns."""
    constants = {name: pl.lit(value).first() for name, value in scalars.items()}

    def on(batch: pl.DataFrame) -> pl.Series:
        rows = batch.lazy().with_columns(**constants).cast(dict(schema))  # type: ignore[arg-type]
        query = rows.with_columns(expression.alias(ROW)).select(ROW)
        return collected(query, batch.height).to_series()

    traits = _traits(expression, frame.height)
    per_row = traits.pattern_per_row * SECONDS_PER_PATTERN
    if not expression.meta.is_row_separable(schema={**frame.schema, **schema}):
        # A window or a running sum needs all rows at once.
        per_row += SECONDS_PER_ORDERED_ROW / thread_count() if traits.orders else SECONDS_PER_ROW
        expect(frame.height * per_row, COPIES * bytes_of(frame) + BYTES_PER_ROW * frame.height)
        return on(frame)
    if not frame.width and frame.height > CONSTANT_CHUNK:
        return repeated(on(pl.DataFrame(height=1)), frame.height)
    expect(frame.height * per_row)
    names = expression.meta.root_names()
    constant_bytes = traits.constant_bytes + bytes_of([scalars[n] for n in names if n in scalars])
    return _in_batches(
        on, frame, [frame.get_column(n) for n in names if n in frame], constant_bytes
    )


def _in_batches(
    on: Callable[[pl.DataFrame], pl.Series],
    frame: pl.DataFrame,
    inputs: Sequence[pl.Series],
    constant_bytes: int,
) -> pl.Series:
    """The first batch is small. Its time and its result's size decide how large the next is."""
    what = f"Computing {frame.height:,} values"
    pieces: list[pl.Series] = []
    done, size, made_per_row = 0, FIRST_BATCH, 0.0
    while done < frame.height or not pieces:
        raise_if_stopped()
        size = min(size, frame.height - done)
        size, needed = _fitting_batch(inputs, done, size, constant_bytes + made_per_row)
        require_memory(max(COPIES * needed, made_per_row * (frame.height - done)), what)
        start = time.perf_counter()
        pieces.append(on(frame.slice(done, size)))
        growth = min(MOST_GROWTH, BATCH_SECONDS / max(time.perf_counter() - start, 1e-6))
        done, size = done + size, int(size * growth) + 1
        if done < frame.height:
            made_per_row = bytes_of(pieces) / done
            if pieces[0].dtype == pl.String:  # It may share the characters of its inputs.
                made_per_row = max(VIEW_BYTES, made_per_row - bytes_of(frame) / frame.height)
    return concat(pieces)


def _fitting_batch(
    inputs: Sequence[pl.Series], start: int, size: int, more_per_row: float
) -> tuple[int, float]:
    """How many of the next `size` rows fit in one batch, and a bound on their bytes."""
    room = BATCH_BYTES
    if not is_plentiful():
        room = min(room, max(room // 16, free_memory() // COPIES // 2))
    # A whole column knows how much text it has, while measuring a slice takes a pass over it.
    # So a batch is charged with all of the text, unless there is much.
    text = [column for column in inputs if column.dtype == pl.String]
    if (all_text := sum(column.estimated_size() for column in text)) > room / 2:
        text, all_text = [], 0
    measured = [column for column in inputs if not text or column.dtype != pl.String]
    while True:
        needed = all_text + size * (more_per_row + VIEW_BYTES * len(text))
        needed += bytes_of([column.slice(start, size) for column in measured])
        if needed <= room or size <= 1:
            return size, needed
        size = max(1, int(size * room / needed / 2))


@frugal
def row_by_row(kernel: Callable[..., pl.Series], first: pl.Series, *more: Any) -> pl.Series:
    """`kernel(first, *more)`, a slice of the columns at a time."""
    pieces, step = [], KERNEL_ROWS_PER_THREAD * thread_count()
    for start in range(0, max(1, len(first)), step):
        batch = [a.slice(start, step) if isinstance(a, pl.Series) else a for a in (first, *more)]
        raise_if_stopped()
        size = bytes_of(batch)
        expect(
            size * SECONDS_PER_BYTE / thread_count(), COPIES * size + BYTES_PER_ROW * len(batch[0])
        )
        pieces.append(kernel(*batch))
    return concat(pieces)


def _traits(expression: pl.Expr, rows: int) -> _Traits:
    traits = _Traits()

    def note(node: dict[str, Any]) -> dict[str, Any]:
        traits.orders |= not _ORDERINGS.isdisjoint(node)
        match node:
            case {"Scalar": {"String": str(text)}}:
                traits.constant_bytes += len(text)
            case {"input": [_, pattern, *_], "function": {"StringExpr": function}}:
                name, options = (function, 0) if type(function) is str else min(function.items())
                literal = options is True or (type(options) is dict and options.get("literal"))
                if name in _SEARCHES and not literal and "'Column'" in str(pattern):
                    traits.pattern_per_row = True
        return node

    if rows > UNEXAMINED_ROWS:
        json.loads(expression.meta.serialize(format="json"), object_hook=note)
    return traits


@dataclass(frozen=True)
class Step:
    """One expression of a formula."""

    name: str
    expression: pl.Expr
    arguments: Mapping[str, str]
    """For each name in the expression, the column, constant or earlier step that it stands for."""
    schema: Mapping[str, pl.DataType]


@dataclass(frozen=True)
class Formula:
    """A chain of row-by-row expressions, as plain data that a kernel applies to each batch."""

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
