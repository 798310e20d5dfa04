"""Aggregate calls, over groups and over windows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import polars as pl
from sqlglot import exp

from kiteboxes.kernels import sql_functions
from kiteboxes.metagraph import Attribute, Table, VertexSet
from kiteboxes.operations.expressions import derive, row_numbers
from kiteboxes.operations.sql.aggregates import AGGREGATES, COUNT_DISTINCT, INTEGER_SUM, Aggregate
from kiteboxes.operations.sql.functions import convert
from kiteboxes.operations.sql.parsing import Node, is_call, require_only, unsupported
from kiteboxes.operations.sql.relational import Reduction, group_by
from kiteboxes.operations.sql.values import Value, as_condition, combine, explaining, unified
from kiteboxes.operations.whole import gathered

Translate = Callable[[Node], Value]

RANKING = {"rank": "", "dense_rank": "", "percent_rank": "", "cume_dist": ""}
"""Window functions for which rows that tie are alike, with their signatures."""
COUNTING = {"row_number": "", "ntile": "c", "lag": "a|ca", "lead": "a|ca", "nth_value": "ac"}
_POLARS_NAMES = {"mean": "avg", "first": "first_value", "last": "last_value"}
_RUNNING = ("count", "sum", "avg", "min", "max", "first_value", "last_value")


@dataclass(frozen=True)
class _Call:
    name: str
    arguments: Sequence[Node]
    distinct: bool = False
    condition: Node | None = None
    ignore_nulls: bool = False


def _call(node: Node) -> _Call | None:
    if isinstance(node, exp.Filter) and (call := _call(node.this)):
        return replace(call, condition=node.expression.this)
    if isinstance(node, exp.IgnoreNulls) and (call := _call(node.this)):
        return replace(call, ignore_nulls=True)
    if not is_call(node, *AGGREGATES, *RANKING, *COUNTING):
        return None
    name = node.name.lower()
    match node.expressions:
        case [exp.Star()] if name == "count":
            return _Call(name, [])
        case [exp.Distinct() as distinct]:
            return _Call(name, distinct.expressions, distinct=True)
        case [exp.IgnoreNulls() as argument]:
            return _Call(name, [argument.this], ignore_nulls=True)
    return _Call(name, node.expressions)


def is_aggregate(node: Node) -> bool:
    call = _call(node)
    windowed = isinstance(node.parent, exp.Window) and node.arg_key == "this"
    return call is not None and call.name in AGGREGATES and not windowed


def is_count(node: Node) -> bool:
    call = _call(node)
    return call is not None and "count" in call.name


def aggregates_in(nodes: Iterable[Node]) -> list[Node]:
    """The aggregate calls that belong to these expressions' own query."""
    found = []
    for node in nodes:
        if is_aggregate(node):
            found.append(node)
        elif call := _call(node):
            found += aggregates_in(call.arguments)
        elif not isinstance(node, exp.Query):
            found += aggregates_in(node.iter_expressions())
    return found


def _arguments(call: _Call, translate: Translate) -> list[Value]:
    """Rows that FILTER leaves out become nulls, which aggregates skip."""
    arguments = [translate(argument) for argument in call.arguments]
    if call.condition:
        first, *rest = arguments or [Value.literal(True)]
        condition = as_condition(translate(call.condition))
        kept = combine(lambda c, x: pl.when(c).then(x), [condition, first])
        if call.name in ("min_by", "max_by"):
            raise unsupported(call.condition.parent or call.condition)
        arguments = [kept, *rest]
    if (call.ignore_nulls or call.condition) and AGGREGATES.get(call.name) in (
        AGGREGATES["first"],
        AGGREGATES["last"],
    ):
        arguments = [arguments[0], Value.literal(True)]
    return arguments


