"""Mapping an expression that looks inside lists, which `derive` cannot tell is row by row."""

import polars as pl

from kiteboxes.kernels import columns
from kiteboxes.metagraph import Attribute, Operation, Table, operation


@operation()
def derive_by_row(op: Operation, expression: pl.Expr, table: Table) -> Attribute:
    [dtype] = pl.LazyFrame(schema=table.schema).select(expression).collect_schema().dtypes()
    values = op.attribute("values", table.rows, dtype)
    op.lowers(
        lambda tasks: {
            values: [
                tasks.add(columns.evaluate, frame, expression, table.schema, {})
                for frame in tasks.frames(table)
            ]
        }
    )
    return values
