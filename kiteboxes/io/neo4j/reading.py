"""Reading nodes and relationships, in batches, into a column for each property of each type."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graph_csv.headers import LABEL_SEPARATOR
from kiteboxes.io.graphs.stated_types import MOST_TYPES
from kiteboxes.io.graphs.values import require_cells
from kiteboxes.io.neo4j import server
from kiteboxes.io.neo4j.from_driver import column_of
from kiteboxes.io.neo4j.server import Transaction
from kiteboxes.runtime import progress

ALL_NODES = "MATCH (n) RETURN n"
ALL_RELATIONSHIPS = "MATCH ()-[r]->() RETURN r"
ID, SOURCE_ID, TARGET_ID = EDGE_IDS = "<id>", "<source_id>", "<target_id>"

# The driver keeps every node and relationship of a result, so ours ask for their parts instead.
_NODE_PARTS = "RETURN labels(n), properties(n), elementId(n)"
_ALL_EDGE_PARTS = (
    "MATCH (a)-[r]->(b) RETURN type(r), properties(r), elementId(r), elementId(a), elementId(b)"
)
_SIDES = ("node", "vertex_query"), ("relationship", "edge_query")

Parts = Iterable[Any]
"""An element's labels or its type, its properties, its id, and the ids of any ends."""


@dataclass(init=False)
class Queries:
    """The parameters are no part of an id, since dates have none and each reading's id is new."""

    vertices: str
    edges: str

    def __init__(self, vertices: str, edges: str, parameters: Mapping[str, Any]) -> None:
        self.vertices, self.edges, self.parameters = vertices.strip(), edges.strip(), parameters


@dataclass
class Elements:
    """The nodes that have the same labels, or the relationships of one type."""

    name: str | None
    ids: pl.DataFrame
    """Their element ids, and those of any ends."""
    attributes: dict[str, pl.Series]
    key: str | None = None

    def __len__(self) -> int:
        return self.ids.height

    def type_names(self) -> pl.Series:
        return pl.repeat(self.name, len(self), dtype=pl.String, eager=True)


@dataclass
class _Growing:
    """Properties stay Python's until all are seen, since the last one may change their dtype."""

    count: int = 0
    ids: list[pl.DataFrame] = field(default_factory=list)
    values: dict[str, list[Any]] = field(default_factory=dict)

    def extend(self, batch: list[Any], id_names: Sequence[str]) -> None:
        """The batch has the properties and the ids of one element after another."""
        width = 1 + len(id_names)
        properties, *ids = (batch[start::width] for start in range(width))
        new = set().union(*properties) - self.values.keys()
        require_cells(len(self.values) + len(new), len(properties))
        require_cells(len(new), self.count)
        self.values |= {name: [None] * self.count for name in new}
        for name, values in self.values.items():
            values += [own.get(name) for own in properties]
        self.ids.append(pl.DataFrame(dict(zip(id_names, ids, strict=True))))
        self.count += len(properties)

    def finish(self, name: str | None, notes: list[str]) -> Elements:
        columns = {n: column_of(self.values.pop(n), n, notes) for n in sorted(self.values)}
        return Elements(name, pl.concat(self.ids), columns)


