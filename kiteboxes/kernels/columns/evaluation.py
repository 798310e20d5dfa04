"""Evaluating expressions and row-wise kernels so that Stop and memory limits hold for them."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.runtime.compiled import thread_count
from kiteboxes.runtime.memory_limits import bytes_of, free_memory, require_memory
from kiteboxes.runtime.placement import BYTES_PER_ROW, COPIES, expect, frugal
from kiteboxes.runtime.stopping import raise_if_stopped

UNEXAMINED_ROWS = 32
FIRST_BATCH, GROWTH = 1024, 32
BATCH_SECONDS = 0.25
BATCH_BYTES = 256 << 20
KERNEL_ROWS_PER_THREAD = 300_000
SECONDS_PER_BYTE = 1e-8
SECONDS_PER_PATTERN = 2e-3
"""To compile a regular expression. A short one takes a hundredth of this, a long one more."""
SECONDS_PER_ROW, SECONDS_PER_ORDERED_ROW = 2e-8, 1e-6
_SEARCHES = {"Contains", "CountMatches", "Extract", "ExtractAll", "Find", "Replace", "SplitRegex"}
_ORDERINGS = {"ArgSort", "Over", "Rank", "Sort", "SortBy"}

Evaluate = Callable[[pl.DataFrame], pl.Series]


@dataclass
class _Traits:
    constant_bytes: int = 0
    """Of the text in it, which each row may get a copy of."""
    pattern_per_row: bool = False
    orders: bool = False
    """It sorts or groups the rows."""


def across_rows(evaluate: Evaluate, frame: pl.DataFrame, expression: pl.Expr) -> pl.Series:
    """For an expression that needs all rows at once, such as a window or a running sum."""
    traits = _traits(expression, frame.height)
    per_row = traits.pattern_per_row * SECONDS_PER_PATTERN
    per_row += SECONDS_PER_ORDERED_ROW / thread_count() if traits.orders else SECONDS_PER_ROW
    expect(frame.height * per_row, COPIES * bytes_of(frame) + BYTES_PER_ROW * frame.height)
    return evaluate(frame)


def in_batches(
    evaluate: Evaluate, frame: pl.DataFrame, expression: pl.Expr, scalars: Mapping[str, pl.Series]
) -> pl.Series:
    """Each batch is as large as the time and bytes of the one before allow."""
    traits, names = _traits(expression, frame.height), expression.meta.root_names()
    expect(frame.height * traits.pattern_per_row * SECONDS_PER_PATTERN)
    constants = traits.constant_bytes + bytes_of([scalars[n] for n in names if n in scalars])
    what = f"Computing {frame.height:,} values"
    pieces: list[pl.Series] = []
    done, size, made_per_row = 0, FIRST_BATCH, 0.0
    while done < frame.height or not pieces:
        raise_if_stopped()
        batch = frame.slice(done, size)
        sizes = {column.name: bytes_of(column) for column in batch}
        needed = sum(sizes.get(n, 0) for n in names) + (constants + made_per_row) * batch.height
        if needed > BATCH_BYTES / 16 and batch.height > 1 and needed > (room := _room()):
            size = max(1, int(batch.height * room / needed / 2))
            continue
        require_memory(max(COPIES * needed, made_per_row * (frame.height - done)), what)
        start = time.perf_counter()
        pieces.append(evaluate(batch))
        in_time = BATCH_SECONDS / max(time.perf_counter() - start, 1e-6)
        done, size = done + batch.height, int(batch.height * min(GROWTH, in_time)) + 1
        if done < frame.height:
            made_per_row = _own_bytes(pieces, sum(sizes.values()) / batch.height, done)
    return pieces[0] if len(pieces) == 1 else pl.concat(pieces)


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
    return pieces[0] if len(pieces) == 1 else pl.concat(pieces)


def _room() -> float:
    return min(BATCH_BYTES, max(BATCH_BYTES / 16, free_memory() / COPIES / 2))


def _own_bytes(pieces: list[pl.Series], given_per_row: float, rows: int) -> float:
    """For each row of the result so far. Text that was given may be shared, and so is free."""
    made = bytes_of(pieces) / rows
    return max(16, made - given_per_row) if pieces[0].dtype == pl.String else made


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
