"""Loading a graph from text files: a task for each block, and one parse for schema and data."""

import functools
import itertools
import os
from collections.abc import Sequence

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import BLANKS, shown, split_line
from kiteboxes.io.files import SourceFile
from kiteboxes.io.graph_text import dialect, fields, line_parser, records
from kiteboxes.io.graph_text.dialect import Dialect
from kiteboxes.io.tables.headers import has_values
from kiteboxes.io.text_files import Block, TextFile
from kiteboxes.operations.imports.base import Parsed
from kiteboxes.operations.tasks import Part, Tasks

VERTICES = "vertices"
UNDIRECTED = "The file says that the graph is undirected (`directed`)."
_SEPARATORS = {BLANKS: "spaces or tabs", "\t": "tabs"}


def read_graph_text(
    tasks: Tasks, sources: Sequence[SourceFile], encoding: str, given: Dialect, parser: str
) -> Parsed:
    """The edges, with the ids of their ends, and the table VERTICES.

    That table has a row for each line that gives a vertex: its ID, its FILE's number and the LINE.
    A `parser` replaces all of the dialect but `id_type`.
    """
    files = tasks.fetch([tasks.add(TextFile.of, source, encoding) for source in sources])
    blocks = [block for file in files for block in file.blocks()]
    parsed, notes = _parse(tasks, files, blocks, given, parser)
    found = tasks.fetch([tasks.add(records.without_rows, part) for part in parsed], hold=parsed)
    offsets, findings = _count_lines(blocks, found)
    notes += [*dict.fromkeys(note for file in files for note in file.notes), *findings]
    of_edges, of_vertices = records.common_schemas([*itertools.chain(*found)], given.id_type)
    number = {file: index for index, file in enumerate(files)}
    vertices = [
        tasks.add(records.vertices_of, part, of_vertices, number[block.file], lines)
        for part, block, lines in zip(parsed, blocks, offsets, strict=True)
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
    if found.header_lines and has_values(split_line(found.header_lines[-1], found.separator)):
        notes.append(f"Skipped {shown(found.header_lines[-1])} as the header (`header`).")
    if titles := found.header_lines[:-1]:
        notes.append(f"Skipped the lines above the header, from {shown(titles[0])}.")
    return [tasks.add(records.parse_block, block, parse) for block in blocks], notes


def _count_lines(
    blocks: Sequence[Block], found: Sequence[Sequence[records.Records]]
) -> tuple[list[int], list[str]]:
    """For each block, the lines before it in its file. And notes. Raises the first bad line."""
    offsets, notes, lines = [], list[str](), 0
    for block, chunks in zip(blocks, found, strict=True):
        path, lines = block.file.source.path, lines if block.start else 0
        offsets.append(lines)
        for chunk in chunks:
            if bad := chunk.bad_line:
                raise KiteboxesError(f"{path}, line {lines + bad[0]}: {bad[1]}")
            if chunk.text_id and not notes:
                where = f"{os.path.basename(path)}, line {lines + chunk.text_id[0]}"
                notes.append(f"The ids are text, since {shown(chunk.text_id[1])} ({where}) is.")
            lines += chunk.lines
    if comments := sum(chunk.comments for chunks in found for chunk in chunks):
        notes.insert(0, f"Skipped {comments:,} comment line{'s' * (comments > 1)}.")
    return offsets, notes
