"""Loading a graph from text files: a task for each block, and one parse for schema and data."""

import functools
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import BLANKS, shown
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
_SEPARATORS = {BLANKS: "spaces or tabs", "\t": "tabs"}


@dataclass(frozen=True)
class Loaded:
    edges: Table
    """With the ids of their ends as SRC and DST."""
    vertices: Table
    """A row for each time that a line gives a vertex: its ID, its FILE's number and the LINE."""


def read_graph_text(
    tasks: Tasks, sources: Sequence[SourceFile], encoding: str, given: Dialect, parser: str
) -> Parsed:
    """The edges, and the table VERTICES. A `parser` replaces all of the dialect but `id_type`."""
    files = tasks.fetch([tasks.add(TextFile.of, source, encoding) for source in sources])
    blocks = [block for file in files for block in file.blocks()]
    parsed, notes = _parse(tasks, files, blocks, given, parser)
    surveys = tasks.fetch([tasks.add(records.survey, part) for part in parsed], hold=parsed)
    offsets = _lines_before(blocks, surveys)
    notes += dict.fromkeys(note for file in files for note in file.notes)
    notes += _findings(blocks, surveys, offsets)
    of_edges, of_vertices = records.common_schemas(surveys, given.id_type)
    number = {file: index for index, file in enumerate(files)}
    vertices = [
        tasks.add(records.vertices_of, part, of_vertices, number[block.file], lines)
        for part, block, lines, survey in zip(parsed, blocks, offsets, surveys, strict=True)
        if survey.has_vertices or block is blocks[0]
    ]
    edges = [tasks.add(records.edges_of, part, of_edges) for part in parsed]
    return Parsed(edges, notes, others={VERTICES: vertices})


def _parse(
    tasks: Tasks, files: list[TextFile], blocks: list[Block], given: Dialect, parser: str
) -> tuple[list[Part], list[str]]:
    if parser:
        run = functools.partial(tasks.add_isolated, line_parser.parse_with, parser, given.id_type)
        return list(map(run, blocks)), []
    [found] = tasks.fetch([tasks.add(dialect.complete, given, files)])
    parse = functools.partial(fields.parse_fields, found)
    separator = _SEPARATORS.get(found.separator, repr(found.separator))
    notes = [] if given.separator else [f"The fields are separated by {separator}."]
    if given.directed is None and not found.directed:
        notes.append(UNDIRECTED)
    if found.header_lines and has_values(dialect.split(found.header_lines[-1], found.separator)):
        notes.append(f"Skipped {shown(found.header_lines[-1])} as the header (`header`).")
    if titles := found.header_lines[:-1]:
        notes.append(f"Skipped the lines above the header, from {shown(titles[0])}.")
    return [tasks.add(records.parse_block, block, parse) for block in blocks], notes


def _lines_before(blocks: Sequence[Block], surveys: Sequence[records.Survey]) -> list[int]:
    """For each block, the lines before it in its file. Raises the first bad line."""
    seen: Counter[TextFile] = Counter()
    offsets = []
    for block, survey in zip(blocks, surveys, strict=True):
        if survey.bad_line:
            line, cause = survey.bad_line
            raise KiteboxesError(
                f"{block.file.source.path}, line {seen[block.file] + line}: {cause}"
            )
        offsets.append(seen[block.file])
        seen[block.file] += survey.lines
    return offsets


def _findings(
    blocks: Sequence[Block], surveys: Sequence[records.Survey], offsets: Sequence[int]
) -> list[str]:
    notes = []
    if comments := sum(survey.comments for survey in surveys):
        notes.append(f"Skipped {comments:,} comment line{'s' * (comments > 1)}.")
    for block, survey, lines in zip(blocks, surveys, offsets, strict=True):
        if survey.text_id:
            line, text = survey.text_id
            where = f"{os.path.basename(block.file.source.path)}, line {lines + line}"
            return [*notes, f"The ids are text, since {shown(text)} ({where}) is."]
    return notes
