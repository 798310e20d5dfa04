"""What Import graph text and Add graph text share."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from kiteboxes.boxes.declare import Context
from kiteboxes.boxes.declare.function_source import FunctionSource
from kiteboxes.boxes.shared.graph_from_ids import graph_from_ids
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graph_text.dialect import Dialect, Format
from kiteboxes.io.graph_text.line_parser import parser_name
from kiteboxes.io.graph_text.part_files import match_parts
from kiteboxes.io.graph_text.records import IdType
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.graph_text import UNDIRECTED, VERTICES, read_graph_text
from kiteboxes.state import Graph

Parser = Annotated[str, FunctionSource()]

LISTED_FILES = 100


def checked_dialect(
    format: Format,
    edge_fields: list[str],
    vertex_fields: list[str],
    separator: str,
    comments: list[str],
    header: bool,
    id_type: IdType,
    directed: bool | None,
) -> Dialect:
    if vertex_fields and format == "edge_list":
        raise KiteboxesError("An edge list has no `vertex_fields`. Set `format` to 'adjacency'.")
    if edge_fields and format == "adjacency":
        raise KiteboxesError("An adjacency list has no `edge_fields`. A `parser` can read those.")
    fields = tuple(edge_fields or vertex_fields)
    if len(set(fields)) < len(fields) or "id" in vertex_fields:
        raise KiteboxesError("Each field needs a name of its own, and the vertex's id needs none.")
    separator = "\t" if separator == r"\t" else separator  # A form has no way to type a tab.
    if len(separator) > 1 or separator in ('"', "\n", "\r"):
        raise KiteboxesError(f"The separator must be one character, not a quote: {separator!r}.")
    return Dialect(format, fields, separator, tuple(comments), header, id_type, directed)


def load_graph_text(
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
    loaded = graph_from_ids(context, graph, edges, source.table(summary, VERTICES), paths)
    return loaded if directed is None else replace(loaded, directed=directed)


def _listed(names: Sequence[str]) -> str:
    rest = len(names) - LISTED_FILES
    listed = ", ".join(names[:LISTED_FILES]) + f" and {rest:,} more" * (rest > 0)
    return f"{len(names):,} file{'s' * (len(names) > 1)}: {listed}"
