"""Entities, which name data that may not be computed yet, and the operations that make them.

An entity is an output of an operation, and an operation's inputs are entities.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import polars as pl
from polars.datatypes import DataTypeClass

from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph.identity import Found, Identified, canonical, digest, is_ours

DType = pl.DataType | DataTypeClass
"""A Polars type, such as `pl.Int64` or `pl.List(pl.String)`."""
E = TypeVar("E", bound="Entity")
Lowering = Callable[[Any], Mapping[Any, Any]]


class Entity(Identified):
    """One output of one operation. Entities with the same recipe are equal."""

    def __init__(self, operation: Operation, name: str) -> None:
        self.operation = operation
        self.name = name
        self.id = f"{operation.id}/{name}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.operation.name}:{self.name} {self.id[:8]}>"

    @property
    def vertex_sets(self) -> tuple[VertexSet, ...]:
        """The vertex sets whose sizes give this entity's data its meaning."""
        return ()


class VertexSet(Entity):
    """The positions 0..n-1. The edges of a graph and the rows of a table are vertex sets too."""


class Attribute(Entity):
    """One column with a value, or null, for each position of `rows`."""

    def __init__(self, operation: Operation, name: str, rows: VertexSet, dtype: DType) -> None:
        super().__init__(operation, name)
        self.rows = rows
        """The vertex set that it has values for."""
        self.dtype: pl.DataType = dtype() if isinstance(dtype, DataTypeClass) else dtype
        """The Polars type of its values."""

    @property
    def vertex_sets(self) -> tuple[VertexSet, ...]:
        return (self.rows,)


class Scalar(Attribute):
    """A single value, kept as a column of one row."""


class Positions(Attribute):
    """A column of row numbers in the vertex set `into`. Expressions see it as Int64."""

    def __init__(self, operation: Operation, name: str, rows: VertexSet, into: VertexSet) -> None:
        super().__init__(operation, name, rows, pl.Int64)
        self.into = into
        """The vertex set that it points into."""

    @property
    def vertex_sets(self) -> tuple[VertexSet, ...]:
        return (self.rows, self.into)


@dataclass(frozen=True)
class EdgeBundle:
    """Directed edges as two position columns without nulls.

    >>> values(edges.src), values(edges.dst)
    ([0, 1, 2, 2], [1, 0, 0, 1])
    """

    src: Positions
    dst: Positions

    def __post_init__(self) -> None:
        require_rows(self.rows, [self.dst])

    @property
    def rows(self) -> VertexSet:
        """The edges themselves. Edge attributes are attributes of these rows."""
        return self.src.rows

    @property
    def source(self) -> VertexSet:
        """The vertex set that `src` points into."""
        return self.src.into

    @property
    def target(self) -> VertexSet:
        """The vertex set that `dst` points into."""
        return self.dst.into

    def reversed(self) -> EdgeBundle:
        """The same edges, each in the other direction."""
        return EdgeBundle(self.dst, self.src)


@dataclass(frozen=True)
class Table:
    """Named columns over one set of rows. Each column is computed only if it is asked for.

    >>> ws.engine.frame(people.select(["name", "age"])).row(0)
    ('Adam', 20.3)
    """

    rows: VertexSet
    """The vertex set that all columns are on."""
    columns: Mapping[str, Attribute]
    """The columns by name. `table[name]` gives one."""

    def __post_init__(self) -> None:
        require_rows(self.rows, self.columns.values())

    @classmethod
    def of(cls, /, **columns: Attribute) -> Table:
        """A table of these columns, which must be on the same rows."""
        return cls(next(iter(columns.values())).rows, columns)

    def __getitem__(self, name: str) -> Attribute:
        return self.columns[name]

    @property
    def schema(self) -> pl.Schema:
        """The names and types of the columns."""
        return pl.Schema({name: column.dtype for name, column in self.columns.items()})

    def select(self, names: Iterable[str]) -> Table:
        """Only these columns, in this order."""
        return Table(self.rows, {name: self.columns[name] for name in names})

    def with_columns(self, columns: Mapping[str, Attribute]) -> Table:
        """Adds or replaces columns."""
        return Table(self.rows, {**self.columns, **columns})

    def prefixed(self, prefix: str) -> Table:
        """Puts the prefix before each column's name."""
        return Table(self.rows, {prefix + name: column for name, column in self.columns.items()})

    def entities(self) -> list[Entity]:
        """The rows and the columns, as `Engine.compute` takes them."""
        return [self.rows, *self.columns.values()]


