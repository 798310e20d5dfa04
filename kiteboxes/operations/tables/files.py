"""Reading the file formats other than CSV."""

import itertools
from collections.abc import Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.files import SourceFile
from kiteboxes.kernels.tables import schemas
from kiteboxes.kernels.tables.columnar import Columnar, Contents, DeltaVersion
from kiteboxes.kernels.tables.excel import Sheet
from kiteboxes.kernels.tables.json_rows import JsonFile, merged_schema
from kiteboxes.kernels.tables.partitions import partition_values
from kiteboxes.kernels.tables.schemas import require_columns
from kiteboxes.kernels.tables.text_columns import Typing
from kiteboxes.operations.imports import Parsed
from kiteboxes.operations.tasks import Part, Tasks


def conformed(tasks: Tasks, sources: Sequence[str], frames: Sequence[Part]) -> list[Part]:
    """The frames, which come from those sources, with one schema."""
    schema = schemas.common_schema(sources, _schemas(tasks, frames))
    return [tasks.add(schemas.conform, frame, schema) for frame in frames]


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


def read_excel(tasks: Tasks, files: Sequence[SourceFile], sheet: Sheet, typing: Typing) -> Parsed:
    results = [tasks.add(Sheet.read, sheet, file, typing.types) for file in files]
    frames = [tasks.item(result, 0) for result in results]
    notes = tasks.fetch([tasks.item(result, 1) for result in results], hold=frames)
    frames = conformed(tasks, [file.path for file in files], frames)
    require_columns(list(typing.types), _schemas(tasks, frames)[0].names())
    return _typed(tasks, frames, typing, [*itertools.chain(*notes)])


def read_json(
    tasks: Tasks, files: Sequence[SourceFile], encoding: str, key: str, typing: Typing
) -> Parsed:
    """Blocks of lines are read in parallel, and again if they lack another block's types."""
    sources: list[JsonFile] = tasks.fetch([tasks.add(JsonFile.of, f, encoding, key) for f in files])
    blocks = []
    for source in sources:
        cut = source.text.blocks(tasks.layout_of(1).partitions)
        blocks += [(source, block) for block in (cut if source.has_lines else cut[:1])]
    frames = [tasks.add(JsonFile.read, *block, None) for block in blocks]
    while True:
        found = _schemas(tasks, frames)
        schema = merged_schema(found)
        stale = [i for i, own in enumerate(found) if not _fits(own, schema)]
        if not stale:
            break
        for index in stale:
            frames[index] = tasks.add(JsonFile.read, *blocks[index], schema)
    if not schema:
        raise KiteboxesError(f"{files[0].path} is empty: it has no object with a key.")
    notes = [note for source in sources for note in source.text.notes]
    if not key:
        lists = (n for n, t in schema.items() if isinstance(t, pl.List) and t.inner == pl.Struct)
        notes += [
            f"{name!r} holds lists of objects. To read it as rows, set `key`." for name in lists
        ]
    plain = pl.Schema({name: schemas.plain_type(dtype) for name, dtype in schema.items()})
    require_columns(list(typing.types), plain.names())
    return _typed(tasks, [tasks.add(_padded, frame, plain) for frame in frames], typing, notes)


def _typed(tasks: Tasks, frames: Sequence[Part], typing: Typing, notes: Sequence[str]) -> Parsed:
    """All frames go on from the latest reading that any of them needs, until they agree."""
    known: dict[str, int] = {}
    while True:
        results = [tasks.add(typing.read, frame, known) for frame in frames]
        typed = [tasks.item(result, 1) for result in results]
        found = tasks.fetch([tasks.item(r, 0) for r in results], hold=[*frames, *typed])
        known = {name: max(rungs[name] for rungs in found) for name in found[0]}
        if all(rungs == known for rungs in found):
            return Parsed(typed, [*dict.fromkeys(notes), *typing.notes(known)])


def _schemas(tasks: Tasks, frames: Sequence[Part]) -> list[pl.Schema]:
    return tasks.fetch([tasks.add(schemas.schema_of, frame) for frame in frames], hold=frames)


def _fits(own: pl.Schema, common: pl.Schema) -> bool:
    return all(dtype in (pl.Null, common[name]) for name, dtype in own.items())


def _padded(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    absent = {name: pl.Series().clear(frame.height) for name in schema if name not in frame.schema}
    return schemas.conform(pl.DataFrame({**frame.to_dict(), **absent}), schema)
