"""The rows and names that an expression can see."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import polars as pl
from sqlglot import exp

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.metagraph import Attribute, Positions, Table, VertexSet
from kiteboxes.operations.selection import take_table
from kiteboxes.query.names import matching_names
from kiteboxes.query.planning.plans import Condition, table_of
from kiteboxes.query.planning.pushdown import filtered_by, restricted
from kiteboxes.query.sql.parsing import Node, UnknownName, without_brackets
from kiteboxes.query.values import Value

CASE = "\0case"
"""In a correlated subquery, the column that says which outer values a row belongs to."""


class Catalog(Protocol):
    """The tables that a query can name."""

    @property
    def outer(self) -> Sequence[Scope]:
        """The queries around this one."""

    def inside(self, outer: Scope) -> Catalog: ...
    def query(self, node: Node, cases: Scope | None = None) -> Table: ...
    def table(self, name: str) -> Table: ...
    def subquery(self, node: Node, outer: Scope) -> Value: ...


@dataclass(frozen=True)
class Field:
    name: str
    attribute: Attribute
    table: str = ""
    hidden: bool = False
    """It is left out of `*`, and any other field of its name takes precedence."""
    level: int = 0
    """How many queries further out it belongs."""

    @property
    def is_shown(self) -> bool:
        return not self.hidden and not self.level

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
    """Expressions that have their value already, such as group keys, by `canonical` form."""
    grouped: bool = False
    """The rows are groups, so a field has no value unless it is `known`."""

    @classmethod
    def of(cls, catalog: Catalog, table: Table, name: str = "") -> Scope:
        fields = [Field(n, a, name, level=int(n == CASE)) for n, a in table.columns.items()]
        return cls(catalog, table.rows, fields)

    @property
    def table(self) -> Table:
        """The attributes that vary with the rows, by their ids."""
        attributes = [*(f.attribute for f in self.fields), *self.known.values()]
        return table_of(self.rows, [a for a in attributes if a.rows == self.rows])

    def rearranged(self, change: Callable[[Table], Table]) -> Scope:
        """The same names on the rows that `change` makes of these. Constants stay as they are."""
        table = change(self.table)

        def moved(attribute: Attribute) -> Attribute:
            return table.columns.get(attribute.id, attribute)

        fields = [replace(f, attribute=moved(f.attribute)) for f in self.fields]
        known = {form: moved(attribute) for form, attribute in self.known.items()}
        return replace(self, rows=table.rows, fields=fields, known=known)

    def taken(self, positions: Positions) -> Scope:
        return self.rearranged(lambda table: take_table(table, positions))

    def where(self, mask: Attribute) -> Scope:
        return self.rearranged(lambda table: filtered_by(table, mask))

    def restricted(self, conditions: Sequence[Condition]) -> Scope:
        """Like `where`, but each condition is applied as early as it can be."""
        return self.rearranged(lambda table: restricted(table, conditions)) if conditions else self

    def with_known(self, nodes: Sequence[Node], attributes: Sequence[Attribute]) -> Scope:
        known = dict(zip(map(self.canonical, nodes), attributes, strict=True))
        return replace(self, known={**self.known, **known})

    def column(self, index: int) -> exp.Column:
        """A node that stands for exactly this field."""
        node = exp.Column(this=exp.Identifier(this=self.fields[index].name))
        node.meta["field"] = index
        return node

    def candidates(self, column: exp.Column) -> list[int]:
        """The fields that the column could name, in the innermost query that has any."""
        if "field" in column.meta:
            return [int(column.meta["field"])]
        table = qualifier(column)
        for level in sorted({f.level for f in self.fields}):
            own = {i: f for i, f in enumerate(self.fields) if f.level == level}
            fields = {i: f for i, f in own.items() if not table or f.is_in(table)}
            if names := matching_names(column.name, {f.name for f in fields.values()}):
                found = [i for i, f in fields.items() if f.name in names]
                return [i for i in found if not fields[i].hidden] or found
        return []

    def find(self, column: exp.Column) -> int | None:
        """The index of the field that the column names."""
        fields, found = self.fields, self.candidates(column)
        if len(found) > 1:
            choices = " or ".join(f"{fields[i].table}.{fields[i].name}".lstrip(".") for i in found)
            raise KiteboxesError(f"The column {column.name!r} is ambiguous. Write {choices}.")
        return found[0] if found else None

    def require(self, column: exp.Column) -> int:
        """Like `find`, but an unknown column is an error."""
        if (index := self.find(column)) is None:
            raise self.unknown(column)
        return index

    def struct_of(self, column: exp.Column) -> exp.Column | None:
        """For `p.x`, the struct `p`, if there is one."""
        if not column.table:
            return None
        struct = exp.column(*reversed(column.copy().parts[:-1]))  # type: ignore[call-overload]
        dtypes = [self.fields[i].attribute.dtype for i in self.candidates(struct)]
        return struct if pl.Struct in dtypes else None

    def unknown(self, column: exp.Column) -> UnknownName:
        table = qualifier(column)
        fields = [f for f in self.fields if (not table or f.is_in(table)) and f.name[:1] != "\0"]
        if table and not fields:
            error = no_such("table", table, dict.fromkeys(f.table for f in self.fields if f.table))
        else:
            error = no_such("column", column.name, dict.fromkeys(f.name for f in fields))
        return UnknownName(str(error), column)

    def canonical(self, node: object) -> Hashable:
        """A key that is equal for expressions that differ only in how they are written."""
        if isinstance(node, list):
            return tuple(map(self.canonical, node))
        if not isinstance(node, Node):
            return str(node)
        node = without_brackets(node)
        if isinstance(node, exp.Query):
            return node.sql()
        if isinstance(node, exp.Column) and (index := self.find(node)) is not None:
            return index
        if isinstance(node, exp.Anonymous):
            return node.name.lower(), self.canonical(node.expressions)
        parts = [(name, self.canonical(part)) for name, part in sorted(node.args.items()) if part]
        return node.key, *parts


def qualifier(column: exp.Column) -> str:
    return ".".join(part.name for part in column.parts[:-1])
