"""Boxes that compute the diameter and the effective diameter."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, Range, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network
from kiteboxes.boxes.shared.numbers import NonNegative, PositiveInt
from kiteboxes.kernels.algorithms import diameter
from kiteboxes.kernels.algorithms.diameter import effective_diameter
from kiteboxes.kernels.graph.work_estimates import Sampling
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Compute diameter", Category.GRAPH_COMPUTATION)
def compute_diameter(
    graph: Graph,
    *,
    name: Name = "diameter",
    max_error: NonNegative | None = None,
    run_anyway: bool = False,
) -> Graph:
    """Finds the most hops that a shortest path needs, and bounds on that number.

    Direction, weights, loops and parallel edges play no part. If there are several components, the
    largest of their diameters counts. Without vertices it is undefined.

    It searches from chosen vertices until the bounds meet, on one machine. A few dozen searches are
    enough for most graphs. A graph that looks the same from every vertex, such as a long ring,
    needs one search per vertex. So by default, after about a minute's work, it settles for bounds
    within 10%. The diameter itself is undefined if they have not met. If the rest would take over
    an hour, the box says so instead.

    Args:
        name: The new graph attribute. The bounds are `<name>_lower` and `<name>_upper`.
        max_error: Above 0, NetworKit gives only the bounds, however long that takes, and the upper
            may exceed the lower by this share. With 1, a few searches are always enough. With 0,
            the box gives only the diameter, at any cost.
        run_anyway: Go on even if it would take hours.
    """
    if max_error:
        op = ops.isolated(diameter.approximate_diameter, plain_network(graph), max_error)
    else:
        op = stoppable(diameter.diameter, plain_network(graph), max_error == 0, run_anyway)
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
    approximations: PositiveInt = 64,
    seed: int = 0,
    run_anyway: RunAnyway = False,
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
    """
    samples = approximations if algorithm == "estimate" else None
    sampling = Sampling(samples, seed, run_anyway, "Choose the algorithm 'estimate'")
    op = stoppable(effective_diameter, plain_network(graph), ratio, sampling)
    return graph.with_graph_attributes({name: op.scalar("hops", pl.Float64)})
