"""The box that computes assortativity."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, NumericVertexAttribute, box
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.boxes.shared.edges import without_loops
from kiteboxes.operations.aggregators import correlation
from kiteboxes.state import Graph


@box("Compute assortativity", Category.GRAPH_COMPUTATION)
def compute_assortativity(
    context: Context,
    graph: Graph,
    *,
    name: Name = "assortativity",
    attribute: NumericVertexAttribute | None = None,
    directed: bool = True,
) -> Graph:
    """Measures whether edges join similar vertices, from -1 for opposites to 1 for the same.

    It is Pearson's correlation of the values at the two ends of the edges. Edges with an end whose
    value is undefined or not finite are left out and reported. It is undefined if either end always
    has the same value. Weights play no part. It takes linear time and runs partitioned.

    Args:
        name: The new graph attribute.
        attribute: The values to compare. By default, the source's out-degree and the
            destination's in-degree, or the numbers of neighbors if not `directed`.
        directed: Every edge counts as it is, loops and parallel edges too, and an undirected one
            counts both ways. Turn this off to count each pair of neighbors once in each direction,
            and no loops.
    """
    known = graph if attribute is None else _with_known_ends(context, graph, attribute)
    counted = seen_from(known) if directed else without_loops(seen_from(known, "all neighbors"))
    x, y = (
        ops.take(ops.tally(end) if attribute is None else graph.vertex_attributes[attribute], end)
        for end in (counted.edges.src, counted.edges.dst)
    )
    return graph.with_graph_attributes({name: correlation(x, y)})


def _with_known_ends(context: Context, graph: Graph, attribute: str) -> Graph:
    values, edges = graph.vertex_attributes[attribute], graph.edges
    ends = {"a": ops.take(values, edges.src), "b": ops.take(values, edges.dst)}
    finite = pl.all_horizontal(pl.col(end).cast(pl.Float64).is_finite() for end in ends)
    unknown = ops.derive(~finite, edges.rows, **ends)
    reason = f"{attribute!r} is undefined or not finite at an end"
    return graph.filter_edges(context.drop_edges(reason, graph, unknown, all_may_go=True))
