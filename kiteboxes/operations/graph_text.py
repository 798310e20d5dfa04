"""Loading a graph from text files: a task for each block, and one parse for schema and data."""

import functools
import io
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.files import SourceFile
from kiteboxes.kernels.graph_text import blocks, dialect, fields, line_parser, records
from kiteboxes.kernels.graph_text.dialect import Dialect
from kiteboxes.kernels.text_files import TextFile
from kiteboxes.metagraph import Operation, Scalar, Table
from kiteboxes.operations.tasks import Part, Results, Tasks

_SEPARATORS = {dialect.BLANKS: "spaces or tabs", "\t": "tabs"}


@dataclass(frozen=True)
class Loaded:
    edges: Table
    """With the ids of their ends as SRC and DST."""
    vertices: Table
    """A row for each time that a line gives a vertex: its ID, its FILE's number and the LINE."""
    notes: list[str]


class TextLoad:
    """Like `Import`, with two tables. With a `parser`, of the dialect only `id_type` counts."""

    def __init__(
        self, files: Sequence[SourceFile], encoding: str, given: Dialect, parser: str
    ) -> None:
        op = self._op = Operation("read_graph_text", [files, encoding, given, parser])
        op.costly = True
        self.summary: Scalar = op.scalar("summary", pl.Binary)

        @op.lowers
        def _(tasks: Tasks) -> Results:
            texts = tasks.fetch([tasks.add(TextFile.of, file, encoding) for file in files])
            return self._read(tasks, texts, given, parser)

    def result(self, summary: bytes) -> Loaded:
        empties, notes = msgspec.msgpack.decode(summary)
        edges, vertices = (pl.read_ipc(io.BytesIO(empty)).schema for empty in empties)
        return Loaded(self._op.table(edges, "edges"), self._op.table(vertices, "vertices"), notes)

    def _read(self, tasks: Tasks, files: list[TextFile], given: Dialect, parser: str) -> Results:
        cut = [block for file in files for block in blocks.blocks_of(file)]
        parsed, notes = _parse(tasks, files, cut, given, parser)
        apart = [tasks.add(records.take_apart, part) for part in parsed]
        reports, src, dst, rest = ([tasks.item(each, i) for each in apart] for i in range(4))
        surveys = tasks.fetch(reports, hold=[*src, *dst, *rest])
        offsets = _lines_before(cut, surveys)
        notes += dict.fromkeys(note for file in files for note in file.notes)
        notes += _findings(cut, surveys, offsets)
        schemas = records.common_schemas(surveys, given.id_type)
        empties = [pl.DataFrame(schema=schema).write_ipc(None).getvalue() for schema in schemas]
        summary = msgspec.msgpack.encode([empties, notes])
        loaded, number = self.result(summary), {file: i for i, file in enumerate(files)}
        attributes = [tasks.add(records.edge_attributes_of, part, schemas[0]) for part in rest]
        vertices = [
            tasks.add(records.vertices_of, part, schemas[1], number[block.file], lines)
            for part, block, lines, survey in zip(rest, cut, offsets, surveys, strict=True)
            if survey.has_vertices or block is cut[0]
        ]
        return {
            **tasks.unpack(attributes, loaded.edges),
            loaded.edges[records.SRC]: src,
            loaded.edges[records.DST]: dst,
            **tasks.unpack(vertices, loaded.vertices),
            self.summary: [tasks.add(pl.Series, [summary])],
        }


def _parse(
    tasks: Tasks, files: list[TextFile], cut: list[blocks.Block], given: Dialect, parser: str
) -> tuple[list[Part], list[str]]:
    if parser:
        return [
            tasks.add_isolated(line_parser.parse_with, parser, given.id_type, b) for b in cut
        ], []
    [found] = tasks.fetch([tasks.add(dialect.complete, given, files)])
    parse = functools.partial(fields.parse_fields, found)
    separator = _SEPARATORS.get(found.separator, repr(found.separator))
    notes = [] if given.separator else [f"The fields are separated by {separator}."]
    return [tasks.add(records.parse_block, block, parse) for block in cut], notes


def _lines_before(cut: Sequence[blocks.Block], surveys: Sequence[records.Survey]) -> list[int]:
    """For each block, the lines before it in its file. Raises the first bad line."""
    seen: Counter[TextFile] = Counter()
    offsets = []
    for block, survey in zip(cut, surveys, strict=True):
        if survey.bad_line:
            line, cause = survey.bad_line
            raise KiteboxesError(f"{block.path}, line {seen[block.file] + line}: {cause}")
        offsets.append(seen[block.file])
        seen[block.file] += survey.lines
    return offsets


def _findings(
    cut: Sequence[blocks.Block], surveys: Sequence[records.Survey], offsets: Sequence[int]
) -> list[str]:
    notes = []
    if comments := sum(survey.comments for survey in surveys):
        notes.append(f"Skipped {comments:,} comment line{'s' * (comments > 1)}.")
    for block, survey, lines in zip(cut, surveys, offsets, strict=True):
        if survey.text_id:
            line, text = survey.text_id
            where = f"{os.path.basename(block.path)}, line {lines + line}"
            return [*notes, f"The ids are text, since {records.shown(text)} ({where}) is."]
    return notes
