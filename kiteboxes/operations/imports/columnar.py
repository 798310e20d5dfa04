"""Reading the formats that state their types: Parquet, Arrow, ORC, Avro, Delta and shapefiles."""

from collections.abc import Mapping, Sequence

from kiteboxes.io.files import SourceFile
from kiteboxes.io.shapefiles import read_shapefile
from kiteboxes.io.tables import schemas
from kiteboxes.io.tables.columnar import Columnar, Contents
from kiteboxes.io.tables.delta import DeltaVersion
from kiteboxes.io.tables.hive_partitions import partition_values
from kiteboxes.operations.imports.base import Parsed, conformed
from kiteboxes.operations.tasks import Tasks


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
    paths, frames = [], []
    for source, contents, values in zip(sources, described, partitions, strict=True):
        for span in [None] if contents.rows is None else tasks.layout_of(contents.rows).ranges:
            paths.append(source.file.path)
            frames.append(tasks.add(Columnar.read, source, contents, span, columns, values))
    return Parsed(conformed(tasks, paths, frames), notes)


def read_delta(tasks: Tasks, table: DeltaVersion) -> Parsed:
    frames = conformed(tasks, [table.path], [tasks.add(DeltaVersion.read, table)])
    return Parsed(frames, [f"Read version {table.version} (`version_as_of`)."])


def read_shapes(
    tasks: Tasks, path: str, files: Mapping[str, SourceFile], ignore_unsupported: bool
) -> Parsed:
    return Parsed([tasks.add(read_shapefile, path, files, ignore_unsupported)])
