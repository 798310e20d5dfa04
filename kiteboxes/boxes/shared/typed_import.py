"""Making a typed graph of the tables that an import has read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context
from kiteboxes.boxes.shared.types import note_name_of_types
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.names import unused_name
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.graph import as_positions
from kiteboxes.operations.imports.typed_graph import ATTRIBUTE, Facts, Member
from kiteboxes.state import Graph, RowType, Table, Types
from kiteboxes.state.typed_tables import TypedTable, concat_typed
from kiteboxes.state.types import TYPE


def imported_graph(context: Context, source: Import, directed: bool) -> Graph:
    summary = context.fetch(source.summary)
    context.notes += source.result(summary)[1]
    context.dropped |= source.dropped(summary)
    facts = msgspec.msgpack.decode(source.facts(summary), type=Facts)
    tables = {name: source.table(summary, name) for name in [*facts.vertices, *facts.edges]}
    vertices = _typed(tables, facts.vertices)
    if types := vertices.types:
        separate = facts.separate_keys and len(types.members) > 1
        vertices = replace(vertices, types=replace(types, separate_keys=separate))
    note_name_of_types(context, vertices, None, "vertex")
    graph = vertices.as_graph()
    if not facts.edges:
        return replace(graph, directed=directed)
    edges = _typed(tables, facts.edges)
    note_name_of_types(context, edges, None, "edge")
    pieces = ([tables[name][end] for name in facts.edges] for end in ("src", "dst"))
    ends = (own[0] if own[0].rows == edges.table.rows else ops.concat(own) for own in pieces)
    bundle = EdgeBundle(*(as_positions(end, graph.vertices) for end in ends))
    return graph.with_edges(bundle, edges.table.columns, directed=directed, types=edges.types)


def _typed(tables: Mapping[str, Table], members: Mapping[str, Sequence[Member]]) -> TypedTable:
    every = [member for own in members.values() for member in own]
    attribute = unused_name(TYPE, {name for member in every for name in member.attributes})
    runs = []
    for name, own in members.items():
        table = tables[name]
        columns = {n[1:]: c for n, c in table.columns.items() if n.startswith(ATTRIBUTE)}
        if not any(member.name for member in every):
            key = own[0].key if all(member.key for member in own) else None
            runs.append(TypedTable(Table(table.rows, columns), None, key))
            continue
        types = tuple(
            RowType(
                member.name,
                {name: columns[name].dtype for name in member.attributes},
                member.key,
                None if member.ends is None else tuple(member.ends),
            )
            for member in own
        )
        table = Table(table.rows, columns | {attribute: table["type"]})
        runs.append(TypedTable(table, Types(attribute, types)))
    return concat_typed(runs)
