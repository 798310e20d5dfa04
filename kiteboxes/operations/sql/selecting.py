"""One SELECT, clause by clause, as operations on columns that are computed only if used."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.relational import Direction
from kiteboxes.metagraph import ONE, Table
from kiteboxes.operations.sql.grouping import aggregates_in, is_aggregate, summarize
from kiteboxes.operations.sql.names import distinct_names, spellings
from kiteboxes.operations.sql.parsing import Node, bare, is_call, require_only, written
from kiteboxes.operations.sql.relational import page
from kiteboxes.operations.sql.scope import Catalog, Scope, qualifier
from kiteboxes.operations.sql.sources import clause, exploded, source
from kiteboxes.operations.sql.translation import attribute, filtered, require_name, translate

PAGING = ("order", "limit", "offset")
_CLAUSES = ("expressions", "from_", "joins", "laterals", "where", "group", "having", "qualify")


@dataclass(frozen=True)
class Item:
    """A column of the result."""

    name: str
    node: Node


def plan_select(node: exp.Select, catalog: Catalog) -> Table:
    require_only(node, *_CLAUSES, *PAGING, "distinct", "with_", "windows", "hint")
    node = _with_windows_inline(node)
    scope = filtered(source(node, catalog), clause(node, "where"))
    items = [item for selected in node.expressions for item in _items(selected, scope)]
    if not items:
        raise KiteboxesError("The query selects no columns.")
    selected = [item.node for item in items]
    keys = _group_keys(node, items, scope)
    grouped_by = [key.name for key in keys if isinstance(key, exp.Column)]
    aliases = [item for item in items if not spellings(item.name, grouped_by)]
    having, qualify = (
        [_with_aliases(condition, aliases, scope) for condition in clause(node, name)]
        for name in ("having", "qualify")
    )
    order = _order_keys(node, items, scope)
    calls = aggregates_in([*selected, *having, *qualify, *order])
    if calls or node.args.get("group"):
        scope = _grouped(scope, keys, calls)
    scope = filtered(scope, having)
    for call in (n for n in selected if is_call(n, "explode")):
        scope, element = exploded(scope, call)
        scope = scope.knowing([call], [element])
    if qualify:  # Windows see the rows that QUALIFY drops.
        windows = [w for n in [*selected, *order] for w in n.find_all(exp.Window)]
        scope = filtered(scope.knowing(windows, [attribute(w, scope) for w in windows]), qualify)
    if distinct := node.args.get("distinct"):
        require_only(distinct)
        scope = _grouped(scope, selected, [])
    return _result(node, scope, items, order)


def paged(node: Node, table: Table, catalog: Catalog) -> Table:
    """Applies the ORDER BY and LIMIT that follow a UNION or a bracket."""
    scope = Scope.of(catalog, table)
    items = _items(exp.Star(), scope)
    return _result(node, scope, items, _order_keys(node, items, scope))


def _result(node: Node, scope: Scope, items: Sequence[Item], order: Sequence[Node]) -> Table:
    names = distinct_names(item.name for item in items)
    columns = {name: attribute(item.node, scope) for name, item in zip(names, items, strict=True)}
    table = Table(scope.rows, columns)
    keys = [
        (attribute(key, scope), Direction(bool(o.args.get("desc")), not o.args.get("nulls_first")))
        for key, o in zip(order, _listed(node, "order"), strict=True)
    ]
    limit, offset = (_row_count(node.args.get(name), scope) for name in ("limit", "offset"))
    return page(table, keys, limit, offset or 0)


def _listed(node: Node, name: str) -> list[Node]:
    return node.args[name].expressions if node.args.get(name) else []


def _row_count(node: Node | None, scope: Scope) -> int | None:
    if node is None:
        return None
    require_only(node, "expression")
    count = translate(node.expression, Scope(scope.catalog, ONE)).constant
    if type(count) is not int or count < 0:
        raise KiteboxesError(f"{node.key.upper()} takes a whole number, at least 0, not {count!r}.")
    return count


def _items(node: Node, scope: Scope) -> list[Item]:
    if isinstance(node, exp.Alias):
        return [Item(node.alias, bare(node.this))]
    star = node.this if isinstance(node, exp.Column) else node
    if not isinstance(star, exp.Star):
        require_name(node, scope)
        return [Item(_default_name(bare(node), scope), bare(node))]
    require_only(star, "except_")
    table = qualifier(node) if isinstance(node, exp.Column) else ""
    shown = [i for i, f in enumerate(scope.fields) if (f.is_in(table) if table else not f.hidden)]
    if isinstance(node, exp.Column) and not shown:
        raise scope.unknown(node)
    for column in star.args.get("except_") or []:
        if (index := scope.find(column)) not in shown:
            raise scope.unknown(column)
        shown = [i for i in shown if i != index]
    return [Item(scope.fields[i].name, scope.column(i)) for i in shown]


def _default_name(node: Node, scope: Scope) -> str:
    inner = node.this if isinstance(node, exp.Cast) else node
    if isinstance(inner, exp.Column):
        index = scope.find(inner)
        return inner.name if index is None else scope.fields[index].name
    return "col" if is_call(node, "explode") else written(node)


def _with_aliases(node: Node, items: Sequence[Item], scope: Scope, first: bool = True) -> Node:
    """Puts in the result columns that it names. With `first`, they hide the input's columns."""
    named = {item.name: item.node for item in reversed(items)}

    def replaced(part: Node) -> Node:
        if isinstance(part, exp.Query) or (first and is_aggregate(part)):
            return part.copy()  # A new node is not searched further.
        if isinstance(part, exp.Column) and not part.table:
            found = spellings(part.name, named)
            if found and (first or scope.find(part) is None):
                return exp.Paren(this=named[found[0]].copy())
        return part

    return bare(node.transform(replaced))


