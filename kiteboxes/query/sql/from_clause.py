"""The FROM clause: tables, subqueries, VALUES, joins and LATERAL VIEW."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from sqlglot import exp

from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import ONE, Attribute, Table
from kiteboxes.names import distinct_names
from kiteboxes.operations.rows import explode, literal_table
from kiteboxes.operations.selection import take_table
from kiteboxes.query.casts import as_array
from kiteboxes.query.coercion import unified
from kiteboxes.query.functions.declaring import Parameters
from kiteboxes.query.planning.plans import stage
from kiteboxes.query.sql.joins import crossed, join
from kiteboxes.query.sql.parsing import (
    Node,
    conjuncts,
    explaining,
    is_call,
    require_only,
    unsupported,
)
from kiteboxes.query.sql.scope import Catalog, Field, Scope
from kiteboxes.query.sql.translation import translate

_ARRAY, _ELEMENT = "\0array", "\0element"


def clause(node: Node, name: str) -> list[Node]:
    """The conditions of WHERE, HAVING or QUALIFY."""
    found = node.args.get(name)
    return conjuncts(found and found.this)


def source(node: exp.Select, catalog: Catalog, cases: Scope | None) -> Scope:
    """The rows that a SELECT reads, before WHERE. In a correlated subquery, once for each case."""
    start, joins = node.args.get("from_"), node.args.get("joins") or []
    scope = _relation(start.this, catalog) if start else Scope(catalog, ONE)
    # Right rows without a match belong to every case, so the cases are joined after them.
    first = max((i + 1 for i, j in enumerate(joins) if j.side in ("RIGHT", "FULL")), default=0)
    scope = _joined(scope, joins[:first])
    scope = _joined(crossed(cases, scope) if cases else scope, joins[first:])
    for lateral in node.args.get("laterals") or []:
        require_only(lateral, "this", "view", "alias")
        if not is_call(lateral.this, "explode"):
            raise unsupported(lateral)
        scope, element = exploded(scope, lateral.this)
        name = next(iter(lateral.alias_column_names), "col")
        scope = replace(scope, fields=[*scope.fields, Field(name, element, lateral.alias)])
    return scope


def _joined(scope: Scope, joins: Sequence[exp.Join]) -> Scope:
    for node in joins:
        scope = join(scope, _relation(node.this, scope.catalog), node)
    return scope


def exploded(scope: Scope, call: Node) -> tuple[Scope, Attribute]:
    """A row for each element of the call's array, and that element."""
    with explaining(call):
        [array] = Parameters([as_array]).convert([translate(a, scope) for a in call.expressions])

    def plan(table: Table) -> Table:
        origin, element = explode(table[_ARRAY])
        return take_table(table, origin).with_columns({_ELEMENT: element})

    table = scope.table.with_columns({_ARRAY: array.on(scope.rows)})
    result = stage(plan, table, table.columns)
    return scope.rearranged(lambda _: result), result[_ELEMENT]


def renamed(table: Table, node: Node) -> Table:
    """With the column names that an alias such as `t(a, b)` gives."""
    names = node.alias_column_names
    if names and len(names) != len(table.columns):
        raise KiteboxesError(
            f"{node.alias} has {len(table.columns)} columns, and {len(names)} names are given."
        )
    names = distinct_names(names or table.columns)
    return Table(table.rows, dict(zip(names, table.columns.values(), strict=True)))


def _relation(node: Node, catalog: Catalog) -> Scope:
    """A table, or a join in brackets."""
    require_only(node, "this", "db", "catalog", "alias", "expressions", "joins")
    return _joined(_table(node, catalog), node.args.get("joins") or [])


def _table(node: Node, catalog: Catalog) -> Scope:
    if isinstance(node, exp.Subquery) and not node.alias and _is_join(node.this):
        return _relation(node.this, catalog)
    name = ""
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier | exp.Dot):
        name = ".".join(part.name for part in node.parts)
        table = catalog.table(name)
    elif isinstance(node, exp.Subquery):
        table = catalog.query(node.this)
    elif isinstance(node, exp.Values):
        table = values_table(node, catalog)
    elif isinstance(node, exp.Table):
        raise KiteboxesError("A query reads only the box's inputs. For a file, use an import box.")
    else:
        raise unsupported(node)
    return Scope.of(catalog, renamed(table, node), node.alias or name)


def _is_join(node: Node) -> bool:
    return isinstance(node, exp.Table | exp.Subquery) and bool(node.args.get("joins"))


def values_table(node: exp.Values, catalog: Catalog) -> Table:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    if len(set(map(len, rows))) != 1:
        raise KiteboxesError("The rows of VALUES must be equally long.")
    columns = {}
    for i, cells in enumerate(zip(*rows, strict=True)):
        values = unified([translate(cell, Scope(catalog, ONE)) for cell in cells])
        columns[f"col{i + 1}"] = pl.Series(
            [v.constant for v in values], dtype=values[0].stored().dtype
        )
    return literal_table(pl.DataFrame(columns))
