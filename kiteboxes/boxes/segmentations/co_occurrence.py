"""Boxes that connect what has something in common: segments, members or neighbors."""

from typing import Annotated, Literal, cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, Range, VertexAttribute, box
from kiteboxes.boxes.shared import literals
from kiteboxes.boxes.shared.directions import distinct_edges, flowing, group_edges
from kiteboxes.boxes.shared.segment_links import chain, find_in, where
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute, EdgeBundle, Positions
from kiteboxes.operations import aggregators
from kiteboxes.operations.spans import Sample, matches, spans
from kiteboxes.state import Graph, Segmentation

SRC, DST, N = pl.col("src"), pl.col("dst"), pl.col("n")
AtLeast = Annotated[int, Range(low=0)]


@box("Create edges from co-occurrence", Category.USE_SEGMENTATION)
def create_edges_from_co_occurrence(graph: Segmentation, *, loops: bool = True) -> Graph:
    """Replaces the base graph's edges with one from each member of a segment to each member.

    A segment of k members gives k*k edges, and vertices that share several segments get parallel
    edges. The segment's attributes become the edge attributes `<segmentation>_<attribute>`. A
    result that cannot fit is refused with its size. It runs partitioned.

    Args:
        loops: Whether each member also gets an edge to itself.
    """
    links = graph.links
    pairs = ops.join(links.dst, links.dst)
    segment = ops.take_table(graph.segments.vertex_table, ops.take(links.dst, pairs.src))
    base = graph.base.with_edges(_ends(pairs, links), segment.prefixed(f"{graph.name}_").columns)
    return graph.with_base(base if loops else base.pull_edges(where(base.edges, SRC != DST)))


@box("Sample edges from co-occurrence", Category.USE_SEGMENTATION)
def sample_edges_from_co_occurrence(
    graph: Segmentation,
    *,
    probability: Annotated[float, Range(low=0, high=1)] = 0.001,
    loops: bool = True,
    seed: int = 0,
) -> Graph:
    """Replaces the base graph's edges with a random sample of the pairs that share a segment.

    Each ordered pair is taken independently, at most once, however many segments it shares. That
    number is the edge attribute `multiplicity`. The pairs that are left out cost no time, so huge
    segments are fine. It runs partitioned.

    Args:
        probability: The chance of each pair.
        loops: Whether a vertex can be paired with itself.
        seed: Decides the sample.
    """
    links = distinct_edges(graph.links)
    drawn = matches(links.dst, links.dst, "pairs", Sample(probability, seed))
    pairs = _ends(drawn, links)
    tried, pair = chain(pairs, links, "pairs")
    shared = where(tried, pl.col("link").is_not_null(), link=find_in(tried, links))
    pair, segment = ops.take(pair, shared), ops.take(tried.dst, shared)
    # A pair has had a chance in each segment that it shares. Only that in the first one counts.
    counts = pl.col("drawn_in") == pl.col("first")
    kept = where(
        pairs,
        counts if loops else counts & (SRC != DST),
        drawn_in=ops.take(links.dst, drawn.src),
        first=aggregators.minimum(pair, segment),
    )
    base = graph.base.with_edges(pairs, {"multiplicity": ops.tally(pair)})
    return graph.with_base(base.pull_edges(kept))


@box("Create edges from set overlaps", Category.USE_SEGMENTATION)
def create_edges_from_set_overlaps(graph: Segmentation, *, min_overlap: AtLeast = 3) -> Graph:
    """Replaces the segmentation's edges with one each way between segments that share members.

    The edge attribute `Overlap size` is the number of shared members. The time grows with the
    square of each vertex's number of segments. It runs partitioned.

    Args:
        min_overlap: The fewest shared members that make an edge.
    """
    edges, merged, _ = _sharing(distinct_edges(graph.links.reversed()))
    size = ops.tally(merged)
    segments = graph.segments.with_edges(edges, {"Overlap size": size})
    kept = segments.pull_edges(where(edges, min_overlap <= N, n=size))
    return graph.with_segments(flowing(kept, "all edges"))


@box("Project bipartite graph", Category.STRUCTURE, lynxkite=[])
def project_bipartite_graph(
    context: Context,
    graph: Graph,
    *,
    onto: Literal["sources", "destinations"] = "sources",
    side: VertexAttribute | None = None,
    value: str | None = None,
    weighting: Literal["count", "jaccard", "collaboration"] = "count",
    min_shared: AtLeast = 1,
    both_ways: bool = True,
    name: Name = "weight",
) -> Graph:
    """Keeps one side of a two-sided graph, and connects its vertices that share a neighbor.

    From people and the films they saw, it makes the graph of people who saw the same films.
    Parallel edges count once, and old edge attributes play no part. The time grows with the square
    of the other side's degrees, and a result that cannot fit is refused with its size. It runs
    partitioned.

    Args:
        onto: The side to keep, if edges lead from one side to the other: the vertices that they
            start at, or those that they end at.
        side: In place of `onto`, a vertex attribute that tells the sides apart. Direction is then
            ignored, and edges within a side are left out and reported. An undirected graph needs
            this.
        value: The value of `side` on the vertices to keep. For a Boolean, it is true by default.
        weighting: The strength of a new edge: the number of shared neighbors, that divided by the
            number of neighbors of either end, or the sum of 1 / (degree - 1) over the shared ones.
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
    edges, merged, link = _sharing(links)
    shared = weight = ops.tally(merged)
    if weighting == "jaccard":
        a, b = (ops.take(ops.tally(links.src), end) for end in (edges.src, edges.dst))
        weight = ops.derive(N / (pl.col("a") + pl.col("b") - N), edges.rows, n=shared, a=a, b=b)
    elif weighting == "collaboration":
        share = ops.derive(1 / (N - 1), graph.vertices, n=ops.tally(links.dst))
        weight = aggregators.total(merged, ops.take(ops.take(share, links.dst), link))
    projected = graph.with_edges(edges, {name: weight}, directed=False)
    if min_shared > 1:
        projected = projected.pull_edges(where(edges, min_shared <= N, n=shared))
    projected = projected.filter_vertices(on_side)
    return flowing(projected, "all edges") if both_ways and graph.directed else projected


def _ends(pairs: EdgeBundle, links: EdgeBundle) -> EdgeBundle:
    """Pairs of links as edges between their sources."""
    return EdgeBundle(ops.take(links.src, pairs.src), ops.take(links.src, pairs.dst))


def _sharing(links: EdgeBundle) -> tuple[EdgeBundle, Positions, Positions]:
    """An edge a->b, with a < b, for the sources that share a target. `links` are distinct, sorted.

    Also, for each time that two do so: their edge, and a link to the shared target.
    """
    order = ops.sort([links.dst], [False])
    target, own = ops.take(links.dst, order), ops.own_positions(order.rows)
    stop = ops.take(aggregators.maximum(target, own), target)
    bounds = {"own": own, "stop": stop}
    start, length = (
        ops.derive(bound, order.rows, **bounds)
        for bound in (pl.col("own") + 1, pl.col("stop") - pl.col("own"))
    )
    earlier, later = spans(start, length, "pairs", order.rows)
    pairs = EdgeBundle(earlier, cast(Positions, later))
    edges, (merged,) = group_edges(_ends(pairs, ops.take_edges(links, order)))
    return edges, merged, ops.take(order, earlier)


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
    both = flowing(graph.with_edges(ops.take_edges(edges, across)), "all edges").edges
    return distinct_edges(ops.take_edges(both, ops.select(ops.take(on_side, both.src))))