def _reduction(
    call: _Call, name: str, rows: VertexSet, translate: Translate
) -> tuple[Reduction, dict[str, Attribute]]:
    aggregate, arguments = AGGREGATES[call.name], _arguments(call, translate)
    if call.name == "sum" and arguments and arguments[0].dtype == pl.Int64:
        aggregate = INTEGER_SUM
    if call.distinct and call.name == "count":
        aggregate = COUNT_DISTINCT
        arguments = [combine(_complete, arguments)] if len(arguments) > 1 else arguments
    elif call.distinct:
        whole = aggregate.whole
        aggregate = Aggregate(
            aggregate.signature, lambda x, *rest: whole(x.unique(maintain_order=True), *rest)
        )
    converted = [
        Value.of(a.on(rows)) if isinstance(a, Value) else a
        for a in convert(aggregate.signature, arguments)
    ]
    inputs = {n: a for v in converted if isinstance(v, Value) for n, a in v.inputs.items()}
    reduction = aggregate.reduction(
        name, [a.expr if isinstance(a, Value) else a for a in converted]
    )
    Value(reduction.whole, inputs).checked()
    return reduction, inputs


def _complete(*columns: pl.Expr) -> pl.Expr:
    together = pl.struct(column.alias(str(i)) for i, column in enumerate(columns))
    return pl.when(*(column.is_not_null() for column in columns)).then(together)


def summarize(
    rows: VertexSet, keys: Sequence[Attribute], calls: Sequence[Node], translate: Translate
) -> tuple[list[Attribute], list[Attribute]]:
    """The distinct keys, and for each the value of each aggregate call."""
    reductions, inputs = [], dict[str, Attribute]()
    for i, node in enumerate(calls):
        call = _call(node)
        assert call
        with explaining(node):
            reduction, read = _reduction(call, f"partial {i}", rows, translate)
        reductions.append(reduction)
        inputs |= read
    return group_by(keys, Table(rows, inputs), reductions)


def window(node: exp.Window, rows: VertexSet, translate: Translate) -> Attribute:
    require_only(node, "this", "partition_by", "order", "spec", "over")
    call = _call(node.this)
    if not call:
        raise unsupported(node)
    keys = [translate(key).on(rows) for key in node.args.get("partition_by") or []]
    if call.name not in AGGREGATES or node.args.get("order") or node.args.get("spec"):
        return _ordered_window(node, call, keys, rows, translate)
    if not keys:
        return summarize(rows, [], [node.this], translate)[1][0]
    reduction, inputs = _reduction(call, "", rows, translate)
    by = {key.id: key for key in keys}
    return derive(reduction.whole.over(list(by)), rows, **(inputs | by))


def _ordered_window(
    node: exp.Window, call: _Call, keys: Sequence[Attribute], rows: VertexSet, translate: Translate
) -> Attribute:
    """Polars' own SQL runs it, on columns that are computed and named here."""
    columns = {"position": row_numbers(rows)}

    def column(attribute: Attribute) -> str:
        columns[name := f"c{len(columns)}"] = attribute
        return name

    name, spec = _POLARS_NAMES.get(call.name, call.name), node.args.get("spec")
    if name not in (*RANKING, *COUNTING, *_RUNNING) or call.distinct or call.ignore_nulls:
        raise unsupported(node)
    if call.condition and name.endswith("_value"):
        raise unsupported(node)
    values = _arguments(call, translate)
    if name in ("lag", "lead") and len(values) == 3:
        values[0], values[2] = unified([values[0], values[2]])
    signature = AGGREGATES[name].signature if name in AGGREGATES else (RANKING | COUNTING)[name]
    arguments = [
        column(a.on(rows)) if isinstance(a, Value) else str(int(a))
        for a in convert(signature, values)
    ]
    order = [
        f"{column(translate(key.this).on(rows))} {'desc' if key.args.get('desc') else 'asc'} "
        f"nulls {'first' if key.args.get('nulls_first') else 'last'}"
        for key in (node.args["order"].expressions if node.args.get("order") else [])
    ]
    kind = spec.text("kind").lower() if spec else ""
    if kind == "rows" or (not kind and name in (*COUNTING, "first_value")):
        order.append("position")
    if spec and any(not isinstance(n, exp.WindowSpec | exp.Literal) for n in spec.walk()):
        raise unsupported(spec)
    clauses = [
        f"partition by {', '.join(map(column, keys))}" if keys else "",
        f"order by {', '.join(order)}" if order else "",
        spec.sql() if spec else "",
    ]
    listed = ", ".join(arguments) or "*" * (name == "count")
    sql, table = f"{name}({listed}) over ({' '.join(clauses)})", Table(rows, columns)
    dtype = sql_functions.window(sql, table.schema.to_frame()).dtype
    return gathered(sql_functions.window, sql, table).attribute("value", rows, dtype)
