"""The operation behind imports: one parse gives both the schemas and the tables."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import polars as pl

from kiteboxes.io.files import SourceFile
from kiteboxes.io.tables.schemas import common_schema, conform, schema_of
from kiteboxes.io.text_files import compression_of
from kiteboxes.kernels.columns.parts import concat
from kiteboxes.metagraph import Operation, Scalar, Table
from kiteboxes.operations.tasks import Part, Results, Tasks

_MAIN, _DROPPED = "table", "dropped: "
FILE_BYTES_PER_ROW = 20
"""A guess, for telling before files are read whether their rows must go to scratch files."""
COMPRESSION_RATIO = 4


@dataclass(frozen=True)
class Parsed:
    frames: Sequence[Part]
    """DataFrames in row order, all of one schema."""
    notes: Sequence[str] = ()
    """What the reader detected, for the box to show."""
    dropped: Mapping[str, Sequence[Part]] = field(default_factory=dict)
    """DataFrames of the rows that were left out, by the reason."""
    others: Mapping[str, Sequence[Part]] = field(default_factory=dict)
    """The DataFrames of further tables, by name."""
    inferred: Sequence[str] = ()
    """The columns whose type was inferred from text, and which may not print as that text."""
    facts: bytes = b""
    """Whatever else the box needs for planning, in an encoding of the reader's choice."""
    streamed: Mapping[str, Sequence[Part]] = field(default_factory=dict)
    """The partitions of each column, from `add_streamed`. Then `frames` give only the schema."""


class _Summary(msgspec.Struct):
    empties: dict[str, bytes]
    """Each table without its rows, in Arrow's format."""
    notes: list[str]
    inferred: list[str]
    facts: bytes


class Import:
    """Tables whose columns are known only once `read(tasks, *args)` has seen all the data."""

    def __init__(self, read: Callable[..., Parsed], *args: Any, volatile: bool = False) -> None:
        """It is `volatile` if one of the arguments is a user's code, as text."""
        op = self._op = Operation(read.__name__, [read, args])
        op.costly = True
        op.volatile |= volatile
        op.repeats = any(map(_files, args))

        @op.lowers
        def _(tasks: Tasks) -> Results:
            size = sum(_unpacked_size(file) for source in args for file in _files(source))
            tasks.out_of_core |= tasks.domain.is_out_of_core(size // FILE_BYTES_PER_ROW)
            return self._results(tasks, read(tasks, *args))

        self.summary: Scalar = op.scalar("summary", pl.Binary)
        """Fetch this and pass it to the methods."""

    def result(self, summary: bytes) -> tuple[Table, list[str]]:
        """The main table and the reader's notes."""
        return self.table(summary, _MAIN), _decoded(summary).notes

    def table(self, summary: bytes, name: str) -> Table:
        empty = pl.read_ipc(io.BytesIO(_decoded(summary).empties[name]))
        return self._op.table(empty.schema, name)

    def dropped(self, summary: bytes) -> dict[str, Table]:
        names = (name for name in _decoded(summary).empties if name.startswith(_DROPPED))
        return {name.removeprefix(_DROPPED): self.table(summary, name) for name in names}

    def inferred(self, summary: bytes) -> list[str]:
        return _decoded(summary).inferred

    def facts(self, summary: bytes) -> bytes:
        return _decoded(summary).facts

    def _results(self, tasks: Tasks, parsed: Parsed) -> Results:
        frames = {_MAIN: parsed.frames, **parsed.others}
        frames |= {_DROPPED + reason: parts for reason, parts in parsed.dropped.items()}
        if tasks.domain.name == "local" and not tasks.out_of_core:
            # Joining copies nothing, and saves tasks for each column.
            frames = {name: [tasks.add(concat, list(parts))] for name, parts in frames.items()}
        firsts = [tasks.add(schema_of, parts[0]) for parts in frames.values()]
        held = [part for parts in frames.values() for part in parts]
        schemas = dict(zip(frames, tasks.fetch(firsts, hold=held), strict=True))
        results: dict[Any, Any] = {}
        for name, parts in frames.items():
            table = self._op.table(schemas[name], name)
            results |= tasks.unpack(parts, table)
            if not table.columns:
                results[table.rows] = 0
        main = self._op.table(schemas[_MAIN], _MAIN)
        results |= {main[name]: parts for name, parts in parsed.streamed.items()}
        empties = {n: pl.DataFrame(schema=s).write_ipc(None).getvalue() for n, s in schemas.items()}
        summary = _Summary(empties, list(parsed.notes), list(parsed.inferred), parsed.facts)
        return results | {self.summary: [tasks.add(pl.Series, [msgspec.msgpack.encode(summary)])]}


def schemas_of(tasks: Tasks, frames: Sequence[Part]) -> list[pl.Schema]:
    return tasks.fetch([tasks.add(schema_of, frame) for frame in frames], hold=frames)


def conformed(tasks: Tasks, sources: Sequence[str], frames: Sequence[Part]) -> list[Part]:
    """The frames, which come from those sources, with one schema."""
    schema = common_schema(sources, schemas_of(tasks, frames))
    return [tasks.add(conform, frame, schema) for frame in frames]


def _files(source: object) -> list[SourceFile]:
    """The files, if it lists any. Reading those again gives the same rows in the same order."""
    return [f for f in source if isinstance(f, SourceFile)] if isinstance(source, tuple) else []


def _unpacked_size(file: SourceFile) -> int:
    return file.size * (COMPRESSION_RATIO if compression_of(file.name) else 1)


def _decoded(summary: bytes) -> _Summary:
    return msgspec.msgpack.decode(summary, type=_Summary)
