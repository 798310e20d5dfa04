"""Choosing the vertices and edges that a view shows."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.directions import followed, group_edges
from kiteboxes.boxes.filter_language import filter_expression
from kiteboxes.metagraph import Attribute, Positions, Table
from kiteboxes.state import Graph

LEAST = ops.Aggregator(pl.col("x").min(), {"x": pl.col("x").min()})
_FIRST = ops.Aggregator(pl.col("x").first(), {"x": pl.col("x").first()})


def with_edges(graph: Graph) -> Graph:
    """A graph that has only vertices can be drawn too."""
    return (
        graph
        if graph.edge_bundle
        else graph.with_edges(ops.no_edges(graph.vertices, graph.vertices))
    )


def find_centers(graph: Graph, filters: dict[str, str], search: str) -> Attribute | None:
    """True on the vertices that pass all filters and have the text. None if nothing is asked."""
    numbered = {str(i): pair for i, pair in enumerate(graph.vertex_attributes.items())}
    tests = [
        filter_expression(filters[name], attribute.dtype, pl.col(i))
        for i, (name, attribute) in numbered.items()
        if filters.get(name, "").strip()
    ]
    if search:
        has = [
            pl.col(i).cast(pl.String).str.to_lowercase().str.contains(search.lower(), literal=True)
            if attribute.dtype == pl.String
            else pl.col(i).cast(pl.String) == search
            for i, (name, attribute) in numbered.items()
            if attribute.dtype == pl.String
            or (name == graph.key and not attribute.dtype.is_nested())
        ]
        tests.append(pl.any_horizontal(False, *has))
    inputs = {i: attribute for i, (_, attribute) in numbered.items()}
    return ops.derive(pl.all_horizontal(tests), graph.vertices, **inputs) if tests else None


def count_hops(
    graph: Graph, centers: Attribute | None, radius: int, key: Attribute, expanded: list[str]
) -> Attribute:
    """Each vertex's distance from the centers, or null if it is not to be shown."""
    rows, edges = graph.vertices, graph.edges

    def spread(hops: Attribute, onto: Attribute) -> Attribute:
        ahead = ops.aggregate(LEAST, edges.dst, x=ops.take(hops, edges.src))
        behind = ops.aggregate(LEAST, edges.src, x=ops.take(hops, edges.dst))
        nearest = pl.min_horizontal("onto", pl.col("ahead") + 1, pl.col("behind") + 1)
        return ops.derive(nearest, rows, onto=onto, ahead=ahead, behind=behind)

    if centers is None:
        hops = ops.derive(pl.lit(0), rows)
    else:
        hops = ops.derive(pl.when("center").then(0), rows, center=centers)
        for _ in range(radius):
            hops = spread(hops, hops)
    if expanded:  # What the user asked to see comes before anything else.
        opened = ops.derive(pl.when(pl.col("key").is_in(expanded)).then(-2), rows, key=key)
        hops = spread(
            opened, ops.derive(pl.coalesce("opened", "hops"), rows, opened=opened, hops=hops)
        )
    return hops


def nearest_vertices(
    graph: Graph, hops: Attribute, position: Attribute | None, limit: int
) -> Positions:
    """The vertices to draw, in their own order."""
    rows, wanted = graph.vertices, pl.col("hops").is_not_null()
    if position:
        placed = [
            pl.col("position").list.get(i, null_on_oob=True).cast(pl.Float64).is_finite()
            for i in (0, 1)
        ]
        wanted = pl.all_horizontal(wanted, *placed)
    candidates = ops.select(ops.derive(wanted, rows, hops=hops, position=position or hops))
    degree = ops.derive(
        pl.col("a") + pl.col("b"), rows, a=ops.tally(graph.edges.src), b=ops.tally(graph.edges.dst)
    )
    order = ops.sort([ops.take(hops, candidates), ops.take(degree, candidates)], [False, True])
    first = ops.take(candidates, ops.take(order, ops.slice_rows(order.rows, 0, limit)))
    return ops.take(first, ops.sort([first], [False]))


def merged_edges(graph: Graph, width: str | None, color: str | None, limit: int) -> Table:
    pairs, [members] = group_edges(followed(graph).edges)
    columns = {"src": pairs.src, "dst": pairs.dst, "count": ops.tally(members)}
    if width:
        given = graph.edge_attributes[width]
        widths = ops.derive(pl.col("x").cast(pl.Float64), given.rows, x=given)
        columns["width"] = ops.aggregate(ops.FLOAT_SUM, members, x=widths)
    if color:
        columns["edge_color"] = ops.aggregate(_FIRST, members, x=graph.edge_attributes[color])
    order = ops.sort([columns.get("width", columns["count"])], [True])
    return ops.take_table(
        Table.of(**columns), ops.take(order, ops.slice_rows(order.rows, 0, limit))
    )
