"""Importing a whole graph. One parse gives a table of one row, which holds all its parts."""

import copy

import polars as pl

from kiteboxes.kernels.files import SourceFile
from kiteboxes.kernels.graph_io.files import read_file
from kiteboxes.kernels.snapshots import Snapshot
from kiteboxes.metagraph import Attribute, Table
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.imports import Parsed
from kiteboxes.operations.rows import explode
from kiteboxes.operations.tasks import Tasks


def read_graph(tasks: Tasks, file: SourceFile, format: str, encoding: str) -> Parsed:
    read = tasks.add_isolated(read_file, file, format, encoding)
    frame = tasks.item(read, 0)
    [notes] = tasks.fetch([tasks.item(read, 1)], hold=[frame])
    return Parsed([frame], notes)


def read_graph_object(tasks: Tasks, snapshot: Snapshot) -> Parsed:
    """The snapshot is of a `GraphData`."""
    data = copy.copy(snapshot.value)
    data.notes = list(data.notes)
    return Parsed([tasks.add(pl.DataFrame, data.packed())], data.notes)


def unpacked(structs: Attribute) -> Table:
    """A list of structs as rows and columns."""
    _, rows = explode(structs)
    assert isinstance(rows.dtype, pl.Struct)
    names = [field.name for field in rows.dtype.fields]
    return Table(
        rows.rows, {n: derive(pl.col("row").struct.field(n), rows.rows, row=rows) for n in names}
    )
