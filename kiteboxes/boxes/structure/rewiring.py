"""Boxes that rearrange edges, or multiply vertices and edges."""

from dataclasses import replace
from typing import cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Name,
    NumericEdgeAttribute,
    NumericVertexAttribute,
    box,
)
from kiteboxes.boxes.shared.directions import distinct_edges, followed, seen_from
from kiteboxes.boxes.workflow.take_as_base import take_edges_as_vertices
from kiteboxes.metagraph import Attribute, EdgeBundle, Positions
from kiteboxes.operations.spans import spans
from kiteboxes.state import Graph, Table


@box("Add reversed edges", Category.STRUCTURE)
def add_reversed_edges(graph: Graph, *, distattr: str = "") -> Graph:
    """Adds a reversed copy of every edge, with the same attributes, after the originals.

    Loops and edges that already have an opposite are copied too. The result is directed.

    Args:
        distattr: If set, a new edge attribute that is 0 on the originals and 1 on the copies.
    """
    both = seen_from(graph, "all edges")
    marks = ops.concat([ops.derive(pl.lit(mark, pl.Int64), graph.edges.rows) for mark in (0, 1)])
    return both.with_edge_attributes({distattr: marks}) if distattr else both


@box("Reverse edge direction", Category.STRUCTURE)
def reverse_edge_direction(graph: Graph) -> Graph:
    """Swaps the ends of every edge. Attributes stay, and an undirected graph stays so."""
    return graph.with_edges(graph.edges.reversed(), graph.edge_attributes, directed=graph.directed)


@box("Replace edges with triadic closure", Category.STRUCTURE)
def replace_edges_with_triadic_closure(graph: Graph) -> Graph:
    """Replaces the edges with one from A to C for every path A, B, C.

    A and C may be the same, and several paths give parallel edges. Each edge attribute `x` becomes
    `ab_x` and `bc_x`. The new edges are ordered by their first edge, then by their second.

    In an undirected graph, a path has two different edges, and gives one undirected edge.
    """
    paths, closure = _two_step_paths(graph)
    first = ops.take_table(graph.edge_table, paths.src).prefixed("ab_")
    second = ops.take_table(graph.edge_table, paths.dst).prefixed("bc_")
    return graph.with_edges(closure, {**first.columns, **second.columns}, directed=graph.directed)


def _two_step_paths(graph: Graph) -> tuple[EdgeBundle, EdgeBundle]:
    """For each path A, B, C: its two edges, and its ends A and C."""
    edges = followed(graph).edges
    if graph.directed:
        paths = ops.join(edges.dst, edges.src)
        return paths, EdgeBundle(ops.take(edges.src, paths.src), ops.take(edges.dst, paths.dst))
    near, far = ops.concat([edges.src, edges.dst]), ops.concat([edges.dst, edges.src])
    edge = ops.concat([ops.own_positions(edges.rows)] * 2)
    meeting = ops.join(near, near)
    a, b = ops.take(edge, meeting.src), ops.take(edge, meeting.dst)
    once = ops.select(ops.derive(pl.col("a") < pl.col("b"), meeting.rows, a=a, b=b))
    once = ops.take(once, ops.sort([ops.take(a, once), ops.take(b, once)], [False, False]))
    ends = ops.take_edges(meeting, once)
    return (
        ops.take_edges(EdgeBundle(a, b), once),
        EdgeBundle(ops.take(far, ends.src), ops.take(far, ends.dst)),
    )


@box("Replace with edge graph", Category.STRUCTURE)
def replace_with_edge_graph(graph: Graph) -> Graph:
    """Makes the line graph: a vertex per edge, and an edge from e to f if e ends where f starts.

    A loop follows itself. The vertices have the attributes that Take edges as vertices gives. An
    undirected graph gives one undirected edge for each two edges that share a vertex.
    """
    paths, _ = _two_step_paths(graph)
    edges = paths if graph.directed else distinct_edges(paths)
    return take_edges_as_vertices(graph).with_edges(edges, directed=graph.directed)


@box("Split edges", Category.STRUCTURE)
def split_edges(
    context: Context, graph: Graph, *, rep: NumericEdgeAttribute, idx: Name = "index"
) -> Graph:
    """Replaces each edge with a number of copies, which keep its attributes.

    Args:
        rep: The number of copies, rounded down. An edge where it is undefined or below 1 is
            removed and reported.
        idx: A new edge attribute that numbers each edge's copies from 0.
    """
    origin, index = spans(None, _copy_counts(context, graph.edge_table, rep), "copies")
    return graph.pull_edges(origin).with_edge_attributes({idx: index})


@box("Split vertices", Category.STRUCTURE)
def split_vertices(
    context: Context, graph: Graph, *, rep: NumericVertexAttribute, idx: Name = "index"
) -> Graph:
    """Replaces each vertex with a number of copies, which keep its attributes and segments.

    An edge is repeated for every pair of copies of its two ends. The copies share the old key, so
    the result has none.

    Args:
        rep: The number of copies, rounded down. A vertex where it is undefined or below 1 is
            removed and reported.
        idx: A new vertex attribute that numbers each vertex's copies from 0.
    """
    times = _copy_counts(context, graph.vertex_table, rep)
    origin, index = spans(None, times, "copies")
    first_copy = ops.invert(origin)

    def spread(edges: EdgeBundle) -> tuple[EdgeBundle, Positions]:
        """An edge from each copy of the source, and the edge that it came from."""
        first, count = ops.take(first_copy, edges.src), ops.take(times, edges.src)
        edge, src = spans(first, count, "copies", origin.rows)
        return EdgeBundle(cast(Positions, src), ops.take(edges.dst, edge)), edge

    split = graph.with_new_vertices(ops.take_table(graph.vertex_table, origin))
    if graph.edge_bundle:
        half, from_old = spread(followed(graph).edges)
        edges, from_half = spread(half.reversed())
        attributes = ops.take_table(graph.edge_table, ops.take(from_old, from_half))
        split = split.with_edges(edges.reversed(), attributes.columns, directed=graph.directed)
    for name, segments in graph.segmentations.items():
        links, _ = spread(segments.parent_links)
        segments = segments.with_links(links, disjoint=segments.is_disjoint)
        split = split.with_segmentation(name, segments)
    if graph.links:
        split = replace(split, links=spread(graph.links.reversed())[0].reversed())
    return split.with_vertex_attributes({idx: index})


def _copy_counts(context: Context, items: Table, rep: str) -> Attribute:
    """Whole numbers from 0, but in the attribute's own type, so that infinity can be refused."""
    wanted = pl.col("rep")
    if not items[rep].dtype.is_integer():
        wanted = wanted.cast(pl.Float64).fill_nan(0).floor()
    times = ops.derive(wanted.fill_null(0).clip(0), items.rows, rep=items[rep])
    none = ops.derive(pl.col("times") == 0, items.rows, times=times)
    context.drop(f"{rep!r} is undefined or below 1", items, none, all_may_go=True)
    return times
