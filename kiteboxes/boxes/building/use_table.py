"""Boxes that use a table as a graph, as its vertices or as its edges."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Column, Context, VertexAttribute, box
from kiteboxes.boxes.shared.keys import drop_unmatched, key_unless_set, with_key
from kiteboxes.metagraph import Attribute, EdgeBundle, Positions
from kiteboxes.operations.key_spellings import as_ids, as_label, as_matched
from kiteboxes.state import Graph, Table


@box("Use table as vertices", Category.BUILD_GRAPH)
def use_table_as_vertices(context: Context, table: Table, *, key: Column | None = None) -> Graph:
    """Makes a graph with one vertex per row, one attribute per column, and no edges.

    Args:
        key: The column by which other boxes and exports identify a vertex. Its values must be
            defined and unique, and they keep the spelling that they have in their file. By default,
            a column `id` is the key, and its values are checked only when a box relies on them.
    """
    graph = Graph(table.rows, table.columns)
    if key is None and "id" in table.columns:
        return with_key(context, graph, "id", checked=False)
    return graph if key is None else with_key(context, graph, key)


@box("Use table as graph", Category.BUILD_GRAPH)
def use_table_as_graph(
    context: Context, table: Table, *, src: Column, dst: Column, directed: bool = True
) -> Graph:
    """Makes a graph with one edge per row, and one vertex per distinct value at either end.

    The value becomes the key `id`, spelled as it is in the file, and the vertices are ordered by
    it. Every column becomes an edge attribute. Loops and parallel edges stay. A row with an empty
    or NaN end makes no edge and is reported, but its other end is still a vertex.

    Args:
        src: The column with each edge's source.
        dst: The column with each edge's destination.
        directed: Whether each edge leads one way. If not, each row is one edge in both directions.
    """
    ends = as_ids([table[src], table[dst]], context.fetch)
    table = table.with_columns({src: ends[0], dst: ends[1]})
    groups = ops.group(*([key] for key in ops.comparable(ends)), keep_blanks=False)
    vertices = Graph(groups.keys[0].rows, {"id": groups.keys[0]}, key="id")
    stays = context.drop("an end is empty", table, _lacks_an_end(groups.members))
    return _with_rows_as_edges(vertices, table, groups.members, stays, directed)


@box("Use table as edges", Category.BUILD_GRAPH)
def use_table_as_edges(
    context: Context,
    graph: Graph,
    table: Table,
    *,
    attr: VertexAttribute | None = None,
    src: Column,
    dst: Column,
    directed: bool = True,
) -> Graph:
    """Replaces the graph's edges with one edge per row of the table.

    Every column becomes an edge attribute. Keys of different types are matched as text. A row
    whose end is empty or matches no vertex makes no edge and is reported. It is an error if no
    row matches.

    Args:
        attr: The vertex attribute that the two columns refer to. Its values must be unique. By
            default it is the graph's key. A graph without a key gets this as its key.
        src: The column with each edge's source.
        dst: The column with each edge's destination.
        directed: Whether each edge leads one way. If not, each row is one edge in both directions.
    """
    attr = key_unless_set(graph, attr, "attr")
    given = graph.vertex_attributes[attr]
    key, *wanted = as_matched([given, table[src], table[dst]], context.fetch)
    ends = ops.look_up(key, wanted, name=f"The vertex attribute {attr!r}")
    if graph.key is None:
        keyed = graph.with_vertex_attributes({attr: as_label(given, context.fetch)})
        graph = replace(keyed, key=attr)
    table = table.with_columns({src: wanted[0], dst: wanted[1]})
    reason = "an end matches no vertex"
    stays = drop_unmatched(context, reason, table, _lacks_an_end(ends), (wanted[0], key))
    return _with_rows_as_edges(graph, table, ends, stays, directed)


def _lacks_an_end(ends: Sequence[Positions]) -> Attribute:
    incomplete = pl.col("src").is_null() | pl.col("dst").is_null()
    return ops.derive(incomplete, ends[0].rows, src=ends[0], dst=ends[1])


def _with_rows_as_edges(
    graph: Graph, table: Table, ends: Sequence[Positions], stays: Attribute, directed: bool
) -> Graph:
    (src, dst), kept = ends, ops.select(stays)
    edges = EdgeBundle(ops.take(src, kept), ops.take(dst, kept))
    return graph.with_edges(edges, ops.take_table(table, kept).columns, directed=directed)
