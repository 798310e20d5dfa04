"""Boxes that treat a graph as points in a hyperbolic disk."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, NumericVertexAttribute, Range, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.boxes.shared.hyperbolic import Exponent, finite_coordinates, with_coordinates
from kiteboxes.kernels.algorithms import hyperbolic
from kiteboxes.kernels.algorithms.hyperbolic import PROBABILITY
from kiteboxes.metagraph import Attribute, EdgeBundle
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Map hyperbolic coordinates", Category.GRAPH_COMPUTATION)
def map_hyperbolic_coordinates(graph: Graph, *, seed: int = 0) -> Graph:
    """Places the vertices in a hyperbolic disk, as `radial` and `angular`, with neighbors close.

    Vertices of higher degree are nearer the center, and the earlier vertex wins a tie. The largest
    component is spaced evenly from 0 to 2 pi, in an order that keeps neighbors together, and the
    others are laid over it side by side. It suits scale-free graphs with many triangles. Direction,
    weights, loops and parallel edges play no part. It takes nearly linear time, on one machine.

    Args:
        seed: Breaks ties between angles.
    """
    return with_coordinates(
        graph, stoppable(hyperbolic.map_coordinates, plain_network(graph), seed)
    )


@box("Compute hyperbolic edge probability", Category.GRAPH_COMPUTATION)
def compute_hyperbolic_edge_probability(
    graph: Graph,
    *,
    radial: NumericVertexAttribute,
    angular: NumericVertexAttribute,
    temperature: Annotated[float, Range(above=0, high=0.99)] | None = None,
    exponent: Exponent | None = None,
) -> Graph:
    """Gives each edge `hyperbolic_edge_probability`: how likely it is, given where its ends lie.

    It is the chance that the source would link to the destination in the popularity x similarity
    model, so an edge and its reverse can differ. The source of an undirected edge is its end that
    is further from the center. It is undefined if an end lacks a finite coordinate, and 1 for equal
    angles, as on a loop. Weights play no part, and each parallel edge counts in the mean degree. It
    runs partitioned, apart from ranking the radii and guessing the temperature, which counts
    triangles on one machine.

    Args:
        radial: Each vertex's distance from the center.
        angular: Each vertex's angle, in radians.
        temperature: Near 0, edges are certain up to some distance and impossible beyond. By
            default, it is guessed from the clustering coefficient.
        exponent: 1 / (g - 1), if degrees follow a power law with the exponent g. By default, it is
            guessed from the out-degrees.
    """
    arcs = seen_from(graph).edges
    radius, angle = finite_coordinates(graph, radial, angular)
    rank = ops.derive(pl.col("r").rank("ordinal"), graph.vertices, r=radius)
    edges = graph.edges if graph.directed else _inwards(graph.edges, rank)
    guesses = {
        "temperature": (
            temperature,
            stoppable(hyperbolic.guess_temperature, plain_network(seen_from(graph))),
        ),
        "exponent": (exponent, ops.gathered(hyperbolic.guess_exponent, ops.tally(arcs.src))),
    }
    constants = {
        name: guess.scalar(name, pl.Float64) if given is None else ops.literal(given, pl.Float64)
        for name, (given, guess) in guesses.items()
    }
    counts = {"edges": ops.count(arcs.rows), "vertices": ops.count(graph.vertices)}
    probability = ops.derive(
        hyperbolic.edge_probability(),
        edges.rows,
        rank=ops.take(rank, edges.src),
        radial=ops.take(radius, edges.dst),
        src_angle=ops.take(angle, edges.src),
        dst_angle=ops.take(angle, edges.dst),
        degree=ops.derive_scalar(pl.col("edges") / pl.col("vertices"), **counts),
        **constants,
    )
    return graph.with_edge_attributes({PROBABILITY: probability})


def _inwards(edges: EdgeBundle, rank: Attribute) -> EdgeBundle:
    """Points each edge away from its end of higher rank, as the model links new vertices to old."""
    ranks = {"a": ops.take(rank, edges.src), "b": ops.take(rank, edges.dst)}
    outer = pl.when(pl.col("a") > pl.col("b")).then("own").otherwise("other")
    src, dst = (
        ops.derive_positions(outer, edges.rows, edges.source, own=own, other=other, **ranks)
        for own, other in [(edges.src, edges.dst), (edges.dst, edges.src)]
    )
    return EdgeBundle(src, dst)
