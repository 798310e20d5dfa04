"""The operation that runs a kernel on each partition, with one small input that all of them see."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from kiteboxes.kernels import columns
from kiteboxes.metagraph import Attribute, DType, Operation, Table, operation
from kiteboxes.operations.tasks import Results, Tasks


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