def _key(node: Node, items: Sequence[Item], scope: Scope, aliases_first: bool) -> Node:
    if node.is_int and isinstance(node, exp.Literal):
        if not 1 <= int(node.name) <= len(items):
            raise KiteboxesError(f"There is no column {node.name}: the query selects {len(items)}.")
        return items[int(node.name) - 1].node
    if not spellings(node.name, [item.name for item in items]):
        require_name(node, scope)
    return _with_aliases(node, items, scope, aliases_first)


def _order_keys(node: Node, items: Sequence[Item], scope: Scope) -> list[Node]:
    return [_key(key.this, items, scope, aliases_first=True) for key in _listed(node, "order")]


def _group_keys(node: Node, items: Sequence[Item], scope: Scope) -> list[Node]:
    if group := node.args.get("group"):
        require_only(group, "expressions", "all")
        if group.args.get("all"):
            return [item.node for item in items if not aggregates_in([item.node])]
    return [_key(key, items, scope, aliases_first=False) for key in _listed(node, "group")]


def _grouped(scope: Scope, keys: Sequence[Node], calls: Sequence[Node]) -> Scope:
    calls = list({scope.meaning(call): call for call in calls}.values())
    within = functools.partial(translate, scope=scope)
    distinct, values = summarize(scope.rows, [attribute(k, scope) for k in keys], calls, within)
    groups = replace(scope, rows=[*distinct, *values][0].rows, known={}, grouped=True)
    return groups.knowing([*keys, *calls], [*distinct, *values])


def _with_windows_inline(node: exp.Select) -> exp.Select:
    """Writes the windows of a WINDOW clause out where they are used."""
    named: Mapping[str, Node] = {w.name.casefold(): w for w in node.args.get("windows") or []}
    if not named:
        return node
    node = node.copy()
    for window in list(node.find_all(exp.Window)):
        if definition := named.get(window.alias.casefold()):
            window.set("alias", None)
            for part, value in definition.copy().args.items():
                if value and not window.args.get(part):
                    window.set(part, value)
    return node
