"""Exports of tables. Partitions are written where they are, so no worker needs all of them."""

import contextlib
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.atomic import atomic_folder
from kiteboxes.kernels.destinations import Destination
from kiteboxes.kernels.files import is_url
from kiteboxes.kernels.tables import databases
from kiteboxes.kernels.tables.databases import Database
from kiteboxes.kernels.tables.writers import Frames, Staged, Writer, write_delta
from kiteboxes.metagraph import Operation, Scalar, Table, operation
from kiteboxes.operations.tasks import Part, Results, Tasks


@operation()
def export_file(op: Operation, table: Table, to: Destination, writer: Writer) -> Scalar:
    def write(tasks: Tasks) -> None:
        with _staged(tasks, table, to.path) as frames:
            tasks.fetch([tasks.add(_write_file, to, writer, frames)])

    return _receipt(op, table, to, write)


@operation()
def export_folder(op: Operation, table: Table, to: Destination, writer: Writer) -> Scalar:
    """A file for each partition."""

    def write(tasks: Tasks) -> None:
        with atomic_folder(Path(to.path), keep_parts=to.save_mode == "append") as (draft, first):
            frames = tasks.frames(table)
            sizes = map(len, tasks.layout(table.rows).ranges)
            filled = [frame for frame, size in zip(frames, sizes, strict=True) if size]
            parts = enumerate(filled or frames[:1], first)
            paths = ((draft / f"part-{i:05}.{writer.suffix}", frame) for i, frame in parts)
            tasks.fetch([tasks.add(writer.write, path, [frame]) for path, frame in paths])
            to.is_left_alone()  # Another writer may have been quicker.

    return _receipt(op, table, to, write)


@operation()
def export_delta(op: Operation, table: Table, to: Destination) -> Scalar:
    def write(tasks: Tasks) -> None:
        mode = to.save_mode.removesuffix(" if exists")
        with _staged(tasks, table, to.path) as frames:
            tasks.fetch([tasks.add(write_delta, to.path, mode, frames)])

    return _receipt(op, table, to, write)


@operation()
def export_database(op: Operation, table: Table, to: Database, name: str, mode: str) -> Scalar:
    """Partitions go one by one into a draft table, so that one transaction can publish them."""

    def write(tasks: Tasks) -> None:
        frames = tasks.frames(table)
        if len(frames) == 1 or not to.has_bulk_driver:
            tasks.fetch([tasks.add(to.write, name, mode, tasks.add(pl.concat, frames))])
            return
        draft = "".join(name.rpartition(".")[:2]) + f"kiteboxes_draft_{uuid.uuid4().hex[:12]}"
        empty = pl.DataFrame(schema=table.schema)
        step = tasks.add(to.write, draft, databases.DROP, empty)
        for frame in frames:
            typed = tasks.add(pl.DataFrame.cast, frame, table.schema)
            step = tasks.add(to.write, draft, databases.INSERT, typed, step)
        try:
            tasks.fetch([tasks.add(to.publish, draft, name, mode, empty, step)])
        finally:
            with contextlib.suppress(KiteboxesError):
                tasks.fetch([tasks.add(to.drop, draft)])

    return _receipt(op, table, name, write)


def _receipt(
    op: Operation, table: Table, to: Destination | str, write: Callable[[Tasks], None]
) -> Scalar:
    if not table.columns:
        raise KiteboxesError("The table has no columns, so there is nothing to write.")
    op.has_effect = True
    receipt = op.scalar("receipt", pl.String)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        if isinstance(to, Destination) and to.is_left_alone():
            return {receipt: [tasks.add(pl.Series, [to.untouched])]}
        write(tasks)
        place = to.path if isinstance(to, Destination) else to
        text = f"Wrote {tasks.count(table.rows):,} rows to {place}."
        return {receipt: [tasks.add(pl.Series, [text])]}

    return receipt


@contextlib.contextmanager
def _staged(tasks: Tasks, table: Table, beside: str) -> Iterator[list[Part] | Staged]:
    """The table for one task to write. Several partitions wait in files, to come one at a time."""
    frames = tasks.frames(table)
    if len(frames) == 1 or is_url(beside):
        yield frames
        return
    folder = Path(beside).with_name(f".{uuid.uuid4().hex[:12]}.parts")
    paths = [folder / f"{index}.arrow" for index in range(len(frames))]
    try:
        tasks.fetch([tasks.add(_stage, *pair) for pair in zip(frames, paths, strict=True)])
        yield Staged(paths)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _stage(frame: pl.DataFrame, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        frame.write_ipc(path)
    except OSError as error:
        raise KiteboxesError(f"Cannot write in {path.parents[1]}: {error.strerror}.") from None


def _write_file(to: Destination, writer: Writer, frames: Frames) -> None:
    def append(draft: Path) -> None:
        to.copy_to(draft)
        writer.append(draft, frames)

    if to.save_mode == "append" and to.exists():
        to.write(append, [])
    else:
        to.write(writer.write, [frames])
