"""The operations behind WHERE, ORDER BY, GROUP BY and JOIN. Their row order never varies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels import relational
from kiteboxes.kernels.columns import ROW, TARGET
from kiteboxes.kernels.relational import Direction
from kiteboxes.metagraph import (
    ONE,
    Attribute,
    DType,
    Operation,
    Positions,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.operations.rows import slice_rows
from kiteboxes.operations.selection import take, take_table
from kiteboxes.operations.shuffle import exchange, to_key_ranges, to_owners
from kiteboxes.operations.tasks import Part, Results, Tasks

ALL_ROWS = 2**62
Order = Sequence[tuple[Attribute, Direction]]


def _keys(rows: VertexSet, keys: Sequence[Attribute]) -> Table:
    return Table(rows, {f"key {i}": key for i, key in enumerate(keys)})


def _frames(tasks: Tasks, table: Table, positions_as: str | None = None) -> list[Part]:
    frames = [tasks.add(relational.typed, frame, table.schema) for frame in tasks.frames(table)]
    if positions_as is None:
        return frames
    return [
        tasks.add(relational.with_positions, frame, positions_as, positions)
        for frame, positions in zip(frames, tasks.positions(table.rows), strict=True)
    ]


def where(table: Table, mask: Attribute) -> Table:
    """The rows where `mask` is true. It is quicker than `select`, since it makes no positions."""
    if mask.dtype != pl.Boolean:
        raise KiteboxesError(f"A condition must be true or false, and this one is {mask.dtype}.")
    rows = count_kept(mask)
    return Table(rows, {name: keep(column, mask, rows) for name, column in table.columns.items()})


@operation()
def count_kept(op: Operation, mask: Attribute) -> VertexSet:
    rows = op.vertex_set()
    op.lowers(
        lambda tasks: {
            rows: sum(tasks.fetch([tasks.add(pl.Series.sum, part) for part in tasks.parts(mask)]))
        }
    )
    return rows


@operation()
def keep(op: Operation, values: Attribute, mask: Attribute, rows: VertexSet) -> Attribute:
    """`rows` is `count_kept(mask)`."""
    kept = op.like("values", rows, values)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        if tasks.count(rows) == tasks.count(values.rows):
            return {kept: tasks.parts(values)}
        pairs = zip(tasks.parts(values), tasks.parts(mask), strict=True)
        return {kept: [tasks.add(relational.keep, *pair) for pair in pairs]}

    return kept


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
    table = _keys(keys[0][0].rows, [key for key, _ in keys])
    order = {name: direction for name, (_, direction) in zip(table.columns, keys, strict=True)}
    positions = op.positions("order", op.vertex_set(), table.rows)
    sorted_keys = {name: op.like(name, positions.rows, key) for name, key in table.columns.items()}

    @op.lowers
    def _(tasks: Tasks) -> Results:
        frames = _frames(tasks, table, ROW)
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


@operation()
def group_by(
    op: Operation, keys: Sequence[Attribute], inputs: Table, reductions: Sequence[Reduction]
) -> tuple[list[Attribute], list[Attribute]]:
    """The distinct keys in ascending order, nulls last, and the reductions for each.

    Without keys, all rows are one group and the results are scalars.
    """
    table = _keys(inputs.rows, keys)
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
        frames = _frames(tasks, table)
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


@operation()
def match_rows(
    op: Operation, left: Sequence[Attribute], right: Sequence[Attribute], outer: bool
) -> tuple[Positions, Positions]:
    """Each left row with each right row of equal keys, ordered by left and then right row.

    A null matches nothing. With `outer`, a left row without a match is paired with null.
    """
    sides = _keys(left[0].rows, left), _keys(right[0].rows, right)
    keys, pairs = list(sides[0].columns), _pairs(op, sides[0].rows, sides[1].rows)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        ours, theirs = _frames(tasks, sides[0], TARGET), _frames(tasks, sides[1], ROW)
        if len(theirs) == 1:
            frames = [tasks.add(relational.match_keys, [f], theirs, keys, outer) for f in ours]
            return _unpack_pairs(tasks, frames, pairs)
        count, layout = max(len(ours), len(theirs)), tasks.layout(sides[0].rows)
        by_hash = [
            exchange(tasks, [tasks.add(relational.split_by_hash, f, keys, count) for f in s], count)
            for s in (ours, theirs)
        ]
        found = [
            tasks.add(relational.match_keys, *both, keys, outer)
            for both in zip(*by_hash, strict=True)
        ]
        frames = [
            tasks.add(relational.in_left_order, pieces, rows.start)
            for pieces, rows in zip(to_owners(tasks, found, layout), layout.ranges, strict=True)
        ]
        return _unpack_pairs(tasks, frames, pairs)

    return pairs


@operation()
def cross_rows(op: Operation, left: VertexSet, right: VertexSet) -> tuple[Positions, Positions]:
    """Each left row with each right row."""
    pairs = _pairs(op, left, right)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        size = tasks.count(right)
        frames = [tasks.add(relational.all_pairs, part, size) for part in tasks.positions(left)]
        return _unpack_pairs(tasks, frames, pairs)

    return pairs


def _pairs(op: Operation, left: VertexSet, right: VertexSet) -> tuple[Positions, Positions]:
    rows = op.vertex_set()
    return op.positions("left", rows, left), op.positions("right", rows, right)


def _unpack_pairs(tasks: Tasks, frames: list[Part], pairs: tuple[Positions, Positions]) -> Results:
    return tasks.unpack(frames, Table(pairs[0].rows, {TARGET: pairs[0], ROW: pairs[1]}))


@operation()
def map_partitions(
    op: Operation, kernel: Callable[..., pl.Series], inputs: Sequence[Attribute], dtype: DType
) -> Attribute:
    """For a kernel that works row by row on Series."""
    values = op.attribute("values", inputs[0].rows, dtype)
    op.lowers(
        lambda tasks: {
            values: [tasks.add(kernel, *p) for p in zip(*map(tasks.parts, inputs), strict=True)]
        }
    )
    return values
