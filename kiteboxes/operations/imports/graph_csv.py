"""Importing a graph from CSV files of vertices and edges.

Blocks of all files are split in parallel, and then one task types them and matches the ends.
"""

import itertools
from collections.abc import Sequence

import msgspec
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.csv.fields import RAGGED_ADVICE
from kiteboxes.io.files import SourceFile
from kiteboxes.io.graph_csv import sources
from kiteboxes.io.graph_csv.edges import DANGLING, Edges, read_edges
from kiteboxes.io.graph_csv.rows import Rows, TypeName, require_few_types
from kiteboxes.io.graph_csv.sources import Group, Options
from kiteboxes.io.graph_csv.vertices import read_vertices
from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.columns.dtypes import common_dtype
from kiteboxes.kernels.columns.mixed_dtypes import holding_dtype
from kiteboxes.kernels.columns.numbering import number_keys
from kiteboxes.operations.imports.base import Parsed
from kiteboxes.operations.imports.csv import read_text
from kiteboxes.operations.imports.typed_graph import Facts, Member, runs, table_of
from kiteboxes.operations.tasks import Tasks

DUPLICATE = "an earlier row has its id"
_PADDING_ADVICE = "To pad and cut such rows, set `error_handling` to 'PERMISSIVE'"


def read_graph_csv(
    tasks: Tasks, files: Sequence[SourceFile], listed: Sequence[str], options: Options
) -> Parsed:
    """`listed` are the paths that were named one by one. The `facts` are `Facts`."""
    groups, notes = _groups(tasks, files, listed, options)
    dialects = [dialect for group in groups for dialect in group.dialects]
    try:
        blocks, counts = read_text(tasks, dialects, options.error_handling)
    except KiteboxesError as error:
        if RAGGED_ADVICE not in str(error):
            raise
        raise KiteboxesError(str(error).replace(RAGGED_ADVICE, _PADDING_ADVICE)) from None
    built = tasks.add(_build, groups, blocks, options)
    tables = tasks.item(built, 1)
    [(facts, found, reasons)] = tasks.fetch([tasks.item(built, 0)], hold=[tables])
    return Parsed(
        [tasks.add(pl.DataFrame)],
        [*dict.fromkeys([*notes, *counts, *found])],
        dropped={reason: [tasks.item(tables, reason)] for reason in reasons},
        others={name: [tasks.item(tables, name)] for name in [*facts.vertices, *facts.edges]},
        facts=msgspec.msgpack.encode(facts),
    )


def _groups(
    tasks: Tasks, files: Sequence[SourceFile], listed: Sequence[str], options: Options
) -> tuple[list[Group], list[str]]:
    heads = tasks.fetch([tasks.add(sources.read_head, file, options) for file in files])
    if not (heads := [head for head in heads if head.header or not head.is_empty]):
        raise KiteboxesError(f"{files[0].path} is empty: it has no rows and no header.")
    pairs = list(zip(heads, sources.owners(heads, listed, options.layout), strict=True))
    filled = [(head, owner) for head, owner in pairs if not head.is_empty]
    dialects = tasks.fetch([tasks.add(sources.dialect_of, *pair) for pair in filled])
    owners = [head for head in heads if head.header]
    paths: dict[str, list[str]] = {owner.path: [] for owner in owners}
    for head, owner in pairs:
        paths[owner.path].append(head.path)
    read = {dialect.file.source.path: dialect for dialect in dialects}
    groups = [
        Group(owner.header, owner.path, label, [read[p] for p in paths[owner.path] if p in read])
        for owner, label in zip(
            owners, sources.given_labels(list(paths.values()), options.labels), strict=True
        )
    ]
    notes = [note for head in heads for note in head.file.notes]
    notes += [h.syntax.describe() for h in owners if h.syntax.delimiter != ","]
    notes += [
        f"Skipped the lines above the header of {h.path}." for h in owners if h.lines_above > 1
    ]
    return groups, notes


