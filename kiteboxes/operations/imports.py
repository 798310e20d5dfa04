"""The operation behind imports: one parse gives both the schema and the table."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import polars as pl

from kiteboxes.metagraph import Operation, Scalar, Table
from kiteboxes.operations.tasks import Part, Results, Tasks


@dataclass(frozen=True)
class Parsed:
    frames: Sequence[Part]
    """DataFrames in row order, all of one schema."""
    notes: Sequence[str] = field(default_factory=list)
    """What the reader detected, for the box to show."""
    dropped: Sequence[Part] = ()
    """DataFrames of the malformed rows that were left out, as text in the column `row`."""


class Import:
    """A table whose columns are known only once `read(tasks, *args)` has seen all the data."""

    def __init__(self, read: Callable[..., Parsed], *args: Any) -> None:
        op = self._op = Operation(read.__name__, [read, args])
        op.costly = True
        self.summary: Scalar = op.scalar("summary", pl.Binary)
        """Fetch this and pass it to `result`."""

        @op.lowers
        def _(tasks: Tasks) -> Results:
            parsed = read(tasks, *args)
            [empty] = tasks.fetch([tasks.add(_empty, parsed.frames[0])], hold=parsed.frames)
            summary = msgspec.msgpack.encode([empty, parsed.notes, bool(parsed.dropped)])
            table, _ = self.result(summary)
            results = tasks.unpack(parsed.frames, table)
            if dropped := self.dropped(summary):
                results |= tasks.unpack(parsed.dropped, dropped)
            sizes = {} if table.columns else {table.rows: 0}
            return {**results, **sizes, self.summary: [tasks.add(pl.Series, [summary])]}

    def result(self, summary: bytes) -> tuple[Table, list[str]]:
        """The table and the reader's notes."""
        empty, notes, _ = msgspec.msgpack.decode(summary)
        return self._op.table(pl.read_ipc(io.BytesIO(empty)).schema), notes

    def dropped(self, summary: bytes) -> Table | None:
        _, _, any_dropped = msgspec.msgpack.decode(summary)
        return self._op.table({"row": pl.String}, "dropped") if any_dropped else None


def _empty(frame: pl.DataFrame) -> bytes:
    return frame.clear().write_ipc(None).getvalue()
