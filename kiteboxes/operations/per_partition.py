"""Operations that run a kernel on each partition. The kernel must treat each row on its own."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from kiteboxes.kernels.columns import evaluation
from kiteboxes.kernels.columns import parts as columns
from kiteboxes.metagraph import Attribute, DType, Operation, Table, operation
from kiteboxes.operations.tasks import Results, Tasks


@operation()
def map_columns(
    op: Operation, kernel: Callable[..., pl.Series], dtype: DType, first: Attribute, *more: Any
) -> Attribute:
    """`kernel(first, *more)`, in which each attribute stands for its partition."""
    values = op.attribute("values", first.rows, dtype)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        parts = tasks.parts(first)
        others = [tasks.parts(a) if isinstance(a, Attribute) else [a] * len(parts) for a in more]
        arguments = zip(parts, *others, strict=True)
        return {values: [tasks.add(evaluation.row_by_row, kernel, *each) for each in arguments]}

    return values


@operation()
def map_partitions(
    op: Operation,
    kernel: Callable[..., pl.DataFrame],
    table: Table,
    shared: Attribute,
    schema: Mapping[str, DType],
    *settings: Any,
) -> Table:
    """`kernel(partition, all of shared, *settings)` gives a row of `schema` for each row."""
    made = Table(table.rows, {c: op.attribute(c, table.rows, t) for c, t in schema.items()})

    @op.lowers
    def _(tasks: Tasks) -> Results:
        whole = tasks.add(columns.concat, tasks.parts(shared))
        frames = [tasks.add(kernel, frame, whole, *settings) for frame in tasks.frames(table)]
        return tasks.unpack(frames, made)

    return made
