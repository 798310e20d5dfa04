"""What the exports to graph databases share: each type's properties, and notes of what is lost."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context
from kiteboxes.io.graph_csv.writing import Member
from kiteboxes.io.graphs.data import DIRECTED
from kiteboxes.metagraph import Attribute
from kiteboxes.names import unused_name
from kiteboxes.operations.key_spellings import as_ids
from kiteboxes.state import Graph, RowType, Table
from kiteboxes.state.typed_tables import TypedTable
from kiteboxes.state.types import TYPE


def typed_columns(
    context: Context, rows: TypedTable, names: Mapping[str, str]
) -> tuple[list[Member], Table]:
    """Each type's properties, and a table that has each in the dtypes that the types have it in.

    `names` has the property's name for each attribute that is wanted. The table also has `type`.
    """
    table, types = rows.table, rows.types
    sources: dict[Attribute, str] = {}
    members = []
    own_keys = {member.key for member in types} if types else {rows.key}
    for member in types or [RowType(None, key=rows.key)]:
        properties = {}
        for name in types.schema(table, member) if types else table.columns:
            # An import makes the graph's key of the types' own keys.
            if name not in names or (name == rows.key and name not in own_keys):
                continue
            column = types.read(table, member, name) if types else table[name]
            [column] = as_ids([column], context.fetch) if name == member.key else [column]
            properties[names[name]] = sources.setdefault(column, f"column {len(sources)}")
        members.append(Member(member.name, properties, member.key and names.get(member.key)))
    type = table[types.attribute] if types else ops.derive(pl.lit(None, pl.String), table.rows)
    return members, Table(table.rows, {name: c for c, name in sources.items()} | {"type": type})


def note_changes(
    context: Context,
    rows: TypedTable,
    members: Sequence[Member],
    table: Table,
    kind: str,
    read_back: Callable[[pl.DataType], pl.DataType],
) -> None:
    """Says what an import of the `typed_columns` would give another dtype or name."""
    changed = {
        f"{name!r} as {back}": None
        for member in members
        for name, column in member.attributes.items()
        if (back := read_back(table[column].dtype)) != table[column].dtype
    }
    if changed:
        context.notes.append(f"These {kind} attributes change their type: {', '.join(changed)}.")
    types, names = rows.types, rows.table.columns.keys()
    if types and types.attribute != unused_name(TYPE, names - {types.attribute}):
        context.notes.append(
            f"{types.attribute!r} is written as the {kind} types, without its name."
        )


def note_what_is_lost(context: Context, graph: Graph, title: str) -> None:
    if not graph.directed:
        context.notes.append(
            f"{title} cannot say that a graph is undirected. Each edge is written once, so read "
            "it back with `directed=False`."
        )
    whole = (n for n in graph.graph_attributes if n != DIRECTED or not graph.shows_direction)
    note_names(context, f"{title} holds no graph attributes. Left out", whole)
    overlapping = [
        name for name, segments in graph.segmentations.items() if not segments.is_disjoint
    ]
    note_names(context, f"{title} holds no segmentations. Left out", overlapping)
    disjoint = (name for name in graph.segmentations if name not in overlapping)
    note_names(context, "Of these segmentations, only each vertex's segment is written", disjoint)


def note_names(context: Context, sentence: str, names: Iterable[str]) -> None:
    if listed := ", ".join(map(repr, names)):
        context.notes.append(f"{sentence}: {listed}.")
