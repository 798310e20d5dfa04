"""A graph as the tables that SQL and `to_polars` see, under LynxKite's names."""

import functools
from collections.abc import Callable, Mapping

from kiteboxes import operations as ops
from kiteboxes.errors import no_such
from kiteboxes.metagraph import ONE, Attribute, Table, VertexSet
from kiteboxes.state.graph import Graph


def graph_tables(graph: Graph) -> dict[str, Callable[[], Table]]:
    """For each table's name, a function that plans it."""
    tables: dict[str, Callable[[], Table]] = {
        "vertices": lambda: _sorted(graph.vertices, graph.vertex_attributes),
        "graph_attributes": lambda: _graph_attributes(graph),
    }
    if graph.edge_bundle:
        tables["edges"] = lambda: _edges(graph)
        tables["edge_attributes"] = lambda: _sorted(graph.edges.rows, graph.edge_attributes)
    for name, segments in graph.segmentations.items():
        tables[f"{name}.belongs_to"] = functools.partial(_belongs_to, graph, segments)
        tables |= {f"{name}.{table}": plan for table, plan in graph_tables(segments).items()}
    return tables


def graph_table(graph: Graph, name: str) -> Table:
    tables = graph_tables(graph)
    if name not in tables:
        raise no_such("table", name, tables)
    return tables[name]()


def _sorted(rows: VertexSet, columns: Mapping[str, Attribute]) -> Table:
    return Table(rows, dict(sorted(columns.items())))


def _edges(graph: Graph) -> Table:
    src = ops.take_table(graph.vertex_table, graph.edges.src).prefixed("src_")
    dst = ops.take_table(graph.vertex_table, graph.edges.dst).prefixed("dst_")
    own = graph.edge_table.prefixed("edge_")
    return _sorted(own.rows, {**src.columns, **dst.columns, **own.columns})


def _graph_attributes(graph: Graph) -> Table:
    counts = {"!vertex_count": ops.count(graph.vertices)}
    if graph.edge_bundle:
        counts["!edge_count"] = ops.count(graph.edges.rows)
    if links := graph.links:
        counts["!belongsToEdges"] = ops.count(links.rows)
        counts["!coverage"] = ops.count(ops.group([links.src]).keys[0].rows)
        counts["!nonEmpty"] = ops.count(ops.group([links.dst]).keys[0].rows)
    return _sorted(ONE, {**counts, **graph.graph_attributes})


def _belongs_to(base: Graph, segments: Graph) -> Table:
    links = segments.parent_links
    members = ops.take_table(base.vertex_table, links.src).prefixed("base_")
    owners = ops.take_table(segments.vertex_table, links.dst).prefixed("segment_")
    return _sorted(links.rows, {**members.columns, **owners.columns})