def _build(
    groups: Sequence[Group], blocks: Sequence[Sequence[pl.DataFrame]], options: Options
) -> tuple[tuple[Facts, list[str], list[str]], dict[str, pl.DataFrame]]:
    """The facts, the notes and the reasons for dropped rows. And all tables, by name."""
    files = iter(blocks)
    read = [Rows.of(g, list(itertools.islice(files, len(g.dialects)))) for g in groups]
    of_vertices, of_edges = (
        [rows for rows in read if rows.group.header.has_edges == wanted] for wanted in (False, True)
    )
    notes, duplicates = list[str](), list[pl.DataFrame]()
    vertices = read_vertices(of_vertices, options, notes, duplicates)
    edges = read_edges(of_edges, vertices, options, notes, duplicates)
    facts, tables = Facts({}, {}, vertices.separate_keys), dict[str, pl.DataFrame]()
    pairs = _types_at_ends(of_vertices, edges)
    sides = ("vertex", of_vertices, facts.vertices), ("edge", of_edges, facts.edges)
    for kind, side, members in sides:
        require_few_types(len({name for rows in side for name in rows.names}), options)
        _rename_clashes(side, kind, notes)
        for run in runs(side):
            name = f"{kind} {len(members)}"
            of_rows = (_members(side[i], pairs[i] if kind == "edge" else None) for i in run)
            members[name] = list(itertools.chain(*of_rows))
            tables[name] = table_of([side[i] for i in run])
            if kind == "edge":
                tables[name] = tables[name].hstack(parts.concat([edges.ends[i] for i in run]))
    dropped = {DUPLICATE: duplicates, DANGLING: edges.dangling}
    reported = {reason: pl.concat(frames) for reason, frames in dropped.items() if frames}
    return (facts, notes, list(reported)), tables | reported


def _types_at_ends(vertices: Sequence[Rows], edges: Edges) -> list[pl.DataFrame]:
    """For each table of edges, the distinct rows of its `type`, and the types `src` and `dst`."""
    if not edges.tables:
        return []
    names, [codes] = number_keys(
        [parts.concat([rows.type_names() for rows in vertices]).to_frame("name")], keep_nulls=True
    )
    found, codes = [], codes.rechunk()
    for rows, ends in zip(edges.tables, edges.ends, strict=True):
        at_ends = {end.name: parts.gather([codes], 0, end) for end in ends}
        distinct, _ = number_keys([pl.DataFrame({"type": rows.types, **at_ends})], False)
        found.append(
            distinct.with_columns(**{e: names["name"].gather(distinct[e]) for e in at_ends})
        )
    return found


def _members(rows: Rows, ends: pl.DataFrame | None) -> list[Member]:
    """In a file of several types, each has the attributes that it has a value of."""
    owners = {
        name: set(rows.types.filter(column.is_not_null()).unique()) if len(rows.names) > 1 else ()
        for name, column in rows.attributes.items()
    }
    return [
        Member(
            name,
            [attribute for attribute, own in owners.items() if index in own or not own],
            rows.key,
            None if ends is None else ends.filter(type=index).select("src", "dst").rows(),
        )
        for index, name in enumerate(rows.names)
    ]


def _rename_clashes(tables: Sequence[Rows], kind: str, notes: list[str]) -> None:
    """One attribute cannot be a list here and text there, or of two kinds within one type."""
    seen: dict[str, list[tuple[pl.DataType, set[TypeName]]]] = {}
    taken = {name for rows in tables for name in rows.attributes}

    def fits(name: str, dtype: pl.DataType, types: set[TypeName]) -> bool:
        earlier = seen.get(name, [])
        try:
            holding_dtype([dtype, *(other for other, _ in earlier)], name)
        except KiteboxesError:
            return False
        return common_dtype([dtype, *(other for other, own in earlier if own & types)]) is not None

    for rows in tables:
        renamed, types = {}, set(rows.names)
        for name, column in rows.attributes.items():
            numbered = (f"{name}_{n}" for n in itertools.count(2) if f"{name}_{n}" not in taken)
            new = next(n for n in itertools.chain([name], numbered) if fits(n, column.dtype, types))
            seen.setdefault(new, []).append((column.dtype, types))
            renamed[name] = new
            if new != name:
                notes.append(
                    f"The {kind} property {name!r} of {rows.group.path} is named {new!r}, because "
                    f"another file has a {name!r} of another kind."
                )
        rows.attributes = {renamed[name]: column for name, column in rows.attributes.items()}
        rows.key = rows.key and renamed[rows.key]