class Reader:
    def __init__(self, transaction: Transaction, queries: Queries, job: str) -> None:
        self._transaction, self._queries, self._job = transaction, queries, job
        self._read = self._total = 0
        self.notes: list[str] = []

    def graph(self) -> tuple[list[Elements], list[Elements]]:
        """The nodes and the relationships, by type."""
        queries, transaction = self._queries, self._transaction
        if (queries.vertices, queries.edges) == (ALL_NODES, ALL_RELATIONSHIPS):
            counts = "MATCH (n) RETURN count(n)", "MATCH ()-[r]->() RETURN count(r)"
            self._total = sum(map(transaction.count, counts))
        if queries.vertices:
            nodes = self._by_type(self._nodes(), [ID])
            return nodes, self._by_type(self._relationships(), EDGE_IDS)
        edges = self._by_type(self._relationships(), EDGE_IDS)
        return self._by_type(self._ends(edges), [ID]), edges

    def _nodes(self) -> Iterable[Parts]:
        if self._queries.vertices == ALL_NODES:
            return self._transaction.records(f"MATCH (n) {_NODE_PARTS}", {})
        return self._returned(self._queries.vertices, of_edges=False)

    def _relationships(self) -> Iterable[Parts]:
        if self._queries.edges == ALL_RELATIONSHIPS:
            return self._transaction.records(_ALL_EDGE_PARTS, {})
        return self._returned(self._queries.edges, of_edges=True) if self._queries.edges else ()

    def _ends(self, edges: Sequence[Elements]) -> Iterator[Parts]:
        ends = [own.ids[end].alias(ID) for own in edges for end in (SOURCE_ID, TARGET_ID)]
        ids = pl.concat([pl.Series(ID, [], pl.String), *ends]).unique(maintain_order=True)
        query = f"UNWIND $ids AS id MATCH (n) WHERE elementId(n) = id {_NODE_PARTS}"
        for batch in ids.to_frame().iter_slices(server.BATCH_ROWS):
            yield from self._transaction.rows(query, {"ids": batch[ID].to_list()})

    def _returned(self, query: str, *, of_edges: bool) -> Iterator[Parts]:
        """The elements in the result of a user's query, each once."""
        seen: dict[str, str] = {}
        for record in self._transaction.records(query, dict(self._queries.parameters)):
            found, others = _in_record(record, of_edges)
            added = repr(others) if others else ""  # As text, NaN equals itself.
            for parts in found:
                if parts[2] not in seen:
                    seen[parts[2]] = added
                    yield parts
                elif seen[parts[2]] != added:
                    noun, parameter = _SIDES[of_edges]
                    raise KiteboxesError(
                        f"`{parameter}` returns the same {noun} with different values beside it: "
                        f"{seen[parts[2]] or 'none':.200} and {added or 'none':.200}. Aggregate "
                        "them, as with collect() or max()."
                    )

    def _by_type(self, elements: Iterable[Parts], id_names: Sequence[str]) -> list[Elements]:
        growing: dict[str, _Growing] = {}
        rest, read_before = iter(elements), self._read
        while batch := _next_batch(rest):
            for type, group in batch.items():
                growing.setdefault(self._name(type), _Growing()).extend(group, id_names)
            if len(growing) > MOST_TYPES:
                raise KiteboxesError(
                    f"It has over {MOST_TYPES:,} sets of labels or relationship types, which is "
                    "the most that a graph can have. Import fewer, with the queries."
                )
            self._read = read_before + sum(own.count for own in growing.values())
            fraction = min(1, self._read / self._total) if self._total else 0
            progress.deliver(self._job, fraction, f"Read {self._read:,}")
        return [growing[name].finish(name or None, self.notes) for name in sorted(growing)]

    def _name(self, type: str | frozenset[str]) -> str:
        if isinstance(type, str):
            return type
        for label in type:
            if LABEL_SEPARATOR in label or label != label.strip():
                self.notes.append(
                    f"Labels here have no {LABEL_SEPARATOR!r} in them and no spaces around them, "
                    f"so {label!r} is split or trimmed."
                )
        return LABEL_SEPARATOR.join(sorted(type))


def _next_batch(elements: Iterator[Parts]) -> dict[str | frozenset[str], list[Any]]:
    """For each type, the other parts of its elements in one flat list.

    Keeping a record or a tuple for each would make Python's garbage collector scan the whole heap
    every few batches.
    """
    batch = defaultdict[str | frozenset[str], list[Any]](list)
    for type, *parts in itertools.islice(elements, server.BATCH_ROWS):
        batch[type if isinstance(type, str) else frozenset(type)] += parts
    return batch


def _in_record(record: Any, of_edges: bool) -> tuple[list[tuple[Any, ...]], dict[str, Any]]:
    """The parts of the record's nodes or relationships, and the columns that add properties."""
    found, others = [], {}
    for column, value in record.items():
        if elements := list(_elements(value)):
            found += [element for element in elements if hasattr(element, "type") == of_edges]
        elif value is not None and value != []:
            others[column] = value
    if others and len(found) != 1:
        noun, query = _SIDES[of_edges]
        raise KiteboxesError(
            f"`{query}` must return whole {noun}s. Another column, such as {next(iter(others))!r}, "
            f"becomes an attribute only beside exactly one {noun}."
        )
    if of_edges:
        return [
            (r.type, dict(r) | others, r.element_id, *(end.element_id for end in r.nodes))
            for r in found
        ], others
    return [(node.labels, dict(node) | others, node.element_id) for node in found], others


def _elements(value: Any) -> Iterator[Any]:
    """The nodes and relationships in a value, also within paths, lists and maps."""
    if hasattr(value, "element_id"):
        yield value
    elif hasattr(value, "relationships"):
        yield from (*value.nodes, *value.relationships)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _elements(item)
