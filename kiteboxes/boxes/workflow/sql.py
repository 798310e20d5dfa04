"""The box that runs a query over graphs and tables."""

from collections.abc import Callable

from kiteboxes.boxes.declare import Category, Sql, box
from kiteboxes.errors import KiteboxesError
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

    def planned(unproven: bool) -> Table:
        tables = _tables("", input, unproven) if isinstance(input, Graph) else {}
        for name, state in inputs.items():
            tables |= _tables(name, state, unproven)
        return query(sql, tables)

    return with_overlaps_if_needed(states, planned)


def _tables(name: str, state: Graph | Table, unproven: bool) -> dict[str, Callable[[], Table]]:
    if isinstance(state, Table):
        return {name: lambda: state}
    tables = graph_tables(with_segment_columns(state, unproven))
    return {f"{name}.{table}" if name else table: plan for table, plan in tables.items()}
