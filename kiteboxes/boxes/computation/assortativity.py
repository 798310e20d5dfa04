"""The box that computes assortativity."""

from typing import cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, NumericVertexAttribute, box
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.boxes.shared.edges import without_loops
from kiteboxes.kernels.columns.aggregate_functions import merging, partial
from kiteboxes.kernels.sql.calling import call
from kiteboxes.kernels.sql.numbers import divide
from kiteboxes.metagraph import Attribute, EdgeBundle, Scalar, VertexSet
from kiteboxes.operations.aggregation import Measure, summary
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
    if attribute is None:
        return graph.with_graph_attributes({name: _degree_correlation(counted.edges)})
    values = graph.vertex_attributes[attribute]
    x, y = ops.take(values, counted.edges.src), ops.take(values, counted.edges.dst)
    return graph.with_graph_attributes({name: correlation(x, y)})


def _degree_correlation(edges: EdgeBundle) -> Scalar:
    """From sums of integers, which 128 bits hold exactly for degrees of up to two billion.

    A vertex is at an end of as many edges as its degree, so only one sum goes over the edges.
    """
    leaving, entering = ops.tally(edges.src), ops.tally(edges.dst)
    x, y = pl.col("x").cast(pl.Int128), pl.col("y").cast(pl.Int128)
    terms = {"n": x, "x": x * x, "y": y * y, "xx": x * x * x, "yy": y * y * y}
    sums = {name: _sum(term, edges.source, x=leaving, y=entering) for name, term in terms.items()}
    at_ends = {"x": ops.take(leaving, edges.src), "y": ops.take(entering, edges.dst)}
    sums["xy"] = _sum((pl.col("x") * pl.col("y")).cast(pl.Int128), edges.rows, **at_ends)

    def comoment(a: str, b: str) -> pl.Expr:
        return (pl.col("n") * pl.col(a + b) - pl.col(a) * pl.col(b)).cast(pl.Float64)

    spread = (comoment("x", "x") * comoment("y", "y")).sqrt()
    pearson = call(divide, pl.Float64, comoment("x", "y"), spread).clip(-1, 1)
    return ops.derive_scalar(pearson, **sums)


def _sum(term: pl.Expr, rows: VertexSet, **inputs: Attribute) -> Scalar:
    total = Measure(merging(partial(term.sum(), pl.Expr.sum)), inputs)
    return cast(Scalar, summary(rows, {}, total=total)["total"])


def _with_known_ends(context: Context, graph: Graph, attribute: str) -> Graph:
    values, edges = graph.vertex_attributes[attribute], graph.edges
    ends = {"a": ops.take(values, edges.src), "b": ops.take(values, edges.dst)}
    finite = pl.all_horizontal(pl.col(end).cast(pl.Float64).is_finite() for end in ends)
    unknown = ops.derive(~finite, edges.rows, **ends)
    reason = f"{attribute!r} is undefined or not finite at an end"
    return graph.filter_edges(context.drop_edges(reason, graph, unknown, all_may_go=True))
