"""Boxes that create a graph in Neo4j, and that write attributes back to it by key."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from kiteboxes.boxes.declare import (
    Category,
    Context,
    EdgeAttribute,
    Name,
    SharedHelp,
    VertexAttribute,
    box,
)
from kiteboxes.boxes.declare.pickers import TEXT, TextVertexAttribute, edge_attribute
from kiteboxes.boxes.shared.edges import with_edges_or_empty
from kiteboxes.boxes.shared.neo4j import (
    PASSWORD_VARIABLE,
    DatabaseName,
    PasswordVariable,
    Url,
    Username,
    server_at,
)
from kiteboxes.boxes.shared.typed_export import note_changes, note_what_is_lost, typed_columns
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graph_csv.writing import UNTYPED_EDGE, Member
from kiteboxes.io.neo4j.creating import Creation, create_graph
from kiteboxes.io.neo4j.to_driver import stored_dtype
from kiteboxes.io.neo4j.updating import Update, update_nodes, update_relationships
from kiteboxes.operations.exports.neo4j import export_neo4j
from kiteboxes.state import Export, Graph, Table, with_segment_columns
from kiteboxes.state.typed_tables import TypedTable
from kiteboxes.state.types import LABEL_SEPARATOR

Written = Annotated[
    Export,
    SharedHelp(
        "It writes when it is computed, in batches within one transaction, so an error or Stop "
        "leaves the database as it was. See docs/neo4j.md for the types of values."
    ),
]
ExportAll = Annotated[
    bool, SharedHelp("Whether to write all attributes but the keys and types, and not `to_export`.")
]
RemoveUndefined = Annotated[
    bool, SharedHelp("Whether an undefined value removes the property. If not, the old one stays.")
]
SkipUnmatched = Annotated[
    bool, SharedHelp("Whether to leave out and count what matches nothing, and not to fail.")
]
AllMatches = Annotated[
    bool, SharedHelp("Whether to write to each of several matches, and not to fail.")
]


@box("Export graph to Neo4j", Category.EXPORT)
def export_graph_to_neo4j(
    context: Context,
    graph: Graph,
    url: Url,
    *,
    username: Username = "neo4j",
    password_variable: PasswordVariable = PASSWORD_VARIABLE,
    database: DatabaseName = "",
    save_mode: Literal["error if exists", "overwrite", "append"] = "error if exists",
    node_labels: TextVertexAttribute | None = None,
    relationship_type: Annotated[str, edge_attribute(TEXT)] | None = None,
) -> Written:
    """Creates a node for each vertex and a relationship for each edge, with all their attributes.

    Vertex types become labels, and edge types become relationship types. The notes list whatever
    Neo4j leaves out or gives another type.

    Args:
        save_mode: What to do if the database has nodes with exactly the labels of some vertex.
            `overwrite` deletes those nodes, with all their relationships.
        node_labels: An attribute to take the labels from, with commas or semicolons between them.
        relationship_type: An attribute to take the relationship types from.
    """
    server = server_at(context, url, username, password_variable, database)
    note_what_is_lost(context, graph, "Neo4j")
    untyped = not graph.edge_types or any(not member.name for member in graph.edge_types)
    if graph.edge_bundle and untyped and not relationship_type:
        context.notes.append(
            f"Neo4j needs a type for each edge, so those that have none get {UNTYPED_EDGE}."
        )
    graph = with_edges_or_empty(with_segment_columns(graph))
    members, tables = [], []
    for kind, rows, attribute in (
        ("vertex", TypedTable.vertices(graph), node_labels),
        ("edge", TypedTable.edges(graph), relationship_type),
    ):
        own, table = _properties(context, rows, list(rows.table.columns), kind)
        names = rows.table[attribute] if attribute else table["type"]
        members.append(own)
        tables.append(table.with_columns({"name": names}))
    tables[1] = tables[1].with_columns({"src": graph.edges.src, "dst": graph.edges.dst})
    plan = Creation(members[0], members[1], save_mode, LABEL_SEPARATOR + "," * bool(node_labels))
    return Export(url, export_neo4j(create_graph, server, plan, tables))


@box("Export vertex attributes to Neo4j", Category.EXPORT)
def export_vertex_attributes_to_neo4j(
    context: Context,
    graph: Graph,
    url: Url,
    to_export: list[VertexAttribute] = [],
    *,
    username: Username = "neo4j",
    password_variable: PasswordVariable = PASSWORD_VARIABLE,
    database: DatabaseName = "",
    keys: list[VertexAttribute] = [],
    labels: list[Name] = [],
    export_all: ExportAll = False,
    remove_undefined: RemoveUndefined = False,
    skip_unmatched: SkipUnmatched = False,
    all_matches: AllMatches = False,
) -> Written:
    """Sets vertex attributes as properties of the nodes that have the same labels and keys.

    It creates no node, and leaves other properties alone. The keys need no index.

    Args:
        to_export: The attributes to write.
        keys: The attributes that must equal the node's properties. By default, each type's key.
        labels: The labels that the nodes must all have. By default, those of each vertex's type.
    """
    server = server_at(context, url, username, password_variable, database)
    rows = TypedTable.vertices(graph)
    key_members, key_table = _vertex_keys(context, rows, keys)
    if not any(member.attributes for member in key_members):
        raise KiteboxesError("The graph has no key. Choose `keys`, or add Set vertex key.")
    names = _exported(rows, to_export, export_all, key_members)
    members, values = _properties(context, rows, names, "vertex")
    plan = Update(key_members, members, labels, remove_undefined, skip_unmatched, all_matches)
    return Export(url, export_neo4j(update_nodes, server, plan, [key_table, values]))


@box("Export edge attributes to Neo4j", Category.EXPORT)
def export_edge_attributes_to_neo4j(
    context: Context,
    graph: Graph,
    url: Url,
    to_export: list[EdgeAttribute] = [],
    *,
    username: Username = "neo4j",
    password_variable: PasswordVariable = PASSWORD_VARIABLE,
    database: DatabaseName = "",
    keys: list[EdgeAttribute] = [],
    match_ends: bool = True,
    types: list[Name] = [],
    export_all: ExportAll = False,
    remove_undefined: RemoveUndefined = False,
    skip_unmatched: SkipUnmatched = False,
    all_matches: AllMatches = False,
) -> Written:
    """Sets edge attributes as properties of the relationships with the same type, ends and keys.

    It creates no relationship, and leaves other properties alone. The keys need no index. An
    undirected edge matches a relationship either way round.

    Args:
        to_export: The attributes to write.
        keys: The attributes that must equal the relationship's properties. Parallel edges need one.
        match_ends: Whether the ends must match too, by their labels and the graph's vertex keys.
        types: The relationship types to look in. By default, each edge's own.
    """
    server = server_at(context, url, username, password_variable, database)
    rows = TypedTable.edges(graph)
    end_members, end_table = _vertex_keys(context, TypedTable.vertices(graph), [])
    if match_ends and not any(member.attributes for member in end_members):
        raise KiteboxesError(
            "The vertices have no key, so the ends cannot be matched. Add Set vertex key, or "
            "choose `keys` and turn off `match_ends`."
        )
    if not match_ends and not keys:
        raise KiteboxesError("Without `match_ends`, it needs `keys`.")
    key_members, key_table = _keys(context, rows, keys)
    key_table = key_table.with_columns({"src": graph.edges.src, "dst": graph.edges.dst})
    names = _exported(rows, to_export, export_all, key_members)
    members, values = _properties(context, rows, names, "edge")
    rules = remove_undefined, skip_unmatched, all_matches
    ends = end_members if match_ends else None
    plan = Update(key_members, members, types, *rules, ends, graph.directed)
    tables = [key_table, values, end_table]
    return Export(url, export_neo4j(update_relationships, server, plan, tables))


def _properties(
    context: Context, rows: TypedTable, names: Sequence[str], kind: str
) -> tuple[list[Member], Table]:
    members, table = typed_columns(context, rows, {name: name for name in names})
    note_changes(context, rows, members, table, kind, stored_dtype)
    return members, table


def _exported(
    rows: TypedTable, chosen: Sequence[str], export_all: bool, keys: Sequence[Member]
) -> list[str]:
    own = {member.key for member in rows.types} if rows.types else {rows.key}
    derived = {rows.types and rows.types.attribute, None if rows.key in own else rows.key}
    if export_all:
        shared = set.intersection(*(set(member.attributes) for member in keys))
        chosen = [name for name in rows.table.columns if name not in derived | shared]
    for name in derived.intersection(chosen):
        raise KiteboxesError(
            f"{name!r} holds the graph's types or their keys, and is no property. Copy it to "
            "another attribute, and export that."
        )
    if not chosen:
        raise KiteboxesError("There is nothing to write. Choose attributes in `to_export`.")
    return list(chosen)


def _vertex_keys(
    context: Context, rows: TypedTable, keys: Sequence[str]
) -> tuple[list[Member], Table]:
    """By default each type's own key. A type without one has no attributes."""
    if keys and list(keys) != [rows.key]:
        return _keys(context, rows, keys)
    own = [member.key for member in rows.types] if rows.types else [rows.key]
    members, table = typed_columns(context, rows, {key: key for key in own if key})
    return [
        replace(m, attributes={m.key: m.attributes[m.key]} if m.key else {}) for m in members
    ], table


def _keys(context: Context, rows: TypedTable, keys: Sequence[str]) -> tuple[list[Member], Table]:
    """A key that a type lacks is undefined on it, so its rows match nothing."""
    members, table = typed_columns(context, rows, {key: key for key in keys})
    lacking = {key: f"whole {i}" for i, key in enumerate(keys)}
    table = table.with_columns({column: rows.table[key] for key, column in lacking.items()})
    return [replace(m, attributes=lacking | dict(m.attributes)) for m in members], table
