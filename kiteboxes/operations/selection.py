"""Primitives that pick rows and fetch values by position."""

from typing import TypeVar, cast

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import parts as columns
from kiteboxes.kernels.columns.parts import ROW, TARGET
from kiteboxes.metagraph import (
    Attribute,
    EdgeBundle,
    Entity,
    Operation,
    Positions,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.metagraph.entities import require_rows
from kiteboxes.operations.shuffle import exchange, rows_to_targets
from kiteboxes.operations.tasks import Part, Results, Tasks

A = TypeVar("A", bound=Attribute)

MOST_PARTITIONS_READ = 3
"""A task asks the owners of the values, if reading them would take more than this many partitions:
of theirs, or of its own size."""
EXAMPLES_IN_ERROR = 5


def select(mask: Attribute) -> Positions:
    """New rows for those where `mask` is true, in order, as positions in the old rows.

    >>> values(ops.select(ops.derive(pl.col("age") > 20, people.rows, age=people["age"])))
    [0, 2]
    """
    if mask.dtype != pl.Boolean:
        raise KiteboxesError(f"A condition must be true or false, and this one is {mask.dtype}.")
    return _select(mask, _count_kept(mask))


def where(table: Table, mask: Attribute) -> Table:
    """The rows where `mask` is true."""
    return take_table(table, select(mask))


def selection_of(rows: VertexSet) -> Positions | None:
    """The result of `select` that has these rows, if that is how they were made."""
    made_by = rows.operation
    return select(cast(Attribute, made_by.inputs[0])) if made_by.name == "_count_kept" else None


@operation()
def _count_kept(op: Operation, mask: Attribute) -> VertexSet:
    """A step of its own, because most selections never need their positions."""
    rows = op.vertex_set()
    op.lowers(
        lambda tasks: {
            rows: sum(tasks.fetch([tasks.add(pl.Series.sum, part) for part in tasks.parts(mask)]))
        }
    )
    return rows


@operation()
def _select(op: Operation, mask: Attribute, rows: VertexSet) -> Positions:
    kept = op.positions("kept", rows, mask.rows)
    op.repeats = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        layout = tasks.layout(mask.rows)
        return {
            kept: [
                tasks.add(columns.true_positions, part, own.start, layout.dtype)
                for part, own in zip(tasks.parts(mask), layout.ranges, strict=True)
            ]
        }

    return kept


def take(values: A, positions: Positions) -> A:
    """`values[positions]`, on the rows of `positions`. A null position gives null.

    >>> values(ops.take(people["name"], edges.src))
    ['Adam', 'Eve', 'Bob', 'Bob']
    """
    require_rows(positions.into, [values])
    if positions.operation.name == "_select":
        return cast(A, _keep(values, positions.operation.inputs[0], positions.rows))
    return cast(A, _take(values, positions))


def take_table(table: Table, positions: Positions) -> Table:
    """Like `take`, for all columns of the table."""
    return Table(positions.rows, {name: take(c, positions) for name, c in table.columns.items()})


def take_edges(edges: EdgeBundle, positions: Positions) -> EdgeBundle:
    """Like `take`, for both ends of the edges."""
    return EdgeBundle(take(edges.src, positions), take(edges.dst, positions))


@operation()
def _keep(op: Operation, values: Attribute, mask: Entity, rows: VertexSet) -> Attribute:
    """Filtering by the mask is three times as fast as gathering the positions that it selects."""
    kept = op.like("values", rows, values)
    op.carries = values

    @op.lowers
    def _(tasks: Tasks) -> Results:
        if tasks.count(rows) == tasks.count(values.rows):
            return {kept: tasks.parts(values)}
        pairs = zip(tasks.parts(values), tasks.parts(cast(Attribute, mask)), strict=True)
        return {kept: [tasks.add(columns.keep, *pair) for pair in pairs]}

    return kept


@operation()
def _take(op: Operation, values: Attribute, positions: Positions) -> Attribute:
    taken = op.like("values", positions.rows, values)
    op.carries = values

    @op.lowers
    def _(tasks: Tasks) -> Results:
        sources, wanted = tasks.parts(values), tasks.parts(positions)
        layout = tasks.layout(values.rows)
        spans = [range(layout.partitions)] * len(wanted)
        own_rows = tasks.layout(positions.rows).step
        most_read = MOST_PARTITIONS_READ * max(1, own_rows / max(1, layout.step))
        if layout.partitions > MOST_PARTITIONS_READ:
            bounds = tasks.fetch([tasks.add(columns.extremes, part) for part in wanted])
            spans = [
                range((low or 0) // layout.step, (high or 0) // layout.step + 1)
                for low, high in bounds
            ]
        if max(map(len, spans)) > most_read:
            return {taken: _ask_owners(tasks, values, positions)}
        return {
            taken: [
                tasks.add(columns.gather, sources[s.start : s.stop], s.start * layout.step, part)
                for s, part in zip(spans, wanted, strict=True)
            ]
        }

    return taken


def _ask_owners(tasks: Tasks, values: Attribute, positions: Positions) -> list[Part]:
    sources, layout = tasks.parts(values), tasks.layout(values.rows)
    taken = []
    for part, rows in zip(tasks.parts(positions), tasks.layout(positions.rows).ranges, strict=True):
        own = tasks.add(columns.positions, range(len(rows)), pl.UInt32())
        frame = tasks.add(columns.frame_of, [TARGET, ROW], [part, own], 0)
        split = tasks.add(columns.split_by_owner, frame, layout)
        answers = [
            tasks.add(columns.answer, request, source)
            for [request], source in zip(
                exchange(tasks, [split], len(sources)), sources, strict=True
            )
        ]
        taken.append(tasks.add(columns.place, answers, "value", len(rows)))
    return taken


@operation()
def invert(op: Operation, positions: Positions) -> Positions:
    """For each row of `positions.into`, the first row that points at it, or null.

    >>> values(ops.invert(edges.src))
    [0, 1, 2, None]
    """
    inverse = op.positions("inverse", positions.into, positions.rows)
    op.repeats = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        parts = tasks.parts(positions)
        ranges = tasks.owners(positions.into, len(parts)).ranges
        if len(ranges) == len(parts) == 1:
            return {inverse: [tasks.add(columns.first_rows, parts[0], len(ranges[0]))]}
        return {
            inverse: [
                tasks.add(columns.place, pieces, ROW, len(rows))
                for pieces, rows in zip(rows_to_targets(tasks, positions), ranges, strict=True)
            ]
        }

    return inverse


def unless_any(values: A, *, offending: Attribute, message: str) -> A:
    """`values`, or an error if `offending` has rows. `{}` in the message shows the first few."""
    return cast(A, _unless_any(values, offending, message))


@operation()
def _unless_any(op: Operation, values: Attribute, offending: Attribute, message: str) -> Attribute:
    checked = op.like("values", values.rows, values)
    op.repeats = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        if tasks.count(offending.rows):
            heads = [tasks.item(part, slice(EXAMPLES_IN_ERROR)) for part in tasks.parts(offending)]
            found = columns.concat(tasks.fetch(heads))[:EXAMPLES_IN_ERROR].to_list()
            raise KiteboxesError(message.replace("{}", ", ".join(map(repr, found))))
        return {checked: tasks.parts(values)}

    return checked


@operation()
def unless_none(op: Operation, mask: Attribute, *, message: str) -> Attribute:
    """`mask`, or an error if it has rows and is true on none. `{}` shows how many rows it has."""
    checked = op.like("values", mask.rows, mask)
    op.repeats = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        rows, parts = tasks.count(mask.rows), tasks.parts(mask)
        if rows and not any(tasks.fetch([tasks.add(pl.Series.any, part) for part in parts])):
            raise KiteboxesError(message.replace("{}", f"{rows:,}", 1))
        return {checked: parts}

    return checked
