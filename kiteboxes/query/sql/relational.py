"""The operations behind ORDER BY and GROUP BY. Their row order never varies."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from kiteboxes.kernels.columns.formulas import Formula
from kiteboxes.kernels.columns.join import JoinPlan, Side
from kiteboxes.kernels.columns.join_results import Partials
from kiteboxes.kernels.columns.parts import ROW
from kiteboxes.kernels.sql import relational
from kiteboxes.kernels.sql.relational import Direction
from kiteboxes.metagraph import (
    ONE,
    Attribute,
    Operation,
    Positions,
    Table,
    operation,
)
from kiteboxes.operations.joining import JoinInputs, first_joined_rows, partial_aggregates
from kiteboxes.operations.rows import slice_rows
from kiteboxes.operations.selection import take, take_table
from kiteboxes.operations.shuffle import key_table, to_key_ranges, typed_frames
from kiteboxes.operations.tasks import Part, Results, Tasks
from kiteboxes.query.planning.join_keys import join_inputs
from kiteboxes.query.planning.plans import Joined, Union, moved_table, plan_of, stage

ALL_ROWS = 2**62
MOST_ROWS_PICKED = 1_000_000
"""Up to this LIMIT, the first rows of a join are picked as they are made."""
Order = Sequence[tuple[Attribute, Direction]]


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
    if not order:
        return table
    positions, keys = _sort([(table[name], direction) for name, direction in order.items()], limit)
    ready = {table[name]: key for name, key in zip(order, keys, strict=True)}
    columns = {n: ready.get(c) or take(c, positions) for n, c in table.columns.items()}
    return Table(positions.rows, columns)


def _first_of_join(table: Table, order: Mapping[str, Direction], limit: int) -> Table:
    """If the rows are joined, only those that the limit leaves. The others are never held."""
    plan, columns = plan_of(table.rows), list(table.columns.values())
    if not isinstance(plan, Joined) or not plan.result.explains(columns):
        return table
    inputs, keys = join_inputs(plan.join, plan.result, [table[name] for name in order])
    positions = first_joined_rows(inputs, list(zip(keys, order.values(), strict=True)), limit)
    return moved_table(table, positions[0].rows, plan.result.onto(positions, columns))


def order_by(order: Order, limit: int | None) -> Positions:
    """The first `limit` rows by the keys. Ties keep their order."""
    return _sort(order, limit)[0]


@operation()
def _sort(op: Operation, keys: Order, limit: int | None) -> tuple[Positions, list[Attribute]]:
    """The positions and the sorted keys. With a limit, a partition sends only its first rows."""
    table = key_table(keys[0][0].rows, [key for key, _ in keys])
    order = {name: direction for name, (_, direction) in zip(table.columns, keys, strict=True)}
    positions = op.positions("order", op.vertex_set(), table.rows)
    sorted_keys = {name: op.like(name, positions.rows, key) for name, key in table.columns.items()}

    @op.lowers
    def _(tasks: Tasks) -> Results:
        frames = typed_frames(tasks, table, ROW)
        if len(frames) == 1:
            ranges = [frames]
        elif limit is not None and limit <= tasks.layout(table.rows).step:
            ranges = [[tasks.add(relational.sort_rows, [f], order, limit) for f in frames]]
        else:
            flagged = [tasks.add(relational.with_null_flags, frame, order) for frame in frames]
            descending = [flag for d in order.values() for flag in (False, d.descending)]
            ranges = to_key_ranges(tasks, flagged, [*descending, False])
        parts = [tasks.add(relational.sort_rows, pieces, order, limit) for pieces in ranges]
        result = Table(positions.rows, {ROW: positions, **sorted_keys})
        return tasks.unpack(parts if limit is None else _head(tasks, parts, limit), result)

    return positions, list(sorted_keys.values())


def _head(tasks: Tasks, parts: list[Part], limit: int) -> list[Part]:
    if len(parts) == 1:
        return parts
    kept = []
    sizes = tasks.fetch([tasks.add(len, part) for part in parts], hold=parts)
    for part, size in zip(parts, sizes, strict=True):
        kept.append(tasks.item(part, slice(max(limit, 0))))
        limit -= size
    return kept


@dataclass(frozen=True)
class Reduction:
    whole: pl.Expr
    """Aggregates all the rows of a group, in order."""
    partial: Mapping[str, pl.Expr] | None = None
    """Aggregates the group's rows in one partition, where that is enough for `merge`."""
    merge: pl.Expr | None = None
    combine: Mapping[str, pl.Expr] | None = None
    """Makes one row like those of `partial` from several, so that a join can go batch by batch."""
    weighted: Mapping[str, pl.Expr] | None = None
    """Like `partial`, for rows that each stand for COPIES equal rows."""
    ordered: bool = True
    """Whether the order of the rows can change the result."""


