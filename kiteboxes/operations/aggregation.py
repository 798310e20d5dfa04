"""The primitive that aggregates rows by group: partial, merge, finish."""

from typing import cast

import polars as pl

from kiteboxes.kernels.columns import aggregation, array_aggregation, exact_sums
from kiteboxes.kernels.columns.aggregation import Aggregator
from kiteboxes.kernels.columns.parts import ROW, TARGET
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
from kiteboxes.operations.shuffle import to_owners
from kiteboxes.operations.tasks import Results, Tasks

__all__ = ["COUNT", "FLOAT_SUM", "Aggregator", "aggregate", "aggregate_all", "one_group", "tally"]

COUNT = Aggregator(pl.col("n").sum(), {"n": pl.len().cast(pl.Int64)}, dense=array_aggregation.count)
FLOAT_SUM = Aggregator(
    exact_sums.merged(pl.col("x")),
    {"x": exact_sums.partial(pl.col("x"))},
    dense=array_aggregation.total,
)
"""Of the input `x`. Unlike Polars' sum, it gives the same bits on every run."""


@operation()
def aggregate(
    op: Operation, aggregator: Aggregator, by: Positions, /, **inputs: Attribute
) -> Attribute:
    """For each row of `by.into`, the aggregate of the rows that point at it.

    Rows with a null in any input are skipped. A group with no rows left gets null.
    """
    table = Table(by.rows, inputs)
    empty = pl.LazyFrame(schema={TARGET: pl.UInt32, **table.schema})
    dtype = aggregator.finish(aggregator.reduce(empty, 0)).collect_schema()[ROW]
    if aggregator.check:
        dtype = aggregator.check(pl.Series(dtype=dtype)).dtype
    values = op.attribute("values", by.into, dtype)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        layout, frames = tasks.layout(by.into), tasks.frames(table.with_columns({TARGET: by}))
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
    """Aggregating by this gives a scalar."""
    zero = op.positions("zero", rows, ONE)
    op.repeats = True
    op.lowers(
        lambda tasks: {
            zero: [tasks.add(aggregation.zeros, len(r)) for r in tasks.layout(rows).ranges]
        }
    )
    return zero


def tally(positions: Positions) -> Attribute:
    """For each row of `positions.into`, how many rows point at it."""
    return derive(pl.col("n").fill_null(0), positions.into, n=aggregate(COUNT, positions))
