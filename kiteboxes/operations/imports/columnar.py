"""Reading the formats that state their types: Parquet, Arrow, ORC, Avro, Delta and shapefiles."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from kiteboxes.io.files import SourceFile
from kiteboxes.io.shapefiles import read_shapefile
from kiteboxes.io.tables import schemas
from kiteboxes.io.tables.columnar import Columnar, Contents
from kiteboxes.io.tables.delta import DeltaVersion
from kiteboxes.io.tables.hive_partitions import partition_values
from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.kernels.columns.parts import concat
from kiteboxes.operations.imports.base import Parsed, conformed, schemas_of
from kiteboxes.operations.tasks import Part, Tasks

COLUMNS_PER_ROW = 6
"""A table with more columns is streamed from fewer rows on, so that only those in use are read."""


class _File(NamedTuple):
    source: Columnar
    contents: Contents
    folder_values: Mapping[str, pl.Series]

    def read(self, span: range | None, columns: Sequence[str]) -> pl.DataFrame:
        return self.source.read(self.contents, span, columns, self.folder_values)


def read_columnar(
    tasks: Tasks,
    files: Sequence[SourceFile],
    folders: Sequence[Sequence[str]],
    format: str,
    wanted: Sequence[str],
) -> Parsed:
    """`folders` are those of each file within the data set."""
    sources = [Columnar(file, format) for file in files]
    described: list[Contents] = tasks.fetch([tasks.add(Columnar.contents, s) for s in sources])
    partitions = partition_values(folders)
    names = [[*own.names, *values] for own, values in zip(described, partitions, strict=True)]
    columns, notes = schemas.common_columns([file.path for file in files], names, wanted)
    notes += dict.fromkeys(note for contents in described for note in contents.notes)
    read = list(map(_File, sources, described, partitions))
    rows = sum(contents.rows or 0 for contents in described)
    if tasks.domain.is_out_of_core(rows * max(len(columns), COLUMNS_PER_ROW) // COLUMNS_PER_ROW):
        tasks.out_of_core = True
        if all(tasks.fetch([tasks.add(f.source.can_stream, f.contents) for f in read])):
            return _streamed(tasks, read, columns, notes)
    paths, frames, sizes, step = [], [], [], tasks.layout_of(rows).step
    for file, contents in zip(read, described, strict=True):
        pieces = Layout(count := contents.rows or 0, -(-count // step) or 1)
        for span in [None] if contents.rows is None else pieces.ranges:
            paths.append(file.source.file.path)
            frames.append(tasks.add(file.read, span, columns))
            sizes.append(file.source.file.size if span is None else len(span))
    return Parsed(conformed(tasks, paths, tasks.spread(frames, sizes)), notes)


def _streamed(tasks: Tasks, files: list[_File], columns: list[str], notes: list[str]) -> Parsed:
    """Reads only the types now. Decoding a column for each use beats writing it to disk."""
    empties = [tasks.add(file.read, range(0), columns) for file in files]
    paths = [file.source.file.path for file in files]
    schema = schemas.common_schema(paths, schemas_of(tasks, empties))
    starts = list(itertools.accumulate((file.contents.rows or 0 for file in files), initial=0))
    empty = schemas.conform(schema.to_frame(), schema)  # This gives a name to a column without one.
    parts: dict[str, list[Part]] = {name: [] for name in empty.columns}
    for rows in tasks.layout_of(starts[-1]).ranges:
        pieces = tuple(
            (file, span)
            for file, start, stop in zip(files, starts, starts[1:], strict=False)
            if (span := range(max(rows.start, start) - start, min(rows.stop, stop) - start))
        )
        for own, (name, dtype) in zip(parts.values(), schema.items(), strict=True):
            own.append(tasks.add_streamed(len(rows), dtype, _column, pieces, name, dtype))
    return Parsed([tasks.add(concat, [empty])], notes, streamed=parts)


def _column(pieces: Sequence[tuple[_File, range]], name: str, dtype: pl.DataType) -> pl.Series:
    schema = pl.Schema({name: dtype})
    frames = [schemas.conform(file.read(span, [name]), schema) for file, span in pieces]
    return concat(frames or [schema.to_frame()]).to_series().alias("")


def read_delta(tasks: Tasks, table: DeltaVersion) -> Parsed:
    frames = conformed(tasks, [table.path], [tasks.add(DeltaVersion.read, table)])
    return Parsed(frames, [f"Read version {table.version} (`version_as_of`)."])


def read_shapes(
    tasks: Tasks, path: str, files: Mapping[str, SourceFile], ignore_unsupported: bool
) -> Parsed:
    return Parsed([tasks.add(read_shapefile, path, files, ignore_unsupported)])
