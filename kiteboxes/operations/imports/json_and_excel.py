"""Reading JSON files and spreadsheets, which have types of their own and text that may be dates."""

import itertools
from collections.abc import Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import SourceFile
from kiteboxes.io.tables import excel, schemas, text_columns
from kiteboxes.io.tables.excel import Sheet
from kiteboxes.io.tables.json_rows import JsonFile, merged_schema
from kiteboxes.io.tables.schemas import require_columns
from kiteboxes.io.tables.type_inference import Typing
from kiteboxes.kernels.columns.dtypes import common_dtype
from kiteboxes.operations.imports.base import Parsed, schemas_of
from kiteboxes.operations.tasks import Part, Tasks


def read_excel(
    tasks: Tasks, files: Sequence[SourceFile], sheet: Sheet, wanted: Sequence[str], typing: Typing
) -> Parsed:
    """A column of several kinds is text, whether they meet in one file or in several."""
    results = [tasks.add(Sheet.read, sheet, file, typing.types) for file in files]
    frames = [tasks.item(result, 0) for result in results]
    found = tasks.fetch([tasks.item(result, 1) for result in results], hold=frames)
    own = schemas_of(tasks, frames)
    require_columns(list(typing.types), list(dict.fromkeys(itertools.chain(*own))))
    names, notes = schemas.common_columns([f.path for f in files], [*map(list, own)], wanted)
    schema = pl.Schema()
    for name in names:
        if (dtype := common_dtype(each[name] for each in own if name in each)) is None:
            notes += [excel.mixed_note(name)] * (name not in typing.types)
        schema[name] = schemas.plain_type(dtype or pl.String())
    frames = [tasks.add(excel.conform, frame, schema) for frame in frames]
    return _typed(tasks, frames, typing, [*itertools.chain(*found), *notes])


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
        found = schemas_of(tasks, frames)
        schema = merged_schema(found)
        if not (stale := [i for i, own in enumerate(found) if not _fits(own, schema)]):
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
    frames = [tasks.add(schemas.conform, frame, plain) for frame in frames]
    return _typed(tasks, frames, typing, notes)


def _typed(tasks: Tasks, frames: Sequence[Part], typing: Typing, notes: Sequence[str]) -> Parsed:
    """All frames go on from the highest rank that any of them needs, until they agree."""
    known: dict[str, int] = {}
    while True:
        results = [tasks.add(text_columns.read, frame, typing, known) for frame in frames]
        typed = [tasks.item(result, 1) for result in results]
        found = tasks.fetch([tasks.item(r, 0) for r in results], hold=[*frames, *typed])
        known = {name: max(ranks[name] for ranks in found) for name in found[0]}
        if all(ranks == known for ranks in found):
            notes = [*dict.fromkeys(notes), *text_columns.notes(typing, known)]
            return Parsed(typed, notes, inferred=list(known))


def _fits(own: pl.Schema, common: pl.Schema) -> bool:
    return all(dtype in (pl.Null, common[name]) for name, dtype in own.items())
