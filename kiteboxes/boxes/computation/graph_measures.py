"""Boxes that describe a whole graph by one number."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, NumericVertexAttribute, Range, box
from kiteboxes.boxes.shared.algorithm_input import Count, plain_network
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.kernels.algorithms import diameter
from kiteboxes.kernels.columns import exact_sums
from kiteboxes.kernels.graph.work_estimates import Sampling
from kiteboxes.metagraph import Attribute, Scalar
from kiteboxes.operations.stoppable import stoppable
from kiteboxes.state import Graph


@box("Compute diameter", Category.GRAPH_COMPUTATION)
def compute_diameter(
    graph: Graph,
    *,
    name: Name = "diameter",
    max_error: Annotated[float, Range(low=0)] | None = None,
    run_anyway: bool = False,
) -> Graph:
    """Finds the most hops that a shortest path needs, and bounds on that number.

    Direction, weights, loops and parallel edges play no part. Of several components, the widest
    counts. Without vertices it is undefined.

    It searches from chosen vertices until the bounds meet, on one machine. A few dozen searches do
    for most graphs, but one that looks alike from everywhere, such as a long ring, needs one per
    vertex. So by default, after about a minute's work, it settles for bounds within 10%. The
    diameter itself is undefined if they have not met. If the rest would take over an hour, the box
    says so instead.

    Args:
        name: The new graph attribute. The bounds are `<name>_lower` and `<name>_upper`.
        max_error: Gives only the bounds, of which the upper may exceed the lower by this share.
            With 1, one search is always enough. With 0, it gives only the diameter, at any cost.
        run_anyway: Go on even if it would take hours.
    """
    op = stoppable(diameter.diameter_bounds, plain_network(graph), max_error, run_anyway)
    lower, upper = (op.scalar(end, pl.Int64) for end in ("lower", "upper"))
    met = pl.when(pl.col("lower") == pl.col("upper")).then("lower")
    exact = {} if max_error else {name: ops.derive_scalar(met, lower=lower, upper=upper)}
    bounds = {} if max_error == 0 else {f"{name}_lower": lower, f"{name}_upper": upper}
    return graph.with_graph_attributes(exact | bounds)


@box("Compute effective diameter", Category.GRAPH_COMPUTATION)
def compute_effective_diameter(
    graph: Graph,
    *,
    name: Name = "effective diameter",
    ratio: Annotated[float, Range(high=1, above=0)] = 0.9,
    algorithm: Literal["estimate", "exact"] = "estimate",
    approximations: Count = 64,
    seed: int = 0,
    run_anyway: bool = False,
) -> Graph:
    """Finds how many hops a vertex needs, on average, to reach most of its component.

    A vertex counts itself as reached, but needs at least one hop. Isolated vertices are left out,
    so without edges it is undefined. Direction, weights, loops and parallel edges play no part. The
    exact value takes one search per vertex, on one machine. If that would take over an hour, the
    box says so instead.

    Args:
        name: The new graph attribute.
        ratio: The share of its component that a vertex must reach.
        algorithm: Average over a random sample of the vertices, or over all.
        approximations: The size of that sample.
        seed: Decides the sample.
        run_anyway: Start even if it would take hours.
    """
    samples = approximations if algorithm == "estimate" else None
    sampling = Sampling(samples, seed, run_anyway, "Choose the algorithm 'estimate'")
    op = stoppable(diameter.effective_diameter, plain_network(graph), ratio, sampling)
    return graph.with_graph_attributes({name: op.scalar("hops", pl.Float64)})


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
    edges = seen_from(known, "outgoing edges" if directed else "all neighbors").edges
    if not directed:
        differ = ops.derive(pl.col("a") != pl.col("b"), edges.rows, a=edges.src, b=edges.dst)
        edges = ops.take_edges(edges, ops.select(differ))
    x, y = (
        ops.take(ops.tally(end) if attribute is None else graph.vertex_attributes[attribute], end)
        for end in (edges.src, edges.dst)
    )
    return graph.with_graph_attributes({name: _correlation(x, y)})


def _with_known_ends(context: Context, graph: Graph, attribute: str) -> Graph:
    values, edges = graph.vertex_attributes[attribute], graph.edges
    ends = {"a": ops.take(values, edges.src), "b": ops.take(values, edges.dst)}
    finite = pl.all_horizontal(pl.col(end).cast(pl.Float64).is_finite() for end in ends)
    unknown = ops.derive(~finite, edges.rows, **ends)
    reason = f"{attribute!r} is undefined or not finite at an end"
    return graph.filter_edges(context.drop_edges(reason, graph, unknown, all_may_go=True))


def _correlation(x: Attribute, y: Attribute) -> Scalar:
    """In two passes, since sums of raw squares lose values such as timestamps to rounding."""
    number = {name: pl.col(name).cast(pl.Float64) for name in "xy"}
    lowest = {
        f"least_{name}": ops.aggregate_all(
            ops.Aggregator(pl.col("low").min(), {"low": value.min()}), x=x, y=y
        )
        for name, value in number.items()
    }
    x, y = (
        ops.derive(value - pl.col(f"least_{name}"), x.rows, x=x, y=y, **lowest)
        for name, value in number.items()
    )
    a, b = pl.col("x"), pl.col("y")
    terms = {"x": a, "y": b, "xx": a * a, "yy": b * b, "xy": a * b}
    mean = {name: exact_sums.merged(pl.col(name)) / pl.col("n").sum() for name in terms}
    spread = (mean["xx"] - mean["x"] ** 2).sqrt() * (mean["yy"] - mean["y"] ** 2).sqrt()
    pearson = ((mean["xy"] - mean["x"] * mean["y"]) / spread).fill_nan(None).clip(-1, 1)
    sums = {name: exact_sums.partial(term) for name, term in terms.items()}
    sums["n"] = pl.len().cast(pl.Int64)
    return ops.aggregate_all(ops.Aggregator(pearson, sums), x=x, y=y)
