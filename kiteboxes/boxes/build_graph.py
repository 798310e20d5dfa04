"""Boxes that make graphs from tables, from attributes and from nothing."""

from dataclasses import replace
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Column, Context, Range, VertexAttribute, box
from kiteboxes.boxes.shaping.filters import discard_loop_edges
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations.matching import match_rows
from kiteboxes.operations.shaping.columns import ordinals
from kiteboxes.operations.tables.spellings import as_written
from kiteboxes.state import Graph, Table


@box("Use table as vertices", Category.BUILD_GRAPH)
def use_table_as_vertices(table: Table) -> Graph:
    """Makes a graph with one vertex per row, one attribute per column, and no edges."""
    return Graph(table.rows, table.columns, key="id")


@box("Use table as graph", Category.BUILD_GRAPH)
def use_table_as_graph(
    context: Context, table: Table, *, src: Column, dst: Column, directed: bool = True
) -> Graph:
    """Makes a graph with one edge per row, and one vertex per distinct value at either end.

    That value is the vertex attribute `id`, and the vertices are in its order. Every column
    becomes an edge attribute. Loops and parallel edges stay. A row with an empty end makes no
    edge and is reported, but its other end is still a vertex.

    Args:
        src: The column with each edge's source.
        dst: The column with each edge's destination.
        directed: If not, each row is one edge that leads both ways.
    """
    ends = as_written([table[src], table[dst]])
    if any(end.dtype.is_float() for end in ends):
        context.notes.append(
            "The ids are decimal numbers, so 1.1 and 1.10 are one vertex. If they are not, import "
            "these columns as text."
        )
    groups = ops.group(*([key] for key in ops.comparable(ends)))
    vertices = Graph(groups.keys[0].rows, {"id": groups.keys[0]}, key="id")
    return _with_rows_as_edges(
        context, vertices, table, groups.members, directed, "an end is empty"
    )


@box("Use table as edges", Category.BUILD_GRAPH)
def use_table_as_edges(
    context: Context,
    graph: Graph,
    table: Table,
    *,
    attr: VertexAttribute,
    src: Column,
    dst: Column,
    directed: bool = True,
) -> Graph:
    """Replaces the graph's edges with one edge per row of the table.

    Every column becomes an edge attribute. Keys of different types are matched as text. A row
    whose end is empty or matches no vertex makes no edge and is reported.

    Args:
        attr: The vertex attribute that the two columns refer to. Its values must be unique.
        src: The column with each edge's source.
        dst: The column with each edge's destination.
        directed: If not, each row is one edge that leads both ways.
    """
    key = graph.vertex_attributes[attr]
    ends = ops.look_up(key, [table[src], table[dst]], name=f"The vertex attribute {attr!r}")
    return _with_rows_as_edges(
        context, replace(graph, key=attr), table, tuple(ends), directed, "an end matches no vertex"
    )


def _with_rows_as_edges(
    context: Context,
    graph: Graph,
    table: Table,
    ends: tuple[Positions, ...],
    directed: bool,
    reason: str,
) -> Graph:
    src, dst = ends
    incomplete = pl.col("src").is_null() | pl.col("dst").is_null()
    kept = ops.select(
        context.drop(reason, table, ops.derive(incomplete, table.rows, src=src, dst=dst))
    )
    edges = EdgeBundle(ops.take(src, kept), ops.take(dst, kept))
    return graph.with_edges(edges, ops.take_table(table, kept).columns, directed=directed)


@box("Create vertices", Category.BUILD_GRAPH)
def create_vertices(*, size: Annotated[int, Range(0)] = 10) -> Graph:
    """Makes a graph without edges, whose vertices are numbered from 0 in the attribute `ordinal`.

    Args:
        size: The number of vertices.
    """
    ordinal = ordinals(size)
    return Graph(ordinal.rows, {"ordinal": ordinal}, key="ordinal")


@box("Connect vertices on attribute", Category.BUILD_GRAPH)
def connect_vertices_on_attribute(
    graph: Graph, *, from_attr: VertexAttribute, to_attr: VertexAttribute
) -> Graph:
    """Replaces the edges with one from A to B wherever A's `from_attr` equals B's `to_attr`.

    Undefined values match nothing, and those of different types are matched as text. If both are
    the same attribute, or one is a copy, each pair is connected both ways and there are no loops.
    The edges are ordered by source, then by destination.

    Args:
        from_attr: The attribute of each edge's source.
        to_attr: The attribute of each edge's destination.
    """
    keys = dict.fromkeys(graph.vertex_attributes[name] for name in (from_attr, to_attr))
    values = ops.comparable(list(keys))
    connected = graph.with_edges(EdgeBundle(*match_rows(values[:1], values[-1:], False)))
    return discard_loop_edges(connected) if len(keys) == 1 else connected
