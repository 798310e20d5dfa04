"""Boxes that add edges by the popularity x similarity model in a hyperbolic disk."""

from collections.abc import Mapping
from typing import Annotated

import polars as pl

from kiteboxes.boxes.declare import Category, NumericVertexAttribute, Range, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.boxes.shared.edges import (
    DST,
    SRC,
    select_edges,
    with_edges_or_empty,
    with_more_edges,
)
from kiteboxes.boxes.shared.hyperbolic import Exponent, finite_coordinates, with_coordinates
from kiteboxes.boxes.shared.numbers import NonNegative, PositiveInt
from kiteboxes.kernels.algorithms import hyperbolic
from kiteboxes.kernels.algorithms.hyperbolic import PROBABILITY
from kiteboxes.metagraph import DType, EdgeBundle, Operation
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph

ExternalDegree = Annotated[float, Range(1)]


@box("Add popularity x similarity optimized edges", Category.BUILD_GRAPH)
def add_popularity_x_similarity_optimized_edges(
    graph: Graph,
    *,
    externaldegree: ExternalDegree = 1.5,
    internaldegree: NonNegative = 1.5,
    exponent: Exponent = 0.6,
    replace: bool = False,
    seed: int = 0,
) -> Graph:
    """Adds random edges that make a scale-free graph with many triangles.

    Each vertex gets a place in a hyperbolic disk: `radial` grows with its position, and `angular`
    is random. It links to the vertices nearest to it, and makes more links if it is near the
    center. The new edges run both ways and have no attributes, and none is a loop or parallel to
    another. Old edges play no part in choosing them. It takes nearly linear time, on one machine.

    Args:
        externaldegree: How many links each vertex makes at least. The total is rounded down.
        internaldegree: About how many more links each vertex makes on average.
        exponent: 1 / (g - 1), for a power law with the exponent g. Higher values give more of
            those further links to the first vertices.
        replace: Drop the old edges and their attributes.
        seed: The same seed gives the same edges.
    """
    growth = hyperbolic.Growth(externaldegree, internaldegree, exponent)
    op = stoppable(hyperbolic.grown_edges, graph.vertices, growth, seed)
    graph = with_coordinates(graph.with_edges(None) if replace else graph, op)
    return _with_new_edges(graph, op, {})


@box("Predict edges with hyperbolic positions", Category.BUILD_GRAPH)
def predict_edges_with_hyperbolic_positions(
    graph: Graph,
    *,
    radial: NumericVertexAttribute,
    angular: NumericVertexAttribute,
    size: PositiveInt = 100,
    externaldegree: ExternalDegree = 1.5,
    internaldegree: NonNegative = 1.5,
    exponent: Exponent = 0.6,
) -> Graph:
    """Adds the likeliest missing edges, given where the vertices lie in a hyperbolic disk.

    Each vertex proposes links to the nearest vertices that it has no edge with in either direction.
    The likeliest of those pairs are added both ways, after the old edges, and the earlier pair wins
    a tie. The new edges get `hyperbolic_edge_probability`, at a temperature of 0.45. A vertex that
    lacks a finite coordinate gets no new edges. Weights, loops and parallel edges play no part. It
    takes nearly linear time, on one machine.

    Args:
        radial: Each vertex's distance from the center.
        angular: Each vertex's angle, in radians.
        size: How many pairs to add, if that many are proposed.
        externaldegree: How many links each vertex proposes at least. The total is rounded down.
        internaldegree: About how many more it proposes on average.
        exponent: 1 / (g - 1), if degrees follow a power law with the exponent g.
    """
    known = graph.with_edges(with_edges_or_empty(graph).edges)
    growth = hyperbolic.Growth(externaldegree, internaldegree, exponent)
    coordinates = finite_coordinates(graph, radial, angular)
    op = stoppable(hyperbolic.likeliest_edges, plain_network(known), *coordinates, growth, size)
    return _with_new_edges(graph, op, {PROBABILITY: pl.Float64})


def _with_new_edges(graph: Graph, op: Operation, attributes: Mapping[str, DType]) -> Graph:
    """The kernel gives an edge each way for each pair. An undirected graph keeps one of them."""
    rows = op.vertex_set()
    src, dst = (op.positions(end, rows, graph.vertices) for end in ("src", "dst"))
    columns = {name: op.attribute(name, rows, dtype) for name, dtype in attributes.items()}
    new = graph.with_edges(EdgeBundle(src, dst), columns)
    if not graph.directed:
        new = new.pull_edges(select_edges(new.edges, SRC < DST))
    return with_more_edges(graph, new.edges, new.edge_table)