def group_by(
    keys: Sequence[Attribute], inputs: Table, reductions: Sequence[Reduction]
) -> tuple[list[Attribute], list[Attribute]]:
    """The distinct keys in ascending order, nulls last, and the reductions for each.

    Without keys, all rows are one group and the results are scalars.
    """
    table = key_table(inputs.rows, keys)
    names, table = list(table.columns), table.with_columns(inputs.columns)

    def plan(source: Table) -> Table:
        streamed = bool(plan_of(source.rows)) and all(r.partial and r.combine for r in reductions)
        own = [source[name] for name in names]
        return _group_by(own, source.select(inputs.columns), reductions, streamed)

    columns = list((stage(plan, table, names) if keys else plan(table)).columns.values())
    return columns[: len(keys)], columns[len(keys) :]


@operation()
def _group_by(
    op: Operation,
    keys: Sequence[Attribute],
    inputs: Table,
    reductions: Sequence[Reduction],
    streamed: bool,
) -> Table:
    """If `streamed`, joined rows are reduced batch by batch as they are made."""
    table = key_table(inputs.rows, keys)
    names, table = list(table.columns), table.with_columns(inputs.columns)
    whole = {f"value {i}": reduction.whole for i, reduction in enumerate(reductions)}
    merge = {name: r.merge for name, r in zip(whole, reductions, strict=True)}
    mergeable = all(reduction.partial for reduction in reductions)
    if not keys and not mergeable:
        op.placement = "one worker"
    schema = relational.reduce_groups([table.schema.to_frame()], names, whole, True).schema
    rows = op.vertex_set() if keys else ONE
    result = Table(rows, {name: op.attribute(name, rows, dtype) for name, dtype in schema.items()})
    partials, ordered = _partials(names, reductions), any(r.ordered for r in reductions)
    if joins := _joins_behind(table) if streamed else []:
        op.inputs = Operation("joins", joins).inputs

    @op.lowers
    def _(tasks: Tasks) -> Results:
        frames = [f for join in joins for f in partial_aggregates(tasks, *join, partials, ordered)]
        in_steps = bool(joins) or (mergeable and tasks.layout(table.rows).partitions > 1)
        frames = frames or typed_frames(tasks, table)
        if in_steps and not joins:
            reduce = relational.reduce_groups
            frames = [tasks.add(reduce, [f], names, partials.plain, False) for f in frames]
        if not keys and not in_steps and (not mergeable or _collects_values(table, reductions)):
            return tasks.unpack([tasks.add(relational.reduce_values, frames, whole)], result)
        ranges = to_key_ranges(tasks, frames, [False] * len(keys)) if keys else [frames]
        final = merge if in_steps else whole
        groups = [tasks.add(relational.reduce_groups, r, names, final, True) for r in ranges]
        return tasks.unpack(groups, result)

    return result


def _collects_values(table: Table, reductions: Sequence[Reduction]) -> bool:
    """As `count(distinct x)` does: repeats do not matter to it, and its partial is a list."""
    parts = _partials([], [reduction for reduction in reductions if reduction.weighted]).plain
    dtypes = table.schema.to_frame().lazy().select(**parts).collect_schema().dtypes()
    return any(dtype == pl.List for dtype in dtypes)


def _partials(keys: Sequence[str], reductions: Sequence[Reduction]) -> Partials:
    def together(parts: Iterable[Mapping[str, pl.Expr] | None]) -> dict[str, pl.Expr]:
        return {name: value for part in parts for name, value in (part or {}).items()}

    weighted = [reduction.weighted for reduction in reductions]
    return Partials(
        keys,
        together(reduction.partial for reduction in reductions),
        together(weighted) if all(weighted) else None,
        together(reduction.combine for reduction in reductions),
    )


Streamed = tuple[JoinInputs, Mapping[str, Formula]]
"""A join, and how to compute some columns on its batches."""


def _joins_behind(table: Table) -> list[Streamed]:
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


def _joined_alone(table: Table) -> Streamed:
    formulas = {name: Formula([name]) for name in table.columns}
    return JoinInputs(JoinPlan([Side()]), [table]), formulas
