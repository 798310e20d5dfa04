"""Primitives that order rows and group them by key."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from kiteboxes.kernels.columns import numbering, sorting
from kiteboxes.kernels.columns import parts as columns
from kiteboxes.kernels.columns.parts import ROW
from kiteboxes.kernels.columns.sorting import Direction
from kiteboxes.metagraph import Attribute, Entity, Operation, Positions, Table, operation
from kiteboxes.operations.selection import take
from kiteboxes.operations.shuffle import key_table, to_key_ranges
from kiteboxes.operations.tasks import Part, Results, Tasks

Order = Sequence[tuple[Attribute, Direction]]


@dataclass(frozen=True)
class Groups:
    """The result of `group`: the distinct keys, and for each side the group of each row."""

    keys: tuple[Attribute, ...]
    """The distinct keys in ascending order. Their rows are the groups."""
    members: tuple[Positions, ...]
    """For each side, the group of each of its rows."""


@operation()
def group(
    op: Operation, *sides: Sequence[Attribute], keep_nulls: bool = False, keep_blanks: bool = True
) -> Groups:
    """One group per distinct key on any side. A side is a list of key columns.

    All sides have the same key types. A key with a null is in no group, unless `keep_nulls`.
    Without `keep_blanks`, empty text and NaN count as null.

    >>> groups = ops.group([people["gender"]])
    >>> values(groups.keys[0]), values(groups.members[0])
    (['Female', 'Male'], [1, 0, 1, 1])
    """
    tables = [key_table(side[0].rows, side) for side in sides]
    assert all(table.schema == tables[0].schema for table in tables), "Use `comparable` first."
    rows = op.vertex_set()
    keys = key_table(rows, [op.like(f"key {i}", rows, key) for i, key in enumerate(sides[0])])
    members = [op.positions(f"members {i}", table.rows, rows) for i, table in enumerate(tables)]

    @op.lowers
    def _(tasks: Tasks) -> Results:
        sides = [tasks.frames(table) for table in tables]
        if not keep_blanks:
            sides = [[tasks.add(numbering.blanks_as_null, f) for f in side] for side in sides]
        # The i-th partitions of all sides are numbered together, since they often share keys.
        batches = [
            {member: frame for member, frame in zip(members, frames, strict=True) if frame}
            for frames in itertools.zip_longest(*sides)
        ]
        numbered = [number_frames(tasks, list(batch.values()), keep_nulls) for batch in batches]
        distinct, codes = [d for d, _ in numbered], [c for _, c in numbered]
        del numbered
        if len(batches) > 1:
            distinct, codes = _merge(tasks, distinct, codes, len(keys.columns), keep_nulls)
        results: dict[Entity, list[Part]] = tasks.unpack(distinct, keys)
        for batch, batch_codes in zip(batches, codes, strict=True):
            for member, part in zip(batch, batch_codes, strict=True):
                results.setdefault(member, []).append(part)
        return results

    return Groups(tuple(keys.columns.values()), tuple(members))


def number_frames(tasks: Tasks, frames: list[Part], keep_nulls: bool) -> tuple[Part, list[Part]]:
    """The tasks for `numbering.number_keys`: the distinct keys, and the codes of each frame."""
    numbered = tasks.add(numbering.number_keys, frames, keep_nulls)
    codes = tasks.item(numbered, 1)
    return tasks.item(numbered, 0), [tasks.item(codes, i) for i in range(len(frames))]


def _merge(
    tasks: Tasks, distinct: list[Part], codes: list[list[Part]], width: int, keep_nulls: bool
) -> tuple[list[Part], list[list[Part]]]:
    """Turns each batch's own numbering into a common one. Only distinct keys travel."""
    key_ranges = to_key_ranges(tasks, distinct, [Direction()] * width)
    ranges = [number_frames(tasks, pieces, keep_nulls) for pieces in key_ranges]
    merged, final = [d for d, _ in ranges], [c for _, c in ranges]
    sizes = tasks.fetch(
        [tasks.add(len, part) for part in merged], hold=itertools.chain(merged, *final, *codes)
    )
    *starts, total = itertools.accumulate(sizes, initial=0)
    dtype = tasks.layout_of(total).dtype
    for i in reversed(range(len(codes))):
        own = [each[i] for each in final]
        codes[i] = [tasks.add(numbering.renumber, c, own, starts, dtype) for c in codes[i]]
        if tasks.out_of_core:  # This frees the batch's first codes, which halves the scratch space.
            tasks.fetch([], hold=codes[i])
    return merged, codes


def sort(keys: Sequence[Attribute], descending: Sequence[bool]) -> Positions:
    """New rows in key order, as positions in the old. Nulls come last; ties keep their order.

    >>> values(ops.take(people["name"], ops.sort([people["age"]], [True])))
    ['Bob', 'Adam', 'Eve', 'Isolated Joe']
    """
    return order_by(list(zip(keys, map(Direction, descending), strict=True)))


def order_by(order: Order, limit: int | None = None) -> Positions:
    """Like `sort`, with a Direction for each key. It keeps only the first `limit` rows."""
    return _sort(order, limit, False)[0]


def order_with_keys(order: Order) -> tuple[Positions, list[Attribute]]:
    """Like `order_by`, with the keys in their new order."""
    return _sort(order, None, True)


def sort_table(table: Table, order: Order, limit: int | None = None) -> Table:
    """The table's rows that `order_by` picks. Columns that are keys need no further gathering."""
    positions, keys = _sort(order, limit, True)
    ready = {old: new for (old, _), new in zip(order, keys, strict=True)}
    columns = {name: ready.get(c) or take(c, positions) for name, c in table.columns.items()}
    return Table(positions.rows, columns)


@operation()
def _sort(
    op: Operation, order: Order, limit: int | None, with_keys: bool
) -> tuple[Positions, list[Attribute]]:
    """A sample sort: a sample of the keys divides them into ranges, which are sorted apart."""
    table = key_table(order[0][0].rows, [key for key, _ in order])
    directions = [direction for _, direction in order]
    positions = op.positions("order", op.vertex_set(), table.rows)
    keys = {n: op.like(n, positions.rows, key) for n, key in table.columns.items() if with_keys}

    @op.lowers
    def _(tasks: Tasks) -> Results:
        pairs = zip(tasks.frames(table), tasks.positions(table.rows), strict=True)
        frames = [tasks.add(columns.with_column, frame, ROW, rows) for frame, rows in pairs]
        if len(frames) > 1 and limit is not None and limit <= tasks.layout(table.rows).step:
            ranges = [[tasks.add(sorting.sort, [frame], directions, limit) for frame in frames]]
        else:
            # With the position as a last key, even a single repeated value spreads over all ranges.
            ranges = to_key_ranges(tasks, frames, [*directions, Direction()])
        parts = [tasks.add(sorting.sort, pieces, directions, limit) for pieces in ranges]
        if limit is not None and len(parts) > 1:
            parts = _head(tasks, parts, limit)
        return tasks.unpack(parts, Table(positions.rows, {ROW: positions, **keys}))

    return positions, list(keys.values())


def _head(tasks: Tasks, parts: list[Part], limit: int) -> list[Part]:
    """The parts, cut down to their first `limit` rows in all."""
    sizes = tasks.fetch([tasks.add(len, part) for part in parts], hold=parts)
    starts = itertools.accumulate(sizes, initial=0)
    return [
        tasks.item(part, slice(max(limit - start, 0)))
        for part, start in zip(parts, starts, strict=False)
    ]
