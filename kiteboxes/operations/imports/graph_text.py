"""Loading a graph from text files: a task for each block, and one parse for schema and data."""

import functools
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import SourceFile
from kiteboxes.io.graph_text import dialect, fields, line_parser, records
from kiteboxes.io.graph_text.dialect import Dialect
from kiteboxes.io.tables.headers import has_values
from kiteboxes.io.text_files import Block, TextFile
from kiteboxes.metagraph import Table
from kiteboxes.operations.imports.base import Parsed
from kiteboxes.operations.tasks import Part, Tasks

VERTICES = "vertices"
UNDIRECTED = "The file says that the graph is undirected (`directed`)."
_SEPARATORS = {dialect.BLANKS: "spaces or tabs", "\t": "tabs"}


@dataclass(frozen=True)
class Loaded:
    edges: Table
    """With the ids of their ends as SRC and DST."""
    vertices: Table
    """A row for each time that a line gives a vertex: its ID, its FILE's number and the LINE."""


def read_graph_text(
    tasks: Tasks, sources: Sequence[SourceFile], encoding: str, given: Dialect, parser: str
) -> Parsed:
    """The edges, and the table VERTICES. With a `parser`, of the dialect only `id_type` counts."""
    files = tasks.fetch([tasks.add(TextFile.of, source, encoding) for source in sources])
    cut = [block for file in files for block in file.blocks()]
    parsed, notes = _parse(tasks, files, cut, given, parser)
    apart = [tasks.add(records.take_apart, part) for part in parsed]
    reports, src, dst, rest = ([tasks.item(each, i) for each in apart] for i in range(4))
    surveys = tasks.fetch(reports, hold=[*src, *dst, *rest])
    offsets = _lines_before(cut, surveys)
    notes += dict.fromkeys(note for file in files for note in file.notes)
    notes += _findings(cut, surveys, offsets)
    of_edges, of_vertices = records.common_schemas(surveys, given.id_type)
    number = {file: index for index, file in enumerate(files)}
    vertices = [
        tasks.add(records.vertices_of, part, of_vertices, number[block.file], lines)
        for part, block, lines, survey in zip(rest, cut, offsets, surveys, strict=True)
        if survey.has_vertices or block is cut[0]
    ]
    ends, ids = {records.SRC: src, records.DST: dst}, of_edges[records.SRC]
    attributed = rest if len(of_edges) > len(ends) else rest[:1]
    return Parsed(
        [tasks.add(records.edge_attributes_of, part, of_edges) for part in attributed],
        notes,
        others={VERTICES: vertices},
        apart={name: (ids, parts) for name, parts in ends.items()},
    )


def _parse(
    tasks: Tasks, files: list[TextFile], cut: list[Block], given: Dialect, parser: str
) -> tuple[list[Part], list[str]]:
    if parser:
        return [
            tasks.add_isolated(line_parser.parse_with, parser, given.id_type, b) for b in cut
        ], []
    [found] = tasks.fetch([tasks.add(dialect.complete, given, files)])
    parse = functools.partial(fields.parse_fields, found)
    separator = _SEPARATORS.get(found.separator, repr(found.separator))
    notes = [] if given.separator else [f"The fields are separated by {separator}."]
    if given.directed is None and not found.directed:
        notes.append(UNDIRECTED)
    if found.header_lines and has_values(dialect.split(found.header_lines[-1], found.separator)):
        notes.append(f"Skipped {records.shown(found.header_lines[-1])} as the header (`header`).")
    if titles := found.header_lines[:-1]:
        notes.append(f"Skipped the lines above the header, from {records.shown(titles[0])}.")
    return [tasks.add(records.parse_block, block, parse) for block in cut], notes


def _lines_before(cut: Sequence[Block], surveys: Sequence[records.Survey]) -> list[int]:
    """For each block, the lines before it in its file. Raises the first bad line."""
    seen: Counter[TextFile] = Counter()
    offsets = []
    for block, survey in zip(cut, surveys, strict=True):
        if survey.bad_line:
            line, cause = survey.bad_line
            raise KiteboxesError(
                f"{block.file.source.path}, line {seen[block.file] + line}: {cause}"
            )
        offsets.append(seen[block.file])
        seen[block.file] += survey.lines
    return offsets


def _findings(
    cut: Sequence[Block], surveys: Sequence[records.Survey], offsets: Sequence[int]
) -> list[str]:
    notes = []
    if comments := sum(survey.comments for survey in surveys):
        notes.append(f"Skipped {comments:,} comment line{'s' * (comments > 1)}.")
    for block, survey, lines in zip(cut, surveys, offsets, strict=True):
        if survey.text_id:
            line, text = survey.text_id
            where = f"{os.path.basename(block.file.source.path)}, line {lines + line}"
            return [*notes, f"The ids are text, since {records.shown(text)} ({where}) is."]
    return notes
