"""Importing a graph from Neo4j. One task reads it, types it and matches the ends."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.io.neo4j.creating import labels_in
from kiteboxes.io.neo4j.reading import ID, SOURCE_ID, TARGET_ID, Elements, Queries, Reader
from kiteboxes.io.neo4j.server import Server, Transaction
from kiteboxes.kernels.columns.dtypes import cast_exactly
from kiteboxes.kernels.columns.mixed_dtypes import holding_dtype
from kiteboxes.operations.imports.base import Parsed
from kiteboxes.operations.imports.databases_and_frames import Visit
from kiteboxes.operations.imports.typed_graph import Facts, Member, runs, table_of
from kiteboxes.operations.tasks import Tasks

DANGLING = "the vertex query did not return one of its ends"


@dataclass(frozen=True)
class Options:
    key: str
    keys: Mapping[str, str]
    element_ids: bool


def read_neo4j(
    tasks: Tasks, visit: Visit, server: Server, queries: Queries, options: Options
) -> Parsed:
    built = tasks.add(_read, server, queries, options, tasks.watcher.token)
    tables = tasks.item(built, 1)
    [(facts, notes, names)] = tasks.fetch([tasks.item(built, 0)], hold=[tables])
    frames = {name: [tasks.item(tables, name)] for name in names}
    notes += visit.record(tasks, [frame for [frame] in frames.values()])
    dropped = {DANGLING: frames.pop(DANGLING)} if DANGLING in frames else {}
    encoded = msgspec.msgpack.encode(facts)
    return Parsed([tasks.add(pl.DataFrame)], notes, dropped, frames, facts=encoded)


def _read(
    server: Server, queries: Queries, options: Options, job: str
) -> tuple[tuple[Facts, list[str], list[str]], dict[str, pl.DataFrame]]:
    """The facts, the notes and the names of the tables. And the tables."""

    def read(transaction: Transaction) -> tuple[list[Elements], list[Elements], list[str]]:
        reader = Reader(transaction, queries, job)
        return *reader.graph(), reader.notes

    nodes, relationships, notes = server.read(read)
    if not nodes:
        notes.append("The queries found no nodes.")
    elif queries.edges and not relationships:
        notes.append("`edge_query` found no relationships.")
    nodes = nodes or [Elements(None, pl.DataFrame(schema={ID: pl.String}), {})]
    if queries.edges and not relationships:
        ids = pl.DataFrame(schema=dict.fromkeys([ID, SOURCE_ID, TARGET_ID], pl.String))
        relationships = [Elements(None, ids, {})]
    for own in [*nodes, *relationships] if options.element_ids else []:
        own.attributes = own.ids.to_dict() | own.attributes
    facts = Facts({}, {}, _choose_keys(nodes, options))
    tables: dict[str, pl.DataFrame] = {}
    index = pl.concat(own.ids.with_columns(type=own.type_names()) for own in nodes)
    ends, dangling = _match_ends(relationships, index.with_row_index("position"))
    if dangling:
        tables[DANGLING] = pl.concat(dangling)
    sides = ("vertex", nodes, facts.vertices), ("edge", relationships, facts.edges)
    for kind, side, members in sides:
        _rename_clashes(side, kind, notes)
        for run in runs(side):
            name = f"{kind} {len(members)}"
            members[name] = [_member(side[i], ends[i] if kind == "edge" else None) for i in run]
            tables[name] = table_of([side[i] for i in run])
            if kind == "edge":
                positions = pl.concat(ends[i].select("src", "dst") for i in run)
                tables[name] = tables[name].hstack(positions)
    return (facts, list(dict.fromkeys(notes)), list(tables)), tables


def _member(own: Elements, ends: pl.DataFrame | None) -> Member:
    if ends is None:
        return Member(own.name, list(own.attributes), own.key, None)
    pairs = ends.select("src type", "dst type").unique(maintain_order=True).rows()
    return Member(own.name, list(own.attributes), None, pairs)


def _match_ends(
    relationships: Sequence[Elements], index: pl.DataFrame
) -> tuple[list[pl.DataFrame], list[pl.DataFrame]]:
    """Takes out those that lack an end. Returns the ends of the rest, and the ids of those."""
    if not relationships:
        return [], []
    every = pl.concat(own.ids for own in relationships)
    for end, id in ("src", SOURCE_ID), ("dst", TARGET_ID):
        named = index.rename({ID: id, "position": end, "type": f"{end} type"})
        every = every.join(named, id, "left", maintain_order="left")
    ends, dangling, start = [], [], 0
    for own in relationships:
        found, start = every.slice(start, len(own)), start + len(own)
        stays = found["src"].is_not_null() & found["dst"].is_not_null()
        if not stays.all():
            dangling.append(own.ids.with_columns(type=own.type_names()).filter(~stays))
            own.ids, found = own.ids.filter(stays), found.filter(stays)
            own.attributes = {name: column.filter(stays) for name, column in own.attributes.items()}
        ends.append(found)
    if dangling and not any(relationships):
        raise KiteboxesError(
            f"Every relationship is left out, {every.height:,} in all, because {DANGLING}. Change "
            "`vertex_query`, or leave `edge_query` empty to import only nodes."
        )
    return ends, dangling


def _choose_keys(nodes: Sequence[Elements], options: Options) -> bool:
    """Gives each type its key, and says whether a key identifies a vertex only within its type."""
    labels = {label: None for own in nodes for label in labels_in(own.name)}
    keys = []
    for named in options.keys if labels else []:
        for label in set(labels_in(named)) - labels.keys():
            raise no_such("label", label, labels)
    for own in filter(len, nodes):
        has = set(labels_in(own.name))
        chosen = (key for named, key in options.keys.items() if set(labels_in(named)) <= has)
        if not (key := next(chosen, options.key)):
            continue
        which = f"nodes labelled {own.name}" if own.name else "nodes without a label"
        column = own.attributes.get(key)
        if column is None or column.has_nulls():
            raise KiteboxesError(
                f"The key {key!r} is missing on {which}. Give them another in `keys`, or leave "
                "them out in `vertex_query`."
            )
        if column.dtype.is_nested():
            raise KiteboxesError(f"The key {key!r} cannot be a list.")
        for repeated in column.filter(column.is_duplicated()).head(1):
            raise KiteboxesError(
                f"The key {key!r} must be unique, but several {which} have {repeated!r}."
            )
        own.key = key
        keys.append(column.alias(key))
    if len({(key.name, key.dtype) for key in keys}) > 1 or 0 < len(keys) < len(nodes):
        return True
    return bool(keys) and pl.concat(keys).is_duplicated().any()


def _rename_clashes(side: Sequence[Elements], kind: str, notes: list[str]) -> None:
    """The types share a column for each name. A property that does not fit it gets another."""
    shared: dict[str, list[pl.Series]] = {}
    taken = {name for own in side for name in own.attributes}
    for own in side:
        renamed = {}
        for name, column in own.attributes.items():
            numbered = (f"{name}_{n}" for n in itertools.count(2) if f"{name}_{n}" not in taken)
            names = itertools.chain([name], numbered)
            new = renamed[name] = next(n for n in names if _fit([*shared.get(n, []), column]))
            shared.setdefault(new, []).append(column)
            if new != name:
                notes.append(
                    f"The {kind} property {name!r} of {own.name} is named {new!r}, because no one "
                    f"type holds it and the {name!r} of the others."
                )
        own.attributes = {renamed[name]: column for name, column in own.attributes.items()}
        own.key = own.key and renamed[own.key]


def _fit(columns: Sequence[pl.Series]) -> bool:
    try:
        if (dtype := holding_dtype((column.dtype for column in columns), "")) != pl.String:
            for column in columns:
                cast_exactly(column, dtype, "")
    except KiteboxesError:
        return False
    return True
