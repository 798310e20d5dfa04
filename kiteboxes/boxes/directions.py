"""What the `direction` parameters of boxes mean."""

from dataclasses import replace
from typing import Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations.spans import spans
from kiteboxes.state import Graph

EdgeDirection = Literal["all edges", "incoming edges", "outgoing edges"]
NeighborDirection = Literal["in-neighbors", "out-neighbors", "all neighbors", "symmetric neighbors"]
Direction = Literal[EdgeDirection, "symmetric edges", NeighborDirection]


def flowing(graph: Graph, direction: EdgeDirection) -> Graph:
    """The graph as it is, with every edge flipped, or with a flipped copy after all the edges."""
    edges = graph.edges
    if direction == "outgoing edges":
        return graph
    if direction == "incoming edges":
        return graph.with_edges(edges.reversed(), graph.edge_attributes)
    both = EdgeBundle(ops.concat([edges.src, edges.dst]), ops.concat([edges.dst, edges.src]))
    return graph.with_edges(both, {n: ops.concat([a, a]) for n, a in graph.edge_attributes.items()})


def seen_from(graph: Graph, direction: Direction) -> Graph:
    """The graph with an edge v->u for each time that v sees u in that direction.

    Edge attributes follow only for the three `EdgeDirection`s.
    """
    match direction:
        case "all edges" | "incoming edges" | "outgoing edges":
            return flowing(graph, direction)
        case "out-neighbors":
            edges = distinct_edges(graph.edges)
        case "in-neighbors":
            edges = distinct_edges(graph.edges).reversed()
        case "all neighbors":
            edges = distinct_edges(flowing(graph.with_edges(graph.edges), "all edges").edges)
        case "symmetric edges" | "symmetric neighbors":
            edges = _mutual(graph.edges, once=direction == "symmetric neighbors")
    return graph.with_edges(edges)


def group_edges(*bundles: EdgeBundle) -> tuple[EdgeBundle, tuple[Positions, ...]]:
    """One edge per (source, destination), in that order, and which one each given edge is."""
    groups = ops.group(*([edges.src, edges.dst] for edges in bundles))
    src, dst = groups.keys
    assert isinstance(src, Positions)
    assert isinstance(dst, Positions)
    return EdgeBundle(src, dst), groups.members


def distinct_edges(edges: EdgeBundle) -> EdgeBundle:
    return group_edges(edges)[0]


def undirected_edges(edges: EdgeBundle) -> EdgeBundle:
    """One edge for each pair of neighbors, from the earlier vertex. Loops stay."""
    low, high = (
        ops.derive_positions(end("a", "b"), edges.rows, edges.source, a=edges.src, b=edges.dst)
        for end in (pl.min_horizontal, pl.max_horizontal)
    )
    return distinct_edges(EdgeBundle(low, high))


def _mutual(edges: EdgeBundle, once: bool) -> EdgeBundle:
    pairs, (forth, back) = group_edges(edges, edges.reversed())
    times = pl.min_horizontal("forth", "back")
    counts = {"forth": ops.tally(forth), "back": ops.tally(back)}
    if once:
        return ops.take_edges(pairs, ops.select(ops.derive(times > 0, pairs.rows, **counts)))
    origin, _ = spans(pairs.src, ops.derive(times, pairs.rows, **counts), "edges")
    return ops.take_edges(pairs, origin)


def with_known_direction(context: Context, graph: Graph) -> Graph:
    """For imports: reads the graph attribute `directed`, so that planning can go by it."""
    marked = graph.graph_attributes.get("directed")
    if marked and marked.dtype == pl.Boolean and context.fetch(marked) is False:
        return replace(graph, directed=False)
    return graph
