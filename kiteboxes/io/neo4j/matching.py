"""Finding the nodes and relationships that vertices and edges stand for, by their keys.

The keys of each label or type are read once and matched here, by hashing. So the cost is linear,
whether or not the database has an index on them.
"""

import datetime
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graph_csv.writing import Member
from kiteboxes.io.neo4j.creating import labels_in
from kiteboxes.io.neo4j.from_driver import nanoseconds
from kiteboxes.io.neo4j.server import Transaction
from kiteboxes.io.neo4j.to_driver import values_of
from kiteboxes.runtime import progress

NODE_KEYS = "MATCH (n{labels}) RETURN elementId(n), size(labels(n)), [key IN $keys | n[key]]"
RELATIONSHIP_KEYS = """
MATCH (a)-[r{type}]->(b)
RETURN elementId(r), elementId(a), elementId(b), [key IN $keys | r[key]]"""

Key = tuple[Hashable, ...]


@dataclass(frozen=True)
class Keyed:
    """Vertices or edges, and what identifies them."""

    members: Sequence[Member]
    """Each type's keys."""
    rows: pl.DataFrame
    """It has `row` with each one's position, `type` and the members' columns."""
    names: Sequence[str]
    """The labels, or the relationship types, to look in. Without any, each type gives its own."""

    def groups(self) -> Iterator[tuple[tuple[str | None, tuple[str, ...]], list[Any]]]:
        """For each type and list of keys that is looked for, the members with their rows."""
        by_name = {member.name: member for member in self.members}
        groups: dict[tuple[str | None, tuple[str, ...]], list[Any]] = {}
        for (type,), rows in self.rows.partition_by("type", as_dict=True).items():
            member = by_name[type]
            where = None if self.names else type, tuple(member.attributes)
            groups.setdefault(where, []).append((member, rows))
        return iter(groups.items())

    def describe(self, row: int) -> str:
        values = self.rows.filter(row=row).row(0, named=True)
        member = next(member for member in self.members if member.name == values["type"])
        keys = (f"{name} = {values[column]!r:.80}" for name, column in member.attributes.items())
        return " ".join(filter(None, [member.name, ", ".join(keys)]))


def match_nodes(transaction: Transaction, vertices: Keyed, job: str) -> pl.DataFrame:
    """Each pair of a vertex's `row` and the `id` of a node that has its labels and keys."""
    pairs, searched = [], 0
    for (type, keys), parts in vertices.groups():
        if not keys:  # A type without a key matches nothing.
            continue
        wanted = _wanted(vertices, "vertices", (p for m, rows in parts for p in _keys(m, rows)))
        labels = list(vertices.names) or labels_in(type)
        query = NODE_KEYS.format(labels=transaction.names.labels(labels))
        exact, wider = list[tuple[int, str]](), list[tuple[int, str]]()
        for batch in transaction.batches(query, {"labels": labels, "keys": list(keys)}):
            for id, label_count, values in batch:
                if (row := wanted.get(_comparable(values))) is not None:
                    (exact if type and label_count == len(labels) else wider).append((row, id))
            progress.deliver(job, 0, f"Searched {(searched := searched + len(batch)):,} nodes")
        # Person 1 and Actor;Person 1 can be two vertices, and the second node has the label Person.
        found = {row for row, _ in exact}
        pairs += exact + [pair for pair in wider if pair[0] not in found]
    return pl.DataFrame(pairs, {"row": pl.Int64, "id": pl.String}, orient="row")


def match_relationships(
    transaction: Transaction, edges: Keyed, nodes: pl.DataFrame | None, directed: bool, job: str
) -> pl.DataFrame:
    """Each edge's `row` with the `id` and `source` of each relationship that it matches.

    With the `nodes` that the vertices match, the ends are part of the key.
    """
    vertex_of = {} if nodes is None else dict(zip(nodes["id"], nodes["row"], strict=True))

    def ends(src: int, dst: int) -> Key:
        return () if nodes is None else (src, dst) if directed or src <= dst else (dst, src)

    found, searched = [], 0
    for (own, keys), parts in edges.groups():
        keyed = (
            (row, (*ends(src, dst), *key))
            for member, rows in parts
            for (row, key), src, dst in zip(
                _keys(member, rows), rows["src"], rows["dst"], strict=True
            )
        )
        wanted = _wanted(edges, "edges", keyed)
        for type in dict.fromkeys(edges.names) if edges.names else [own]:
            query = RELATIONSHIP_KEYS.format(type=transaction.names.type(type))
            for batch in transaction.batches(query, {"type": type, "keys": list(keys)}):
                for id, a, b, values in batch:
                    key = (*ends(vertex_of.get(a, -1), vertex_of.get(b, -1)), *_comparable(values))
                    if (row := wanted.get(key)) is not None:
                        found.append((row, id, a))
                searched += len(batch)
                progress.deliver(job, 0, f"Searched {searched:,} relationships")
    schema = {"row": pl.Int64, "id": pl.String, "source": pl.String}
    return pl.DataFrame(found, schema, orient="row")


def _keys(member: Member, rows: pl.DataFrame) -> Iterator[tuple[int, Key]]:
    columns = [values_of(rows[column], name) for name, column in member.attributes.items()]
    keys = map(_comparable, zip(*columns, strict=True)) if columns else [()] * rows.height
    return zip(rows["row"], keys, strict=True)


def _wanted(keyed: Keyed, plural: str, keys: Iterator[tuple[int, Key]]) -> dict[Key, int]:
    """The row for each key. As in Cypher, an undefined key matches nothing."""
    wanted: dict[Key, int] = {}
    for row, key in keys:
        if None not in key and wanted.setdefault(key, row) != row:
            raise KiteboxesError(
                f"Several {plural} have the same keys, such as {keyed.describe(row)!r}. Merge "
                "them, or choose `keys` that tell them apart."
            )
    return wanted


def _comparable(values: Sequence[Any]) -> Key:
    """Equal for values that Cypher takes for equal: 1 is 1.0, but not true. NaN is None."""
    return tuple(value if type(value) in (int, str) else _other(value) for value in values)


def _other(value: Any) -> Hashable:
    from neo4j import time

    if value is None or isinstance(value, float):
        return value if value == value else None
    if isinstance(value, list):
        return None if None in (items := _comparable(value)) else ("list", items)
    if isinstance(value, time.DateTime):
        return datetime.datetime, value.tzinfo is None, nanoseconds(value)
    if isinstance(value, time.Duration):
        return datetime.timedelta, value.months, nanoseconds(value)
    return "other", repr(value)
