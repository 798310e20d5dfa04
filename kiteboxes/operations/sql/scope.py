"""The rows and names that an expression can see."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from sqlglot import exp

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.metagraph import Attribute, Positions, Table, VertexSet
from kiteboxes.operations.selection import select, take
from kiteboxes.operations.sql.names import spellings
from kiteboxes.operations.sql.parsing import Node, bare
from kiteboxes.operations.sql.values import UnknownColumn, Value


class Catalog(Protocol):
    """The tables that a query can name."""

    def query(self, node: Node) -> Table: ...
    def table(self, name: str) -> Table: ...
    def subquery(self, node: Node, outer: Scope) -> Value: ...


@dataclass(frozen=True)
class Field:
    name: str
    attribute: Attribute
    table: str = ""
    hidden: bool = False
    """Left out of `*`, and second to any other field of its name."""

    def is_in(self, table: str) -> bool:
        """The table `one.vertices` also answers to `vertices` and to `one`."""
        own = self.table.casefold()
        return table.casefold() in (own, own.partition(".")[0], own.rpartition(".")[2])


@dataclass(frozen=True)
class Scope:
    catalog: Catalog
    rows: VertexSet
    fields: Sequence[Field] = ()
    known: Mapping[Hashable, Attribute] = field(default_factory=dict)
    """Expressions that have their value already, such as group keys, by `meaning`."""
    grouped: bool = False
    """The rows are groups, so a field has no value unless it is `known`."""

    @classmethod
    def of(cls, catalog: Catalog, table: Table, name: str = "") -> Scope:
        return cls(catalog, table.rows, [Field(n, a, name) for n, a in table.columns.items()])

    def taken(self, positions: Positions) -> Scope:
        """The same names on the rows that `positions` picks."""

        def moved(attribute: Attribute) -> Attribute:
            is_constant = attribute.rows != self.rows
            return attribute if is_constant else take(attribute, positions)

        fields = [replace(f, attribute=moved(f.attribute)) for f in self.fields]
        known = {meaning: moved(attribute) for meaning, attribute in self.known.items()}
        return replace(self, rows=positions.rows, fields=fields, known=known)

    def where(self, mask: Attribute) -> Scope:
        return self.taken(select(mask))

    def knowing(self, nodes: Sequence[Node], attributes: Sequence[Attribute]) -> Scope:
        known = dict(zip(map(self.meaning, nodes), attributes, strict=True))
        return replace(self, known={**self.known, **known})

    def column(self, index: int) -> exp.Column:
        """A node that stands for exactly this field."""
        node = exp.Column(this=exp.Identifier(this=self.fields[index].name))
        node.meta["field"] = index
        return node

    def find(self, column: exp.Column) -> int | None:
        """The index of the field that the column names."""
        if "field" in column.meta:
            return int(column.meta["field"])
        table = qualifier(column)
        fields = {i: f for i, f in enumerate(self.fields) if not table or f.is_in(table)}
        names = spellings(column.name, {f.name for f in fields.values()})
        found = [i for i, f in fields.items() if f.name in names]
        found = [i for i in found if not fields[i].hidden] or found
        if len(found) > 1:
            choices = " or ".join(f"{fields[i].table}.{fields[i].name}".lstrip(".") for i in found)
            raise KiteboxesError(f"The column {column.name!r} is ambiguous. Write {choices}.")
        return found[0] if found else None

    def unknown(self, column: exp.Column) -> UnknownColumn:
        table = qualifier(column)
        fields = [f for f in self.fields if not table or f.is_in(table)]
        if table and not fields:
            error = no_such("table", table, dict.fromkeys(f.table for f in self.fields if f.table))
        else:
            error = no_such("column", column.name, dict.fromkeys(f.name for f in fields))
        return UnknownColumn(str(error))

    def meaning(self, node: object) -> Hashable:
        """Equal for expressions that differ only in spelling."""
        if isinstance(node, list):
            return tuple(map(self.meaning, node))
        if not isinstance(node, Node):
            return str(node)
        node = bare(node)
        if isinstance(node, exp.Query):
            return node.sql()
        if isinstance(node, exp.Column) and (index := self.find(node)) is not None:
            return index
        if isinstance(node, exp.Anonymous):
            return node.name.lower(), self.meaning(node.expressions)
        parts = [(name, self.meaning(part)) for name, part in sorted(node.args.items()) if part]
        return node.key, *parts


def qualifier(column: exp.Column) -> str:
    return ".".join(part.name for part in column.parts[:-1])
