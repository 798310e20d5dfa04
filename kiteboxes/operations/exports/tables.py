"""Exports of tables. No worker needs all partitions at once."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from dask.task_spec import Task, TaskRef

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim, Destination
from kiteboxes.io.tables import part_folders
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.databases import Database
from kiteboxes.io.tables.delta import write_delta
from kiteboxes.io.tables.writers import Writer
from kiteboxes.kernels.columns import parts as columns
from kiteboxes.metagraph import Operation, Scalar, Table, operation
from kiteboxes.operations import single_machine, whole_inputs
from kiteboxes.operations.exports.publishing import Export, receipt_of
from kiteboxes.operations.tasks import Cluster, Part, Tasks


@operation()
def export_file(op: Operation, table: Table, to: Destination, writer: Writer) -> Scalar:
    def write(export: Export) -> bool:
        frames = _batches(export.tasks, table)
        if to.is_left_alone():
            return False
        return export.on_a_worker(to.write_file, writer.write, writer.append, frames)

    return _table_receipt(op, table, to, write)


@operation()
def export_folder(op: Operation, table: Table, to: Destination, writer: Writer) -> Scalar:
    """A file for each partition, written where the partition is."""

    def write(claim: Claim, tasks: Tasks) -> bool:
        frames = tasks.frames(table)
        sizes = map(len, tasks.layout(table.rows).ranges)
        filled = [frame for frame, size in zip(frames, sizes, strict=True) if size] or frames[:1]
        with to.drafting() as drafts:
            model = next(iter(part_folders.kept_parts(to, writer)), None)
            batches = [tasks.add(Batches, [frame], table.schema) for frame in filled]
            writes = [tasks.add(part_folders.write_part, drafts, writer, model, b) for b in batches]
            written = tasks.fetch(writes)
            return to.publish(claim, lambda: part_folders.publish_parts(to, writer, written))

    return _table_receipt(
        op, table, to, lambda export: not to.is_left_alone() and export.here(write, export.tasks)
    )


@operation()
def export_delta(op: Operation, table: Table, to: Destination) -> Scalar:
    def write(export: Export) -> bool:
        return export.on_a_worker(write_delta, to, _batches(export.tasks, table))

    return _table_receipt(op, table, to, write)


@operation()
def export_database(
    op: Operation, table: Table, to: Database, name: str, mode: str, partition_by: list[str]
) -> Scalar:
    def write(export: Export) -> bool:
        return export.on_a_worker(to.write, name, mode, _batches(export.tasks, table), partition_by)

    return _table_receipt(op, table, name, write)


@operation()
def export_whole(
    op: Operation, to: Destination, writer: Callable[..., object], args: list[Any]
) -> Scalar:
    """Calls `writer(draft_path, *args)` on one worker. Entities among `args` become data."""
    op.placement = "one worker"

    def write(export: Export) -> bool:
        if to.is_left_alone():
            return False
        whole_inputs.require_room(export.tasks, op, whole_inputs.COPIES_GATHERED)
        data = single_machine.as_data(export.tasks, args)
        return export.on_a_worker(to.write_file, writer, None, *data)

    return receipt_of(op, to, write)


def _table_receipt(
    op: Operation, table: Table, to: Destination | str, write: Callable[[Export], bool]
) -> Scalar:
    if not table.columns:
        raise KiteboxesError("The table has no columns, so there is nothing to write.")
    return receipt_of(op, to, write, table.rows)


def _batches(tasks: Tasks, table: Table) -> Part:
    """The table for one task to write."""
    frames = tasks.frames(table)
    if len(frames) == 1 or not isinstance(tasks.domain, Cluster):
        return tasks.add(Batches, frames, table.schema)
    keys = [[part.held.key for part in tasks.parts(column)] for column in table.columns.values()]
    partitions = _OnTheCluster(list(table.columns), list(zip(*keys, strict=True)))
    return tasks.add(Batches, partitions, table.schema)


@dataclass(frozen=True)
class _OnTheCluster:
    """Partitions that a task fetches one at a time. Dask would load all arguments at once."""

    names: Sequence[str]
    keys: Sequence[Sequence[str]]
    """For each partition, the Dask keys of its columns."""

    def __iter__(self) -> Iterator[pl.DataFrame]:
        import distributed

        client = distributed.get_client()
        with contextlib.suppress(KeyError):  # Raised if this thread has already seceded.
            distributed.secede()  # Frees this thread's slot, which the fetches may need.
        return (self._fetch(client, keys) for keys in self.keys)

    def _fetch(self, client: Any, keys: Sequence[str]) -> pl.DataFrame:
        key = f"partition-{uuid.uuid4().hex}"
        task = Task(key, _frame, tuple(self.names), *map(TaskRef, keys))
        frame: pl.DataFrame = client.get({key: task}, key)
        return frame


def _frame(names: Sequence[str], *values: pl.Series) -> pl.DataFrame:
    return columns.frame_of(names, values, len(values[0]))
