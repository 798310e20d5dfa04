"""Planning ORDER BY and GROUP BY, so that the rows of a join before them need not be held."""

import functools
from collections.abc import Mapping

from kiteboxes.kernels.columns.aggregation import Grouping
from kiteboxes.kernels.columns.evaluation import Formula
from kiteboxes.kernels.columns.join import JoinPlan, Side
from kiteboxes.kernels.columns.sorting import Direction
from kiteboxes.metagraph import Attribute, Table, VertexSet
from kiteboxes.operations.aggregation import Measure, StreamedJoin, group_by, summary_with
from kiteboxes.operations.grouping import Order, sort_table
from kiteboxes.operations.joining import JoinInputs, first_joined_rows
from kiteboxes.operations.rows import slice_rows
from kiteboxes.operations.selection import take_table
from kiteboxes.query.planning.join_keys import join_inputs
from kiteboxes.query.planning.plans import Joined, Union, moved_table, plan_of, stage

ALL_ROWS = 2**62
MOST_ROWS_PICKED = 1_000_000
"""Up to this LIMIT, the first rows of a join are picked as they are made."""


def page(table: Table, order: Order, limit: int | None, offset: int) -> Table:
    """The rows that ORDER BY, LIMIT and OFFSET leave."""
    last = None if limit is None else min(offset + limit, ALL_ROWS)
    if order or last is not None:
        keys = {f"\0order {i}": key for i, (key, _) in enumerate(order)}
        directions = {name: direction for name, (_, direction) in zip(keys, order, strict=True)}
        rows, plan = table.with_columns(keys), functools.partial(_sorted, directions, last)
        rows = stage(plan, rows, rows.columns) if last is None else plan(rows)
        table = rows.select(table.columns)
    if offset or (limit is not None and not order):
        return take_table(
            table, slice_rows(table.rows, offset, ALL_ROWS if limit is None else limit)
        )
    return table


def _sorted(order: Mapping[str, Direction], limit: int | None, table: Table) -> Table:
    if limit is not None and limit <= MOST_ROWS_PICKED:
        table = _first_of_join(table, order, limit)
    keys = [(table[name], direction) for name, direction in order.items()]
    return sort_table(table, keys, limit) if keys else table


def _first_of_join(table: Table, order: Mapping[str, Direction], limit: int) -> Table:
    """If the rows are joined, only those that the limit leaves. The others are never held."""
    plan, columns = plan_of(table.rows), list(table.columns.values())
    if not isinstance(plan, Joined) or not plan.result.explains(columns):
        return table
    inputs, keys = join_inputs(plan.join, plan.result, [table[name] for name in order])
    positions = first_joined_rows(inputs, list(zip(keys, order.values(), strict=True)), limit)
    return moved_table(table, positions[0].rows, plan.result.onto(positions, columns))


def summary(rows: VertexSet, keys: Mapping[str, Attribute], /, **measures: Measure) -> Table:
    """Like `aggregation.summary`. Joined rows are reduced batch by batch as they are made."""
    return summary_with(_staged, rows, keys, measures)


def _staged(table: Table, grouping: Grouping) -> Table:
    """A later condition on the keys can plan the grouping again, on fewer rows."""

    def plan(source: Table) -> Table:
        return group_by(source, grouping, _joins_behind(source) if grouping.can_merge else [])

    return stage(plan, table, grouping.keys) if grouping.keys else plan(table)


def _joins_behind(table: Table) -> list[StreamedJoin]:
    """The joins whose rows, laid end to end, are those of the table."""
    columns = list(table.columns.values())
    match plan_of(table.rows):
        case Joined(join, result) if result.explains(columns):
            inputs, formulas = join_inputs(join, result, columns)
            return [(inputs, dict(zip(table.columns, formulas, strict=True)))]
        case Union() as union if moved := union.in_branches(columns):
            tables = [
                moved_table(table, b.rows, m) for b, m in zip(union.branches, moved, strict=True)
            ]
            return [join for own in tables for join in _joins_behind(own) or [_joined_alone(own)]]
    return []


def _joined_alone(table: Table) -> StreamedJoin:
    formulas = {name: Formula([name]) for name in table.columns}
    return JoinInputs(JoinPlan([Side()]), [table]), formulas
