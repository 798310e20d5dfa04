"""Finding the aggregate calls in a query, and planning them over groups."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl
from sqlglot import exp

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.aggregate_functions import count_distinct, of_distinct
from kiteboxes.kernels.sql.totals import Operand
from kiteboxes.metagraph import Attribute, VertexSet
from kiteboxes.operations.aggregation import Measure
from kiteboxes.operations.shuffle import key_table
from kiteboxes.query.casts import as_condition
from kiteboxes.query.functions.aggregating import AGGREGATES, SYNONYMS, compares_values
from kiteboxes.query.planning.relational import summary
from kiteboxes.query.spelled_keys import unambiguous
from kiteboxes.query.sql.parsing import Node, explaining, is_call
from kiteboxes.query.values import Value, combine

Translate = Callable[[Node], Value]

RANKING = ("rank", "dense_rank", "percent_rank", "cume_dist")
"""Window functions for which rows that tie are alike."""
COUNTING = ("row_number", "ntile", "lag", "lead", "nth_value")


@dataclass(frozen=True)
class Call:
    """A call of an aggregate or of a window function, with the clauses around it."""

    name: str
    arguments: Sequence[Node]
    distinct: bool = False
    condition: Node | None = None
    ignore_nulls: bool = False


def call_in(node: Node) -> Call | None:
    if isinstance(node, exp.Filter) and (call := call_in(node.this)):
        return replace(call, condition=node.expression.this)
    if isinstance(node, exp.IgnoreNulls) and (call := call_in(node.this)):
        return replace(call, ignore_nulls=True)
    if not is_call(node, *AGGREGATES, *RANKING, *COUNTING):
        return None
    name = SYNONYMS.get(node.name.lower(), node.name.lower())
    match node.expressions:
        case [exp.Star()] if name == "count":
            return Call(name, [])
        case [exp.Distinct() as distinct]:
            return Call(name, distinct.expressions, distinct=True)
        case [exp.IgnoreNulls() as argument]:
            return Call(name, [argument.this], ignore_nulls=True)
    return Call(name, node.expressions)


def is_aggregate(node: Node) -> bool:
    call = call_in(node)
    windowed = isinstance(node.parent, exp.Window) and node.arg_key == "this"
    return call is not None and call.name in AGGREGATES and not windowed


def aggregates_in(nodes: Iterable[Node]) -> list[Node]:
    """The aggregate calls that belong to these expressions' own query."""
    found = []
    for node in nodes:
        if is_aggregate(node):
            found.append(node)
        elif call := call_in(node):
            found += aggregates_in(call.arguments)
        elif not isinstance(node, exp.Query):
            found += aggregates_in(node.iter_expressions())
    return found


def arguments_of(call: Call, translate: Translate) -> list[Value]:
    """Rows that FILTER leaves out become nulls, which aggregates skip."""
    if not call.condition:
        return list(map(translate, call.arguments))
    nodes = list(call.arguments) or [exp.true()]
    place = -1 if call.name in ("min_by", "max_by") else 0
    translate(nodes[place])  # Within IF, a misspelled name in double quotes would pass as text.
    nodes[place] = exp.If(this=call.condition.copy(), true=nodes[place].copy())
    return list(map(translate, nodes))


def measure_of(call: Call, rows: VertexSet, translate: Translate) -> Measure:
    aggregate = AGGREGATES[call.name]
    arguments: list[Any]
    if call.name in ("first", "last"):  # They do not skip nulls, so they get the FILTER itself.
        value, *skips = aggregate.parameters.convert(list(map(translate, call.arguments)))
        wanted = [as_condition(translate(call.condition))] if call.condition else []
        arguments = [value, call.ignore_nulls or any(skips), *wanted]
    else:
        arguments = aggregate.parameters.convert(arguments_of(call, translate))
    if compares_values(call.name, call.distinct):
        arguments = [_as_key(a, rows) if isinstance(a, Value) else a for a in arguments]
    counts_distinct = call.distinct and call.name == "count"
    if counts_distinct and len(arguments) > 1:
        arguments = [combine(_complete, arguments)]
    inputs = dict[str, Attribute]()

    def operand(value: Value) -> Operand:
        attribute = replace(value, loose=False).on(rows)
        inputs[attribute.id] = attribute
        return Operand(pl.col(attribute.id), value.dtype, value.loose)

    operands: list[Any] = [operand(a) if isinstance(a, Value) else a for a in arguments]
    if counts_distinct:
        plan = count_distinct(*operands)
    elif call.distinct and any(isinstance(other, Operand) for other in operands[1:]):
        raise KiteboxesError("DISTINCT is for aggregates of one column.")
    elif call.distinct:
        plan = of_distinct(aggregate.plan, *operands)
    else:
        plan = aggregate.plan(*operands)
    Value(plan.whole, inputs).checked()
    return Measure(plan, inputs)


def _as_key(value: Value, rows: VertexSet) -> Value:
    return Value.of(unambiguous([value.on(rows)])[0])


def _complete(*columns: pl.Expr) -> pl.Expr:
    together = pl.struct(column.alias(str(i)) for i, column in enumerate(columns))
    return pl.when(*(column.is_not_null() for column in columns)).then(together)


def summarize(
    rows: VertexSet, keys: Sequence[Attribute], calls: Sequence[Node], translate: Translate
) -> tuple[list[Attribute], list[Attribute]]:
    """The distinct keys, and for each the value of each aggregate call."""
    measures = {}
    for i, node in enumerate(calls):
        call = call_in(node)
        assert call
        with explaining(node):
            measures[f"value {i}"] = measure_of(call, rows, translate)
    named = key_table(rows, keys).columns
    columns = list(summary(rows, named, **measures).columns.values())
    return columns[: len(keys)], columns[len(keys) :]
