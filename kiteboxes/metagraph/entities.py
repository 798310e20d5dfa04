"""Entities: names for data that may not have been computed yet."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl
from polars.datatypes import DataTypeClass

from kiteboxes.errors import KiteboxesError

if TYPE_CHECKING:
    from kiteboxes.metagraph.operation import Operation

DType = pl.DataType | DataTypeClass


class Entity:
    """One output of one operation. The same recipe gives an equal entity."""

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
        self.dtype: pl.DataType = dtype() if isinstance(dtype, DataTypeClass) else dtype

    @property
    def vertex_sets(self) -> tuple[VertexSet, ...]:
        return (self.rows,)


class Scalar(Attribute):
    """A single value, kept as a column of one row."""


class Positions(Attribute):
    """A column of positions in `into`. Int64 to expressions; stored in 32 bits while they fit."""

    def __init__(self, operation: Operation, name: str, rows: VertexSet, into: VertexSet) -> None:
        super().__init__(operation, name, rows, pl.Int64)
        self.into = into

    @property
    def vertex_sets(self) -> tuple[VertexSet, ...]:
        return (self.rows, self.into)


class Shards(Entity):
    """Partitions in an operation's own format, such as indexed edges. Never stored on disk."""


@dataclass(frozen=True)
class EdgeBundle:
    """Directed edges as two position columns without nulls."""

    src: Positions
    dst: Positions

    def __post_init__(self) -> None:
        require_rows(self.rows, [self.dst])

    @property
    def rows(self) -> VertexSet:
        """The edges themselves: what edge attributes are attributes of."""
        return self.src.rows

    @property
    def source(self) -> VertexSet:
        return self.src.into

    @property
    def target(self) -> VertexSet:
        return self.dst.into

    def reversed(self) -> EdgeBundle:
        return EdgeBundle(self.dst, self.src)


@dataclass(frozen=True)
class Table:
    """Named columns over one set of rows. Each column is computed only if asked for."""

    rows: VertexSet
    columns: Mapping[str, Attribute]

    def __post_init__(self) -> None:
        require_rows(self.rows, self.columns.values())

    @classmethod
    def of(cls, /, **columns: Attribute) -> Table:
        return cls(next(iter(columns.values())).rows, columns)

    def __getitem__(self, name: str) -> Attribute:
        return self.columns[name]

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({name: column.dtype for name, column in self.columns.items()})

    def select(self, names: Iterable[str]) -> Table:
        return Table(self.rows, {name: self.columns[name] for name in names})

    def with_columns(self, columns: Mapping[str, Attribute]) -> Table:
        return Table(self.rows, {**self.columns, **columns})

    def prefixed(self, prefix: str) -> Table:
        return Table(self.rows, {prefix + name: column for name, column in self.columns.items()})

    def entities(self) -> list[Entity]:
        return [self.rows, *self.columns.values()]


def require_rows(rows: VertexSet, attributes: Iterable[Attribute]) -> None:
    """Refuses attributes of any other vertex set, before any data is read."""
    for attribute in attributes:
        if attribute.rows != rows:
            raise KiteboxesError(f"{attribute} belongs to {attribute.rows}, not to {rows}.")
