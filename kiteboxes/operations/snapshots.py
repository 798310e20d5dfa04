"""Writing and reading the columns of a snapshot. Each part is a task of its own."""

import hashlib
from collections.abc import Sequence
from typing import Any

import msgspec
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io import snapshots
from kiteboxes.io.destinations import Claim, Destination
from kiteboxes.io.snapshots import Column, Manifest, Stored, part_name
from kiteboxes.metagraph import ONE, Attribute, Operation, Positions, Scalar, VertexSet, operation
from kiteboxes.operations.exports.publishing import receipt_of
from kiteboxes.operations.tasks import Results, Tasks


class Contents:
    """Numbers the entities that go into a snapshot. One with several names is stored once."""

    def __init__(self) -> None:
        self.row_sets: dict[VertexSet, int] = {ONE: 0}
        self.columns: dict[Attribute, int] = {}

    def rows(self, rows: VertexSet) -> int:
        return self.row_sets.setdefault(rows, len(self.row_sets))

    def column(self, attribute: Attribute) -> int:
        for rows in attribute.vertex_sets:
            self.rows(rows)
        return self.columns.setdefault(attribute, len(self.columns))

    def save(self, to: Destination, state: Any) -> Scalar:
        """The receipt. `state` is for the manifest, and names entities by their numbers."""
        return _save_snapshot(to, [*self.row_sets], [*self.columns], msgspec.json.encode(state))


@operation()
def _save_snapshot(
    op: Operation,
    to: Destination,
    row_sets: Sequence[VertexSet],
    columns: Sequence[Attribute],
    state: bytes,
) -> Scalar:
    index = {rows: number for number, rows in enumerate(row_sets)}

    def write(claim: Claim, tasks: Tasks) -> bool:
        with snapshots.drafting(to) as data:
            writes = [
                tasks.add(snapshots.write_part, part, column.dtype, data / part_name(c, p))
                for c, column in enumerate(columns)
                for p, part in enumerate(tasks.parts(column))
            ]
            written = iter(tasks.fetch(writes))
            listed = [
                Column(
                    index[column.rows],
                    [next(written) for _ in tasks.parts(column)],
                    index[column.into] if isinstance(column, Positions) else None,
                )
                for column in columns
            ]
            manifest = Manifest(
                snapshots.FORMAT,
                snapshots.VERSION,
                data.name,
                snapshots.write_schema([column.dtype for column in columns], data),
                list(map(tasks.count, row_sets)),
                listed,
                msgspec.json.decode(state),
            )
            return snapshots.publish(claim, to, data, manifest)

    return receipt_of(
        op, to, lambda export: not to.is_left_alone() and export.here(write, export.tasks)
    )


class Opened:
    """The entities of a snapshot, by their numbers. A column is read only when it is computed."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.manifest = snapshots.decode_manifest(path, content)
        self._digest = hashlib.sha256(content).hexdigest()
        self._dtypes = self._file(snapshots.SCHEMA, self.manifest.schema_crc32).read().dtypes

    def rows(self, index: int) -> VertexSet:
        if index >= len(self.manifest.row_sets):
            raise KiteboxesError(f"it has no row set {index}")
        return _snapshot_rows(self._digest, index, self.manifest.row_sets[index]) if index else ONE

    def column(self, index: int, complete: bool = False, below: int | None = None) -> Attribute:
        """Reading it fails if it should be `complete` and has a null, or is not all `below`."""
        if index >= min(len(self.manifest.columns), len(self._dtypes)):
            raise KiteboxesError(f"it has no column {index}")
        column, dtype = self.manifest.columns[index], self._dtypes[index]
        rows = self.rows(column.rows)
        into = None if column.into is None else self.rows(column.into)
        sizes = [1, *self.manifest.row_sets[1:]]
        if sum(part.rows for part in column.parts) != sizes[column.rows]:
            raise KiteboxesError(f"column {index} is not as long as its row set")
        if column.into is not None:
            below = min(sizes[column.into], below or sizes[column.into])
        if below is not None and not dtype.is_integer():
            raise KiteboxesError(f"column {index} must hold integers")
        parts = [
            (self._file(part_name(index, number), part.crc32), part.rows)
            for number, part in enumerate(column.parts)
        ]
        return _read_snapshot(rows, into, parts, dtype, below, complete)

    def _file(self, name: str, crc32: int) -> Stored:
        return Stored(self.path, f"{self.manifest.data}/{name}", crc32)


@operation()
def _snapshot_rows(op: Operation, digest: str, index: int, count: int) -> VertexSet:
    rows = op.vertex_set()
    op.lowers(lambda tasks: {rows: count})
    return rows


@operation()
def _read_snapshot(
    op: Operation,
    rows: VertexSet,
    into: VertexSet | None,
    parts: Sequence[tuple[Stored, int]],
    dtype: pl.DataType,
    below: int | None,
    complete: bool,
) -> Attribute:
    values = op.positions("values", rows, into) if into else op.attribute("values", rows, dtype)
    op.leaves_cores_idle = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        return {values: [tasks.add(Stored.column, *part, dtype, below, complete) for part in parts]}

    return values
