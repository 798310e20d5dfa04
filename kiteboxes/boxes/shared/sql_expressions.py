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


def on_vertices(graph: Graph, sql: str, strict: bool = False) -> Attribute:
    return in_graph(graph, with_segment_columns(graph).vertex_table, sql, strict)


def on_edges(graph: Graph, sql: str, strict: bool = False) -> Attribute:
    edges, read = graph.edges, with_segment_columns(graph)
    table = graph_table(read, "edges")
    for prefix, end in {"src$": edges.src, "dst$": edges.dst}.items():
        table = table.with_columns(ops.take_table(read.vertex_table, end).prefixed(prefix).columns)
    return in_graph(graph, table.with_columns(graph.edge_attributes), sql, strict)
