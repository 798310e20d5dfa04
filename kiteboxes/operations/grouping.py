"""Primitives that order rows and group them by key."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from kiteboxes.kernels.columns import numbering, sorting
from kiteboxes.kernels.columns import parts as columns
from kiteboxes.kernels.columns.parts import ROW
from kiteboxes.metagraph import Attribute, Entity, Operation, Positions, Table, operation
from kiteboxes.operations.shuffle import to_key_ranges
from kiteboxes.operations.tasks import Part, Results, Tasks


@dataclass(frozen=True)
class Groups:
    keys: tuple[Attribute, ...]
    """The distinct keys in ascending order. Their rows are the groups."""
    members: tuple[Positions, ...]
    """For each side, the group of each of its rows."""


def _numbered(keys: Sequence[Attribute]) -> Table:
    return Table(keys[0].rows, {str(i): key for i, key in enumerate(keys)})


@operation()
def group(op: Operation, *sides: Sequence[Attribute], keep_nulls: bool = False) -> Groups:
    """One group per distinct key on any side. A side is a list of key columns.

    All sides have the same key types. A key with a null is in no group, unless `keep_nulls`.
    """
    tables = [_numbered(side) for side in sides]
    assert all(table.schema == tables[0].schema for table in tables), "Use `comparable` first."
    rows = op.vertex_set()
    keys = _numbered([op.like(f"key {i}", rows, key) for i, key in enumerate(sides[0])])
    members = [op.positions(f"members {i}", table.rows, rows) for i, table in enumerate(tables)]

    @op.lowers
    def _(tasks: Tasks) -> Results:
        # The i-th partitions of all sides are numbered together, since they often share keys.
        batches = [
            {member: frame for member, frame in zip(members, frames, strict=True) if frame}
            for frames in itertools.zip_longest(*map(tasks.frames, tables))
        ]
        numbered = [_number(tasks, list(batch.values()), keep_nulls) for batch in batches]
        distinct, codes = [d for d, _ in numbered], [c for _, c in numbered]
        if len(batches) > 1:
            distinct, codes = _merge(tasks, distinct, codes, len(keys.columns), keep_nulls)
        results: dict[Entity, list[Part]] = tasks.unpack(distinct, keys)
        for batch, batch_codes in zip(batches, codes, strict=True):
            for member, part in zip(batch, batch_codes, strict=True):
                results.setdefault(member, []).append(part)
        return results

    return Groups(tuple(keys.columns.values()), tuple(members))


def _number(tasks: Tasks, frames: list[Part], keep_nulls: bool) -> tuple[Part, list[Part]]:
    numbered = tasks.add(numbering.number_keys, frames, keep_nulls)
    codes = tasks.item(numbered, 1)
    return tasks.item(numbered, 0), [tasks.item(codes, i) for i in range(len(frames))]


def _merge(
    tasks: Tasks, distinct: list[Part], codes: list[list[Part]], width: int, keep_nulls: bool
) -> tuple[list[Part], list[list[Part]]]:
    """Turns each batch's own numbering into a common one. Only distinct keys travel."""
    ranges = [
        _number(tasks, p, keep_nulls) for p in to_key_ranges(tasks, distinct, [False] * width)
    ]
    merged, final = [d for d, _ in ranges], [c for _, c in ranges]
    sizes = tasks.fetch(
        [tasks.add(len, part) for part in merged], hold=itertools.chain(merged, *final, *codes)
    )
    *starts, total = itertools.accumulate(sizes, initial=0)
    dtype = tasks.layout_of(total).dtype
    return merged, [
        [tasks.add(numbering.renumber, c, [f[i] for f in final], starts, dtype) for c in batch]
        for i, batch in enumerate(codes)
    ]


@operation()
def sort(op: Operation, keys: Sequence[Attribute], descending: Sequence[bool]) -> Positions:
    """New rows in key order, as positions in the old. Nulls come last; ties keep their order."""
    table = _numbered(keys)
    order = op.positions("order", op.vertex_set(), table.rows)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        frames = [
            tasks.add(columns.frame_of, [*table.columns, ROW], list(parts), 0)
            for parts in zip(*map(tasks.parts, keys), tasks.positions(table.rows), strict=True)
        ]
        # With the position as a last key, even a single repeated value spreads over all ranges.
        ranges = to_key_ranges(tasks, frames, [*descending, False])
        return {order: [tasks.item(tasks.add(sorting.sort, r, descending), ROW) for r in ranges]}

    return order
