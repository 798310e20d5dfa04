"""The primitives that aggregate rows by group. The groups are given as positions, or by keys."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import polars as pl

from kiteboxes.kernels.columns import aggregate_functions, aggregation, array_aggregation
from kiteboxes.kernels.columns.aggregation import Aggregator, Grouping
from kiteboxes.kernels.columns.evaluation import Formula
from kiteboxes.kernels.columns.parts import TARGET
from kiteboxes.kernels.columns.sorting import Direction
from kiteboxes.kernels.sql.totals import Operand
from kiteboxes.metagraph import (
    ONE,
    Attribute,
    Operation,
    Positions,
    Scalar,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.joining import JoinInputs, partial_aggregates
from kiteboxes.operations.shuffle import key_table, to_key_ranges, to_owners, typed_frames
from kiteboxes.operations.tasks import Results, Tasks

COUNT = replace(aggregate_functions.count(), in_array=array_aggregation.count)
"""The aggregator that counts rows."""

StreamedJoin = tuple[JoinInputs, Mapping[str, Formula]]
"""A join, and how to compute some columns on its batches."""


@operation()
def aggregate(
    op: Operation, aggregator: Aggregator, by: Positions, /, **inputs: Attribute
) -> Attribute:
    """For each row of `by.into`, the aggregate of the rows that point at it.

    Rows with a null in any input are skipped. A group with no rows left gets null.
    """
    table = Table(by.rows, inputs)
    values = op.attribute("values", by.into, aggregation.result_dtype(table.schema, aggregator))

    @op.lowers
    def _(tasks: Tasks) -> Results:
        frames = tasks.frames(table.with_columns({TARGET: by}))
        layout = tasks.owners(by.into, len(frames))
        counts_rows = aggregator.in_array is array_aggregation.count and not inputs
        if tasks.out_of_core and counts_rows and not tasks.domain.is_out_of_core(layout.rows):
            return {values: [tasks.add(array_aggregation.count_all, tasks.parts(by), layout.rows)]}
        settings = table.schema, aggregator, layout.rows
        if len(frames) == layout.partitions == 1:
            return {values: [tasks.add(aggregation.aggregate_whole, frames[0], *settings)]}
        reduced = [tasks.add(aggregation.reduce_partition, frame, *settings) for frame in frames]
        owned = zip(to_owners(tasks, reduced, layout), layout.ranges, strict=True)
        return {
            values: [
                tasks.add(aggregation.finish_groups, pieces, aggregator, len(rows))
                for pieces, rows in owned
            ]
        }

    return values


def aggregate_all(aggregator: Aggregator, /, **inputs: Attribute) -> Scalar:
    """The aggregate of all rows, or null if none is complete."""
    return cast(Scalar, aggregate(aggregator, one_group(Table.of(**inputs).rows), **inputs))


@operation()
def one_group(op: Operation, rows: VertexSet) -> Positions:
    """Puts all the rows in the same group, so that aggregating by it gives a scalar."""
    zero = op.positions("zero", rows, ONE)
    op.repeats = True
    op.lowers(
        lambda tasks: {
            zero: [tasks.add(aggregation.zeros, len(r)) for r in tasks.layout(rows).ranges]
        }
    )
    return zero


def tally(positions: Positions) -> Attribute:
    """For each row of `positions.into`, how many rows point at it.

    >>> values(ops.tally(edges.src))
    [1, 1, 2, 0]
    """
    return derive(pl.col("n").fill_null(0), positions.into, n=aggregate(COUNT, positions))


@dataclass(frozen=True)
class Measure:
    """An aggregator, and the attributes that it reads, by their ids."""

    aggregator: Aggregator
    inputs: Mapping[str, Attribute]


def measure(function: Callable[..., Aggregator], *attributes: Attribute) -> Measure:
    """Applies one of the `aggregate_functions`."""
    operands = [Operand(pl.col(attribute.id), attribute.dtype) for attribute in attributes]
    return Measure(function(*operands), {attribute.id: attribute for attribute in attributes})


def summary(rows: VertexSet, keys: Mapping[str, Attribute], /, **measures: Measure) -> Table:
    """The distinct keys in ascending order, nulls last, and the measures for each.

    An example is `summary(rows, {"city": city}, n=measure(count), age=measure(mean, age))`.
    Without keys, all rows are one group and the results are scalars.
    """
    return summary_with(group_by, rows, keys, measures)


def summary_with(
    plan: Callable[[Table, Grouping], Table],
    rows: VertexSet,
    keys: Mapping[str, Attribute],
    measures: Mapping[str, Measure],
) -> Table:
    """Like `summary`, where `plan` takes the place of `group_by`."""
    table = key_table(rows, list(keys.values()))
    inputs = {name: column for m in measures.values() for name, column in m.inputs.items()}
    aggregators = {f"value {i}": m.aggregator for i, m in enumerate(measures.values())}
    result = plan(table.with_columns(inputs), Grouping(list(table.columns), aggregators))
    return Table(result.rows, dict(zip([*keys, *measures], result.columns.values(), strict=True)))


@operation()
def group_by(
    op: Operation, table: Table, grouping: Grouping, joins: Sequence[StreamedJoin] = ()
) -> Table:
    """Given the `joins` that make the table, it reduces their batches and never holds the table."""
    if not grouping.keys and not grouping.can_merge:
        op.placement = "one worker"
    if joins:
        op.inputs = Operation("joins", joins).inputs
    schema = grouping.at_once([table.schema.to_frame()]).schema
    rows = op.vertex_set() if grouping.keys else ONE
    result = Table(rows, {name: op.attribute(name, rows, dtype) for name, dtype in schema.items()})

    @op.lowers
    def _(tasks: Tasks) -> Results:
        finish = grouping.merge
        if joins:
            frames = [f for join in joins for f in partial_aggregates(tasks, *join, grouping)]
        elif grouping.can_merge and tasks.layout(table.rows).partitions > 1:
            frames = [tasks.add(grouping.reduce, frame) for frame in typed_frames(tasks, table)]
        else:
            frames, finish = typed_frames(tasks, table), grouping.at_once
        ascending = [Direction()] * len(grouping.keys)
        ranges = to_key_ranges(tasks, frames, ascending) if grouping.keys else [frames]
        return tasks.unpack([tasks.add(finish, pieces) for pieces in ranges], result)

    return result
