"""The operations behind ORDER BY and GROUP BY. Their row order never varies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from kiteboxes.kernels import relational
from kiteboxes.kernels.columns import ROW
from kiteboxes.kernels.relational import Direction
from kiteboxes.metagraph import (
    ONE,
    Attribute,
    Operation,
    Positions,
    Table,
    operation,
)
from kiteboxes.operations.rows import slice_rows
from kiteboxes.operations.selection import take, take_table
from kiteboxes.operations.shuffle import key_table, to_key_ranges, typed_frames
from kiteboxes.operations.tasks import Part, Results, Tasks

ALL_ROWS = 2**62
Order = Sequence[tuple[Attribute, Direction]]


def page(table: Table, order: Order, limit: int | None, offset: int) -> Table:
    """The rows that ORDER BY, LIMIT and OFFSET leave."""
    if order:
        positions, keys = _sort(order, None if limit is None else min(offset + limit, ALL_ROWS))
        ready = {given: key for (given, _), key in zip(order, keys, strict=True)}
        columns = {n: ready.get(c) or take(c, positions) for n, c in table.columns.items()}
        table = Table(positions.rows, columns)
    if offset or (limit is not None and not order):
        return take_table(
            table, slice_rows(table.rows, offset, ALL_ROWS if limit is None else limit)
        )
    return table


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


@operation()
def group_by(
    op: Operation, keys: Sequence[Attribute], inputs: Table, reductions: Sequence[Reduction]
) -> tuple[list[Attribute], list[Attribute]]:
    """The distinct keys in ascending order, nulls last, and the reductions for each.

    Without keys, all rows are one group and the results are scalars.
    """
    table = key_table(inputs.rows, keys)
    names, table = list(table.columns), table.with_columns(inputs.columns)
    whole = {f"value {i}": reduction.whole for i, reduction in enumerate(reductions)}
    merge = {name: r.merge for name, r in zip(whole, reductions, strict=True)}
    partial = {name: part for r in reductions for name, part in (r.partial or {}).items()}
    mergeable = all(reduction.partial for reduction in reductions)
    if not keys and not mergeable:
        op.placement = "one worker"
    schema = relational.reduce_groups([table.schema.to_frame()], names, whole, True).schema
    rows = op.vertex_set() if keys else ONE
    result = Table(rows, {name: op.attribute(name, rows, dtype) for name, dtype in schema.items()})

    @op.lowers
    def _(tasks: Tasks) -> Results:
        frames = typed_frames(tasks, table)
        in_steps = mergeable and len(frames) > 1
        if in_steps:
            frames = [
                tasks.add(relational.reduce_groups, [f], names, partial, False) for f in frames
            ]
        ranges = to_key_ranges(tasks, frames, [False] * len(keys)) if keys else [frames]
        final = merge if in_steps else whole
        groups = [tasks.add(relational.reduce_groups, r, names, final, True) for r in ranges]
        return tasks.unpack(groups, result)

    return [result[name] for name in names], [result[name] for name in whole]
