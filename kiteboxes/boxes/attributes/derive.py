"""Boxes that compute attributes and columns, or filter rows, with SQL expressions."""

import contextlib
from collections.abc import Iterator, Mapping

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Column, Name, Sql, box
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import ONE, Attribute, Scalar
from kiteboxes.query.sql import expression
from kiteboxes.state import Graph, Table, graph_table, graph_tables, with_segment_columns


@box("Derive vertex attribute", Category.VERTEX_ATTRIBUTES)
def derive_vertex_attribute(
    graph: Graph, *, output: Name, expr: Sql, defined_attrs: bool = False
) -> Graph:
    """Computes a vertex attribute from a SQL expression.

    The expression can name vertex and graph attributes. An aggregate is over all vertices, as in
    `age - avg(age)`. Windows and subqueries work too, as in `rank() over (order by age desc)`.
    An undefined value is null: arithmetic on it is undefined, and `coalesce(income, 0)` fills it.

    Args:
        output: The new vertex attribute.
        expr: The expression, such as `if(age >= 18, 'adult', 'minor')`.
        defined_attrs: Leaves the result undefined wherever an attribute that the expression
            names is undefined, whatever the expression would make of that.
    """
    value = _over(graph, _vertices(graph), expr, defined_attrs)
    return graph.with_vertex_attributes({output: value})


@box("Derive edge attribute", Category.EDGE_ATTRIBUTES)
def derive_edge_attribute(
    graph: Graph, *, output: Name, expr: Sql, defined_attrs: bool = False
) -> Graph:
    """Computes an edge attribute from a SQL expression.

    The expression can name edge and graph attributes, and the vertex attribute `x` at either end
    as `src$x` and `dst$x`. The names of the `edges` table work too: `src_x`, `dst_x` and `edge_x`.
    An aggregate is over all edges, as in `weight / sum(weight)`.

    Args:
        output: The new edge attribute.
        expr: The expression, such as `abs(src$age - dst$age)`.
        defined_attrs: Leaves the result undefined wherever an attribute that the expression
            names is undefined, whatever the expression would make of that.
    """
    return graph.with_edge_attributes({output: _over(graph, _edges(graph), expr, defined_attrs)})


@box("Derive graph attribute", Category.GRAPH_ATTRIBUTES)
def derive_graph_attribute(graph: Graph, *, output: Name, expr: Sql) -> Graph:
    """Computes a graph attribute from a SQL expression.

    The expression can name graph attributes, including `!vertex_count` and `!edge_count` in
    backticks. A subquery can read the graph's tables, as in `(select max(age) from vertices)`.

    Args:
        output: The new graph attribute.
        expr: The expression, such as `triangles / 3`.
    """
    value = _over(graph, Table(ONE, {}), expr)
    assert isinstance(value, Scalar)
    return graph.with_graph_attributes({output: value})


@box("Filter with SQL", Category.SUBGRAPH)
def filter_with_sql(
    input: Graph | Table, filter: Sql = "", *, vertex_filter: Sql = "", edge_filter: Sql = ""
) -> Graph | Table:
    """Keeps the rows of a table, or the vertices and edges of a graph, that meet a SQL condition.

    Where the condition is null, the item is dropped. An empty condition keeps everything. The
    edges of a dropped vertex go with it. Vertices are filtered first.

    Args:
        filter: For a table, the condition on its rows. For a graph, the same as `vertex_filter`.
        vertex_filter: For a graph, a condition on vertex attributes, such as `age > 18`.
        edge_filter: For a graph, a condition on edge attributes, `src$x` and `dst$x`.
    """
    if isinstance(input, Table):
        if vertex_filter.strip() or edge_filter.strip():
            raise KiteboxesError("A table has no vertices or edges. Use the parameter 'filter'.")
        if not filter.strip():
            return input
        return ops.where(input, _in_table(input, filter))
    graph = input
    for name, condition in {"filter": filter, "vertex_filter": vertex_filter}.items():
        if condition.strip():
            with _about(f"Parameter {name!r}"):
                graph = graph.filter_vertices(_over(graph, _vertices(graph), condition))
    if edge_filter.strip():
        with _about("Parameter 'edge_filter'"):
            graph = graph.filter_edges(_over(graph, _edges(graph), edge_filter))
    return graph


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
            with _about(f"For {name!r}"):
                changed[name] = _in_table(input, value)
    return input.with_columns(changed)


@box("Derive column", Category.WORKFLOW)
def derive_column(input: Table, *, name: Name, value: Sql) -> Table:
    """Adds a column to the end of a table, computed from a SQL expression.

    A column that has the name already is removed. An aggregate is over all rows.

    Args:
        name: The new column.
        value: The expression, such as `price * quantity`.
    """
    others = input.select(column for column in input.columns if column != name)
    return others.with_columns({name: _in_table(input, value)})


def _in_table(table: Table, sql: str) -> Attribute:
    return expression(sql, table.rows, table.columns, tables={"input": lambda: table})


def _over(graph: Graph, table: Table, sql: str, strict: bool = False) -> Attribute:
    constants: Mapping[str, Attribute] = graph_table(graph, "graph_attributes").columns
    tables = graph_tables(with_segment_columns(graph))
    return expression(
        sql, table.rows, table.columns, constants=constants, tables=tables, strict=strict
    )


def _vertices(graph: Graph) -> Table:
    return with_segment_columns(graph).vertex_table


def _edges(graph: Graph) -> Table:
    graph = with_segment_columns(graph)
    columns = dict(graph_table(graph, "edges").columns if graph.edge_bundle else {})
    for end, positions in {"src$": graph.edges.src, "dst$": graph.edges.dst}.items():
        columns |= ops.take_table(graph.vertex_table, positions).prefixed(end).columns
    return Table(graph.edges.rows, {**columns, **graph.edge_attributes})


@contextlib.contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except KiteboxesError as error:
        raise KiteboxesError(f"{subject}: {error}") from None
