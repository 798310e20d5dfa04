"""SQL over tables."""

from collections.abc import Callable, Mapping

import polars as pl

from kiteboxes.metagraph import Attribute, Table, VertexSet
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.whole import gathered

Tables = Mapping[str, Callable[[], Table]]


def query(sql: str, tables: Tables) -> Table:
    """The result of a query. `tables` maps names to functions that plan them."""
    named = {name: plan() for name, plan in tables.items() if name in sql}
    empty = {name: pl.DataFrame(schema=table.schema) for name, table in named.items()}
    return gathered(run_sql, sql, named).table(run_sql(sql, empty).schema)


def expression(sql: str, rows: VertexSet, columns: Mapping[str, Attribute]) -> Attribute:
    """The value of an expression on each of `rows`. Scalars among `columns` are constants."""
    value = pl.sql_expr(sql)
    named = {name: columns[name] for name in value.meta.root_names() if name in columns}
    fields = pl.LazyFrame(schema={name: column.dtype for name, column in named.items()})
    [dtype] = fields.select(value).collect_schema().dtypes()
    table = Table(rows, {name: derive(pl.col("x"), rows, x=c) for name, c in named.items()})
    return gathered(run_expression, value, table).attribute("value", rows, dtype)


def run_expression(value: pl.Expr, frame: pl.DataFrame) -> pl.Series:
    return frame.with_columns(value=value)["value"]


def run_sql(sql: str, frames: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    return pl.SQLContext(frames).execute(sql, eager=True)
