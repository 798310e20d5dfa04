"""SQL, planned as operations: SQLGlot parses it, and Polars computes each step.

The dialect is described in docs/sql.md. The parser is imported only when it is first needed.
"""

from collections.abc import Mapping

from kiteboxes.metagraph import Attribute, Table, VertexSet
from kiteboxes.query.names import Tables

__all__ = ["Tables", "expression", "query"]


def query(sql: str, tables: Tables) -> Table:
    """The result of a query. `tables` maps names to functions that plan them."""
    from kiteboxes.query.sql.planner import plan_query

    return plan_query(sql, tables)


def expression(
    sql: str,
    rows: VertexSet,
    columns: Mapping[str, Attribute],
    *,
    constants: Mapping[str, Attribute] | None = None,
    tables: Tables | None = None,
    strict: bool = False,
) -> Attribute:
    """The value of an expression on each of `rows`. An aggregate in it is over all the rows.

    Args:
        sql: The expression.
        rows: The rows to compute it for.
        columns: The attributes that it can name, also as `this.x`.
        constants: The scalars that it can name, also as `graph_attributes.x`.
        tables: What its subqueries can read.
        strict: Makes it null wherever a column that it names is.
    """
    from kiteboxes.query.sql.planner import plan_expression

    named = {"this": columns, "graph_attributes": constants or {}}
    return plan_expression(sql, rows, named, tables or {}, strict)
