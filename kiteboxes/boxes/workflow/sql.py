"""Boxes that make tables with SQL: a whole query, or an expression for each column."""

from collections.abc import Callable

from kiteboxes.boxes.declare import Category, Column, Name, Sql, box
from kiteboxes.boxes.shared.sql_expressions import in_table
from kiteboxes.errors import KiteboxesError, errors_about
from kiteboxes.query.sql import query
from kiteboxes.state import (
    Graph,
    Table,
    graph_table,
    graph_tables,
    with_overlaps_if_needed,
    with_segment_columns,
)

PLUGS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


@box("SQL", Category.WORKFLOW, lynxkite=[f"SQL{n + 1}" for n in range(len(PLUGS))])
def sql(
    input: Graph | Table,
    sql: Sql = "",
    two: Graph | Table | None = None,
    three: Graph | Table | None = None,
    four: Graph | Table | None = None,
    five: Graph | Table | None = None,
    six: Graph | Table | None = None,
    seven: Graph | Table | None = None,
    eight: Graph | Table | None = None,
    nine: Graph | Table | None = None,
    ten: Graph | Table | None = None,
    *,
    input_names: list[str] = [],
) -> Table:
    """Runs a SQL query over up to ten graphs and tables.

    The first input is called `input` or `one`, and the others `two`, `three` and so on. A graph
    has the tables `vertices`, `edges` (with `src_`, `dst_` and `edge_` columns), `edge_attributes`
    and `graph_attributes`, and for a segmentation `seg` also `seg.vertices`, `seg.belongs_to` and
    so on. The tables of a further input have its name in front, as in `two.vertices`. A
    segmentation whose segments do not overlap is also a column of `vertices`, which holds each
    vertex's segment.

    Only the columns that the query names are computed. Filters run before joins, and joined rows
    that are only counted or summed are never all in memory at once.

    The dialect is Spark SQL. Names ignore letter case and are quoted with backticks. A name in
    double quotes is a column if there is one of that name, and otherwise text. Groups come in the
    order of their keys, joined rows in the order of the left side, and rows that tie in a sort keep
    their order. See docs/sql.md for more.

    Args:
        sql: The query. If it is empty, the result is the first input, or its vertices.
        input_names: Other names for the connected inputs, in order.
    """
    states = [input, two, three, four, five, six, seven, eight, nine, ten]
    inputs = {plug: state for plug, state in zip(PLUGS, states, strict=True) if state is not None}
    if not input_names:
        inputs["input"] = input
    elif len(input_names) == len(set(input_names)) == len(inputs):
        inputs = dict(zip(input_names, inputs.values(), strict=True))
    else:
        raise KiteboxesError(
            f"Parameter 'input_names': It needs one name for each of the {len(inputs)} connected "
            "inputs, all different."
        )
    if not sql.strip():
        return (
            graph_table(with_segment_columns(input), "vertices")
            if isinstance(input, Graph)
            else input
        )

    def planned(overlapping: bool) -> Table:
        tables = _tables("", input, overlapping) if isinstance(input, Graph) else {}
        for name, state in inputs.items():
            tables |= _tables(name, state, overlapping)
        return query(sql, tables)

    return with_overlaps_if_needed(states, planned)


def _tables(name: str, state: Graph | Table, overlapping: bool) -> dict[str, Callable[[], Table]]:
    if isinstance(state, Table):
        return {name: lambda: state}
    tables = graph_tables(with_segment_columns(state, overlapping))
    return {f"{name}.{table}" if name else table: plan for table, plan in tables.items()}


@box("Transform", Category.WORKFLOW)
def transform(input: Table, *, new: dict[Column, Sql] = {}) -> Table:
    """Replaces columns of a table with SQL expressions. Their names and order stay.

    Every expression sees the original row, so `{"a": "b", "b": "a"}` swaps two columns.

    Args:
        new: For each column to change, its new value, such as `{"name": "upper(name)"}`.
    """
    changed = {}
    for name, value in new.items():
        if value.strip():
            with errors_about(f"For {name!r}"):
                changed[name] = in_table(input, value)
    return input.with_columns(changed)


@box("Derive column", Category.WORKFLOW)
def derive_column(input: Table, *, name: Name, value: Sql) -> Table:
    """Adds a column to the end of a table, computed from a SQL expression.

    An existing column of that name is removed. An aggregate is over all rows.

    Args:
        name: The new column.
        value: The expression, such as `price * quantity`.
    """
    others = input.select(column for column in input.columns if column != name)
    return others.with_columns({name: in_table(input, value)})
