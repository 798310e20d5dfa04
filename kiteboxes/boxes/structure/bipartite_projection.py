"""The box that projects a bipartite graph onto one of its sides."""

from typing import Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, VertexAttribute, box
from kiteboxes.boxes.shared import literals
from kiteboxes.boxes.shared.directions import distinct_edges, oriented
from kiteboxes.boxes.shared.edges import select_edges, sharing_a_target
from kiteboxes.boxes.shared.numbers import NonNegativeInt
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute, EdgeBundle
from kiteboxes.operations import aggregators
from kiteboxes.state import Graph

N = pl.col("n")


@box("Project bipartite graph", Category.STRUCTURE, lynxkite=[])
def project_bipartite_graph(
    context: Context,
    graph: Graph,
    *,
    onto: Literal["sources", "destinations"] = "sources",
    side: VertexAttribute | None = None,
    value: str | None = None,
    weighting: Literal["count", "jaccard", "collaboration"] = "count",
    min_shared: NonNegativeInt = 1,
    both_ways: bool = True,
    name: Name = "weight",
) -> Graph:
    """Keeps one side of a two-sided graph, and connects its vertices that share a neighbor.

    For example, from people and the films that they saw, it makes the graph of people who saw the
    same films. Parallel edges count once, and the old edge attributes play no part. It runs
    partitioned, in time that grows with the squared degrees of the other side. If the result cannot
    fit in memory, the error says how large it would be.

    Args:
        onto: The side to keep, if edges lead from one side to the other: the vertices that they
            start at, or those that they end at.
        side: In place of `onto`, a vertex attribute that tells the sides apart. Direction is then
            ignored, and edges within a side are left out and reported. An undirected graph needs
            this.
        value: The value of `side` on the vertices to keep. For a Boolean, it is true by default.
        weighting: The strength of a new edge. "count" is the number of shared neighbors. "jaccard"
            divides that by the number of vertices that are neighbors of either end.
            "collaboration" adds up 1 / (degree - 1) over the shared neighbors.
        min_shared: The fewest shared neighbors that make an edge.
        both_ways: Whether each pair of a directed graph gets an edge each way. If not, and in an
            undirected graph, it gets one undirected edge.
        name: The edge attribute for the strength.
    """
    if side is None and not graph.directed:
        raise KiteboxesError(
            "An undirected graph has no sources and destinations. Set `side` to a vertex attribute "
            "that tells the two sides apart, and `value` to its value on the side to keep."
        )
    if side is None:
        links = distinct_edges(graph.edges if onto == "sources" else graph.edges.reversed())
        on_side = ops.derive(N > 0, graph.vertices, n=ops.tally(links.src))
    else:
        on_side = _has_value(graph, side, value)
        links = _across(context, graph, on_side)
    edges, merged, link = sharing_a_target(links)
    shared = weight = ops.tally(merged)
    if weighting == "jaccard":
        a, b = (ops.take(ops.tally(links.src), end) for end in (edges.src, edges.dst))
        weight = ops.derive(N / (pl.col("a") + pl.col("b") - N), edges.rows, n=shared, a=a, b=b)
    elif weighting == "collaboration":
        share = ops.derive(1 / (N - 1), graph.vertices, n=ops.tally(links.dst))
        weight = aggregators.total(merged, ops.take(ops.take(share, links.dst), link))
    projected = graph.with_edges(edges, {name: weight}, directed=False)
    if min_shared > 1:
        projected = projected.pull_edges(select_edges(edges, min_shared <= N, n=shared))
    projected = projected.filter_vertices(on_side)
    return oriented(projected, "all edges") if both_ways and graph.directed else projected


def _has_value(graph: Graph, side: str, value: str | None) -> Attribute:
    sides = graph.vertex_attributes[side]
    if value is None and sides.dtype != pl.Boolean:
        raise KiteboxesError(f"Say which side to keep: set `value` to a value of {side!r}.")
    value = "true" if value is None else value
    equal = literals.one_of(pl.col("x"), sides.dtype, [value]).fill_null(False)
    message = f"No vertex has the {side!r} {value!r}. Set `value` to that of the side to keep."
    return ops.unless_none(ops.derive(equal, sides.rows, x=sides), message=message)


def _across(context: Context, graph: Graph, on_side: Attribute) -> EdgeBundle:
    """One link from each vertex on the side to each of its neighbors on the other."""
    edges = graph.edges
    sides = {"a": ops.take(on_side, edges.src), "b": ops.take(on_side, edges.dst)}
    within = ops.derive(pl.col("a") == pl.col("b"), edges.rows, **sides)
    across = ops.select(context.drop_edges("both ends are on one side", graph, within))
    both = oriented(graph.with_edges(ops.take_edges(edges, across)), "all edges").edges
    return distinct_edges(ops.take_edges(both, ops.select(ops.take(on_side, both.src))))
