"""The primitive that aggregates rows by group: partial, merge, finish."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import cast

import polars as pl

from kiteboxes.kernels import grouped
from kiteboxes.kernels.columns import TARGET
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
from kiteboxes.operations.expressions import derive, derive_positions
from kiteboxes.operations.shuffle import to_owners
from kiteboxes.operations.tasks import Results, Tasks


@dataclass(frozen=True)
class Aggregator:
    final: pl.Expr
    """Aggregates a group's partial results or, without `partial`, its rows in order."""
    partial: Mapping[str, pl.Expr] | None = None
    """Reduces a group's rows within each partition first, so that a hub overloads no worker."""
    distinct: bool = False
    """In place of `partial`: `final` sees each distinct row once, with its frequency as `n`."""
    check: Callable[[pl.Series], pl.Series] | None = None
    """Gets each partition of the result, to refuse it or to change its type."""


COUNT = Aggregator(pl.col("n").sum(), {"n": pl.len().cast(pl.Int64)})


@operation()
def aggregate(
    op: Operation, aggregator: Aggregator, by: Positions, /, **inputs: Attribute
) -> Attribute:
    """For each row of `by.into`, the aggregate of the rows that point at it.

    Rows with a null in any input are skipped. A group with no rows left gets null.
    """
    table = Table(by.rows, inputs)
    partial, distinct = aggregator.partial, aggregator.distinct
    finish = aggregator.final, distinct, aggregator.check
    empty = pl.LazyFrame(schema={TARGET: pl.UInt32, **table.schema})
    groups = grouped.reduce_rows(empty, partial, distinct).group_by(TARGET)
    dtype = groups.agg(value=aggregator.final).collect_schema()["value"]
    if aggregator.check:
        dtype = aggregator.check(pl.Series(dtype=dtype)).dtype
    values = op.attribute("values", by.into, dtype)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        layout = tasks.layout(by.into)
        reduced = [
            tasks.add(grouped.reduce_partition, frame, table.schema, partial, distinct)
            for frame in tasks.frames(table.with_columns({TARGET: by}))
        ]
        return {
            values: [
                tasks.add(grouped.finish_groups, pieces, *finish, len(rows))
                for pieces, rows in zip(
                    to_owners(tasks, reduced, layout), layout.ranges, strict=True
                )
            ]
        }

    return values


def aggregate_all(aggregator: Aggregator, /, **inputs: Attribute) -> Scalar:
    """The aggregate of all rows, or null if none is complete."""
    return cast(Scalar, aggregate(aggregator, one_group(Table.of(**inputs).rows), **inputs))


def one_group(rows: VertexSet) -> Positions:
    """Aggregating by this gives a scalar."""
    return derive_positions(pl.lit(0, pl.UInt32), rows, ONE)


def tally(positions: Positions) -> Attribute:
    """For each row of `positions.into`, how many rows point at it."""
    return derive(pl.col("n").fill_null(0), positions.into, n=aggregate(COUNT, positions))
