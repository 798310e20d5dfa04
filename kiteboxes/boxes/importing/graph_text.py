"""Boxes that load a graph from lines of text, in one load or in several."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from kiteboxes.boxes.declare import Category, Context, FilePath, Name, box
from kiteboxes.boxes.declare.function_source import FunctionSource
from kiteboxes.boxes.importing.csv_json_excel import Detected
from kiteboxes.boxes.shared.graph_from_ids import finalise
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graph_text.dialect import Dialect, Format
from kiteboxes.io.graph_text.line_parser import parser_name
from kiteboxes.io.graph_text.matching import match_parts
from kiteboxes.io.graph_text.records import IdType
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.graph_text import UNDIRECTED, VERTICES, Loaded, read_graph_text
from kiteboxes.state import Graph

Parser = Annotated[str, FunctionSource()]

LISTED_FILES = 100


@box("Import graph text", Category.IMPORT, lynxkite=[])
def import_graph_text(
    context: Context,
    path: FilePath,
    *,
    format: Format = "edge_list",
    directed: Detected | None = None,
    edge_fields: list[Name] = [],
    vertex_fields: list[Name] = [],
    separator: str = "",
    header: bool = False,
    comments: list[Name] = ["#", "%"],
    id_type: IdType = "auto",
    encoding: str = "",
    parser: Parser = "",
) -> Graph:
    """Loads a graph from edge lists, adjacency lists, or lines that your own parser reads.

    The workers parse files, and blocks of large files, in parallel. A file named `.gz`,
    `.bz2`, `.xz` or `.zst` is decompressed, and is one block however large.

    Each id becomes a vertex, with that id as its attribute `id`, and the vertices are in its
    order. The edges are in the order of the lines, with loops and parallel edges. A bad line is
    an error that names its file and line number, and so is a vertex that is given two different
    values of one attribute.

    Args:
        path: A file, a folder or a glob, local or at a URL such as `s3://`. A file's name also
            finds its numbered parts, such as `graph.txt.1` and `graph.txt.2.gz` for `graph.txt`,
            but not `graph.txt.bak`. The box lists what it read and what it left out.
        format: In an `edge_list`, a line is a source, a destination and any further fields. In
            `adjacency`, it is a vertex and then its targets, if any.
        directed: Whether each edge goes one way. By default it does, unless the file's first line
            says otherwise, as those of KONECT and SNAP can.
        edge_fields: Names for an edge list's fields after the two ends. A line may then lack the
            last ones. By default they are the header's, the keys of NetworkX's dictionaries, or
            else `weight`, `field_4` and so on. A field named `weight` must be a number.
        vertex_fields: Names for an adjacency list's fields between the id and the targets, such
            as `name` for `10 c.edu 11 1`.
        separator: One character. A space stands for any run of spaces and tabs. By default it is
            taken from the first line. Fields may be in double quotes.
        header: Whether the first line that is not a comment holds column names.
        comments: Lines that begin with one of these are skipped.
        id_type: With `auto`, ids are 64-bit integers, signed or unsigned, if all of them are
            written as such, and otherwise text, so `007` is not `7`. With `integer`, any other id
            is a bad line.
        encoding: Such as `utf-8` or `windows-1252`. By default it is detected.
        parser: A Python function `parse(graph, file, line)`, or code that defines one, to use
            instead of `format`. It gets each line that is not blank, comments too, and calls
            `graph.add_vertex(id, **attributes)` and `graph.add_edge(src, dst, **attributes)`. It
            must keep nothing from one line to the next.
    """
    fields = _fields(format, edge_fields, vertex_fields)
    dialect = Dialect(
        format, fields, _separator(separator), tuple(comments), header, id_type, directed
    )
    return _load(context, None, path, encoding, dialect, parser)


@box("Add graph text", Category.BUILD_GRAPH, lynxkite=[])
def add_graph_text(
    context: Context,
    graph: Graph,
    path: FilePath,
    *,
    format: Format = "edge_list",
    directed: Detected | None = None,
    edge_fields: list[Name] = [],
    vertex_fields: list[Name] = [],
    separator: str = "",
    header: bool = False,
    comments: list[Name] = ["#", "%"],
    id_type: IdType = "auto",
    encoding: str = "",
    parser: Parser = "",
) -> Graph:
    """Loads more files into a graph, as Import graph text does, matching vertices by their key.

    The new edges follow the old ones. Each load may give a vertex further attributes, but giving
    it another value of the same attribute is an error. If the ids of either side are text, all
    become text. The graph's own keys must be defined and unique.

    Args:
        path: A file with its numbered parts, a folder or a glob, local or at a URL.
        format: `edge_list`, or `adjacency`, which also reads a plain list of vertices.
        directed: Whether each edge goes one way, the old ones too. By default, that stays as it is.
        edge_fields: Names for an edge list's fields after the two ends.
        vertex_fields: Names for an adjacency list's fields between the id and the targets.
        separator: One character. By default it is taken from the first line.
        header: Whether the first line that is not a comment holds column names.
        comments: Lines that begin with one of these are skipped.
        id_type: Whether the ids in these files are integers or text.
        encoding: Such as `utf-8` or `windows-1252`. By default it is detected.
        parser: A Python function `parse(graph, file, line)`, or code that defines one.
    """
    if graph.key is None:
        raise KiteboxesError(
            "It matches vertices by their key, and this graph has none. Choose one with Set vertex "
            "key."
        )
    fields = _fields(format, edge_fields, vertex_fields)
    dialect = Dialect(
        format, fields, _separator(separator), tuple(comments), header, id_type, directed
    )
    return _load(context, graph, path, encoding, dialect, parser)


def _fields(format: Format, of_edges: list[str], of_vertices: list[str]) -> tuple[str, ...]:
    if of_vertices and format == "edge_list":
        raise KiteboxesError("An edge list has no `vertex_fields`. Set `format` to 'adjacency'.")
    if of_edges and format == "adjacency":
        raise KiteboxesError("An adjacency list has no `edge_fields`. A `parser` can read those.")
    fields = tuple(of_edges or of_vertices)
    if len(set(fields)) < len(fields) or "id" in of_vertices:
        raise KiteboxesError("Each field needs a name of its own, and the vertex's id needs none.")
    return fields


def _separator(written: str) -> str:
    separator = "\t" if written == r"\t" else written  # A form has no way to type a tab.
    if len(separator) > 1 or separator in ('"', "\n", "\r"):
        raise KiteboxesError(f"The separator must be one character, not a quote: {written!r}.")
    return separator


def _load(
    context: Context, graph: Graph | None, path: str, encoding: str, dialect: Dialect, parser: str
) -> Graph:
    if parser := parser.strip():
        context.require_trust("runs Python code")
        parser_name(parser)
    context.require_trust_if_remote(path)
    files, left_out = context.watch(lambda: match_parts(path))
    paths = [file.path for file in files]
    folder = paths[0].removesuffix(os.path.basename(paths[0]))
    context.notes.append(f"Read {_listed([each.removeprefix(folder) for each in paths])}.")
    if left_out:
        context.notes.append(f"Left out {_listed(left_out)}. A glob such as `name*` takes all.")
    source = Import(read_graph_text, files, encoding, dialect, parser, volatile=bool(parser))
    summary = context.fetch(source.summary)
    edges, notes = source.result(summary)
    context.notes += notes
    directed = dialect.directed
    if UNDIRECTED in notes:
        if graph and graph.edge_bundle and graph.directed:
            raise KiteboxesError(
                f"{paths[0]} says that it is undirected, and the graph is directed. Set `directed`."
            )
        directed = False
    loaded = finalise(context, graph, Loaded(edges, source.table(summary, VERTICES)), paths)
    return loaded if directed is None else replace(loaded, directed=directed)


def _listed(names: Sequence[str]) -> str:
    rest = len(names) - LISTED_FILES
    listed = ", ".join(names[:LISTED_FILES]) + f" and {rest:,} more" * (rest > 0)
    return f"{len(names):,} file{'s' * (len(names) > 1)}: {listed}"
