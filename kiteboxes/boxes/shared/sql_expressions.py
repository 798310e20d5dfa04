"""The names that a SQL expression can use in a table, and on a graph's vertices and edges."""

from collections.abc import Mapping

from kiteboxes import operations as ops
from kiteboxes.metagraph import Attribute
from kiteboxes.query.sql import expression
from kiteboxes.state import Graph, Table, graph_table, graph_tables, with_segment_columns


def in_table(table: Table, sql: str) -> Attribute:
    return expression(sql, table.rows, table.columns, tables={"input": lambda: table})


def in_graph(graph: Graph, table: Table, sql: str, strict: bool = False) -> Attribute:
    """The expression on the rows of `table`. It can also use the graph's attributes and tables."""
    constants: Mapping[str, Attribute] = graph_table(graph, "graph_attributes").columns
    tables = graph_tables(with_segment_columns(graph))
    return expression(
        sql, table.rows, table.columns, constants=constants, tables=tables, strict=strict
    )


def vertex_columns(graph: Graph) -> Table:
    return with_segment_columns(graph).vertex_table


def edge_columns(graph: Graph) -> Table:
    graph = with_segment_columns(graph)
    columns = dict(graph_table(graph, "edges").columns if graph.edge_bundle else {})
    for end, positions in {"src$": graph.edges.src, "dst$": graph.edges.dst}.items():
        columns |= ops.take_table(graph.vertex_table, positions).prefixed(end).columns
    return Table(graph.edges.rows, {**columns, **graph.edge_attributes})
