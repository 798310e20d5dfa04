"""Boxes that write a graph as the CSV files of Neo4j and of Gremlin, and what those cannot hold."""

from typing import Annotated

import polars as pl

from kiteboxes.boxes.declare import Category, Context, File, SharedHelp, box
from kiteboxes.boxes.shared.edges import with_edges_or_empty
from kiteboxes.boxes.shared.file_parameters import ArrayDelimiter, SaveMode, checked_destination
from kiteboxes.boxes.shared.typed_export import (
    note_changes,
    note_names,
    note_what_is_lost,
    typed_columns,
)
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graph_csv.cells import Property, legal_name
from kiteboxes.io.graph_csv.headers import TITLES, Layout
from kiteboxes.io.graph_csv.writing import ARGUMENTS, UNTYPED_EDGE, Member, Plan
from kiteboxes.names import unused_name
from kiteboxes.operations.exports.graph_csv import export_graph_csv
from kiteboxes.state import Export, Graph, Table, with_segment_columns
from kiteboxes.state.typed_tables import TypedTable

Folder = Annotated[str, SharedHelp("The folder to write."), File()]
FolderSaveMode = Annotated[
    SaveMode, SharedHelp("What to do if the folder exists. Only an earlier export is overwritten.")
]
Written = Annotated[
    Export,
    SharedHelp(
        "The notes list whatever the layout leaves out, renames or gives another type. The folder "
        "is written on one machine, when the box is computed, and appears all at once."
    ),
]


@box("Export to Neo4j CSV", Category.EXPORT, lynxkite=[])
def export_to_neo4j_csv(
    context: Context,
    graph: Graph,
    path: Folder,
    *,
    array_delimiter: ArrayDelimiter = ";",
    save_mode: FolderSaveMode = "error if exists",
) -> Written:
    """Writes the graph as a folder of CSV files for `neo4j-admin database import`.

    Each type has its own files, and `neo4j-admin.args` lists them for that command. Where types
    have keys of their own, each is an id space, so customer 2 and device 2 stay apart.
    """
    if array_delimiter in ',"-+.:' or array_delimiter.isalnum():
        raise KiteboxesError(f"`array_delimiter` cannot be {array_delimiter!r}. Try ';' or '|'.")
    if graph.edge_bundle and (not graph.edge_types or any(not m.name for m in graph.edge_types)):
        context.notes.append(
            f"Neo4j needs a type for each edge, so {ARGUMENTS} gives {UNTYPED_EDGE} to those "
            "that have none."
        )
    return _exported(context, graph, path, save_mode, "neo4j", array_delimiter)


@box("Export to Gremlin CSV", Category.EXPORT, lynxkite=[])
def export_to_gremlin_csv(
    context: Context, graph: Graph, path: Folder, *, save_mode: FolderSaveMode = "error if exists"
) -> Written:
    """Writes the graph as a folder of CSV files in the Gremlin layout of Amazon Neptune.

    Each type has its own file. Where types have keys of their own, `~id` is the type and the key,
    as in `Customer:2`, and the key is a property too. An edge's `~id` is its attribute `id` if that
    is unique, and otherwise counts the edges.
    """
    lists = (name for name, column in graph.vertex_attributes.items() if column.dtype == pl.List)
    note_names(context, "Neptune loads a list as a set, without its order and its repeats", lists)
    return _exported(context, graph, path, save_mode, "gremlin", ";")


def _exported(
    context: Context, graph: Graph, path: str, save_mode: str, layout: Layout, separator: str
) -> Export:
    destination = checked_destination(context, path, save_mode)
    if destination.is_remote:
        raise KiteboxesError("A folder cannot be written to a URL. Write it here, and copy it.")
    note_what_is_lost(context, graph, f"{TITLES[layout]} CSV")
    of_vertices = TypedTable.vertices(with_segment_columns(graph))
    vertex_types, vertices = _columns(context, of_vertices, layout, "vertex")
    is_keyed = [member.key is not None for member in vertex_types]
    separate = graph.has_separate_keys or (any(is_keyed) and not all(is_keyed))
    if not all(is_keyed):
        context.notes.append(
            "Vertices without a key are numbered from 0. Set vertex key names them."
        )
    connected = with_edges_or_empty(graph)
    edge_types, edges = _columns(context, TypedTable.edges(connected), layout, "edge")
    edges = edges.with_columns({"src": connected.edges.src, "dst": connected.edges.dst})
    plan = Plan(layout, separator, separate, vertex_types, edge_types if graph.edge_bundle else [])
    return Export(path, export_graph_csv(destination, plan, vertices, edges))


def _columns(
    context: Context, rows: TypedTable, layout: Layout, kind: str
) -> tuple[list[Member], Table]:
    names = _legal_names(context, rows.table, layout, kind)
    members, table = typed_columns(context, rows, names)
    note_changes(context, rows, members, table, kind, lambda d: Property.of(d, layout, kind).dtype)
    return members, table


def _legal_names(context: Context, table: Table, layout: Layout, kind: str) -> dict[str, str]:
    names = {name: name for name in table.columns}
    for name in table.columns:
        if (legal := legal_name(name, layout)) != name:
            names[name] = unused_name(legal, set(names.values()))
            context.notes.append(
                f"A header cannot have the name {name!r}, so that {kind} attribute is written as "
                f"{names[name]!r}."
            )
    return names
