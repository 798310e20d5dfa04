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
    return derive(pl.sql_expr(sql), rows, **columns)


def run_sql(sql: str, frames: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    return pl.SQLContext(frames).execute(sql, eager=True)