def require_rows(rows: VertexSet, attributes: Iterable[Attribute]) -> None:
    """Refuses attributes of any other vertex set, before any data is read."""
    for attribute in attributes:
        if attribute.rows != rows:
            raise KiteboxesError(f"{attribute} belongs to {attribute.rows}, not to {rows}.")


class Operation:
    """One application of an operation to its arguments.

    It should give the same outputs on every run, in the same row order. The engine checks that,
    and if they differ, computes again whatever rested on the earlier ones.
    """

    lowering: Lowering
    costly = False
    """Its outputs are kept on disk, however quick the run was."""
    has_effect = False
    """It changes the outside world, so it runs each time it is asked for."""
    carries: Attribute | None = None
    """The attribute whose values it only selects or rearranges, if that is all that it does."""
    repeats = False
    """It only copies or counts, or reads a file in order, so its outputs need no fingerprint."""
    volatile = False
    """It runs a user's code, which may read anything. So no other process trusts its results."""
    leaves_cores_idle = False
    """It uses one core, so the engine may run other operations at the same time."""
    cluster_inputs: list[Entity] | None = None
    """What it reads on a cluster, if that differs from `inputs`."""
    late_inputs: tuple[Entity, ...] = ()
    """What a run has found that it needs beside its inputs. They cannot change its result."""
    placement = "partitioned"
    """Where it runs, in the words of `explain()`."""

    def __init__(self, name: str, arguments: object, version: int = 1) -> None:
        found = Found()
        self.outputs: dict[str, Entity] = {}
        self.name = name
        self.arguments = arguments
        """The recipe, for planners that apply it again to other rows."""
        self.id = digest([name, version, canonical(arguments, found)])
        sizes = [rows for entity in found.entities for rows in entity.vertex_sets]
        self.inputs: list[Entity] = list(dict.fromkeys([*found.entities, *sizes]))
        self.volatile = found.users_code

    def lowers(self, lowering: Lowering) -> None:
        """Sets the function that takes `Tasks` and returns the partitions of each output."""
        self.lowering = lowering
        self.volatile |= not is_ours(lowering)

    def vertex_set(self, name: str = "rows") -> VertexSet:
        """Declares an output that is a new set of rows."""
        return self._declare(VertexSet(self, name))

    def attribute(self, name: str, rows: VertexSet, dtype: DType) -> Attribute:
        """Declares an output that is a column on `rows`."""
        if rows == ONE:
            return self.scalar(name, dtype)
        return self._declare(Attribute(self, name, rows, dtype))

    def scalar(self, name: str, dtype: DType) -> Scalar:
        """Declares an output that is a single value."""
        return self._declare(Scalar(self, name, ONE, dtype))

    def positions(self, name: str, rows: VertexSet, into: VertexSet) -> Positions:
        """Declares an output that has a position in `into` for each of `rows`."""
        return self._declare(Positions(self, name, rows, into))

    def like(self, name: str, rows: VertexSet, model: Attribute) -> Attribute:
        """Declares an output that holds the same kind of values as `model`."""
        if isinstance(model, Positions):
            return self.positions(name, rows, model.into)
        return self.attribute(name, rows, model.dtype)

    def table(self, schema: Mapping[str, DType], name: str = "table") -> Table:
        """Declares new rows with these columns. Each output is named `<name>.<column>`."""
        rows = self.vertex_set(name)
        return Table(rows, {c: self.attribute(f"{name}.{c}", rows, t) for c, t in schema.items()})

    def _declare(self, entity: E) -> E:
        self.outputs[entity.name] = entity
        return entity


ONE = Operation("one", None).vertex_set()
"""The single row that scalars live on."""
