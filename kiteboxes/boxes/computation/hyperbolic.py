"""Boxes that treat a graph as points in a hyperbolic disk."""

from collections.abc import Mapping
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, NumericVertexAttribute, Range, box
from kiteboxes.boxes.shared.algorithm_input import Count, plain_network
from kiteboxes.boxes.shared.directions import seen_from
from kiteboxes.kernels.algorithms import hyperbolic
from kiteboxes.kernels.algorithms.hyperbolic import PROBABILITY
from kiteboxes.metagraph import Attribute, DType, EdgeBundle, Operation
from kiteboxes.operations.stoppable import stoppable
from kiteboxes.operations.unifying import in_one_type
from kiteboxes.state import Graph

ExternalDegree = Annotated[float, Range(1)]
InternalDegree = Annotated[float, Range(0)]
Exponent = Annotated[float, Range(above=0, high=1)]


@box("Map hyperbolic coordinates", Category.GRAPH_COMPUTATION)
def map_hyperbolic_coordinates(graph: Graph, *, seed: int = 0) -> Graph:
    """Places the vertices in a hyperbolic disk, as `radial` and `angular`, with neighbors close.

    The radius grows with a vertex's rank by falling degree, and of equals the earlier is nearer the
    center. The largest component is spaced evenly from 0 to 2 pi, in an order that keeps neighbors
    together, and the others are laid over it side by side. It suits scale-free graphs with many
    triangles. Direction, weights, loops and parallel edges play no part. It takes nearly linear
    time, on one machine.

    Args:
        seed: Breaks ties between angles.
    """
    return _with_coordinates(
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
    radius, angle = _coordinates(graph, radial, angular)
    rank = ops.derive(pl.col("r").rank("ordinal"), graph.vertices, r=radius)
    edges = graph.edges if graph.directed else _inwards(graph.edges, rank)
    guesses = {
        "temperature": (temperature, stoppable(hyperbolic.guess_temperature, arcs)),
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


@box("Add popularity x similarity optimized edges", Category.BUILD_GRAPH)
def add_popularity_x_similarity_optimized_edges(
    graph: Graph,
    *,
    externaldegree: ExternalDegree = 1.5,
    internaldegree: InternalDegree = 1.5,
    exponent: Exponent = 0.6,
    replace: bool = False,
    seed: int = 0,
) -> Graph:
    """Adds random edges that make a scale-free graph with many triangles.

    Each vertex gets a place in a hyperbolic disk: `radial` grows with its position, and `angular`
    is random. It links to those nearest to it, the more the nearer it is to the center. The new
    edges run both ways and have no loops, parallels or attributes. Old edges play no part in
    choosing them. It takes nearly linear time, on one machine.

    Args:
        externaldegree: How many links each vertex makes at least. The total is rounded down.
        internaldegree: About how many more it makes on average.
        exponent: 1 / (g - 1), for a power law with the exponent g. Higher values give more of
            those further links to the first vertices.
        replace: Drop the old edges and their attributes.
        seed: The same seed gives the same edges.
    """
    growth = hyperbolic.Growth(externaldegree, internaldegree, exponent)
    op = stoppable(hyperbolic.grown_edges, graph.vertices, growth, seed)
    graph = _with_coordinates(graph.with_edges(None) if replace else graph, op)
    return _with_more_edges(graph, _new_edges(graph, op, {}))


@box("Predict edges with hyperbolic positions", Category.BUILD_GRAPH)
def predict_edges_with_hyperbolic_positions(
    graph: Graph,
    *,
    radial: NumericVertexAttribute,
    angular: NumericVertexAttribute,
    size: Count = 100,
    externaldegree: ExternalDegree = 1.5,
    internaldegree: InternalDegree = 1.5,
    exponent: Exponent = 0.6,
) -> Graph:
    """Adds the likeliest missing edges, given where the vertices lie in a hyperbolic disk.

    Each vertex proposes the few nearest to it that it has no edge with in either direction. The
    likeliest pairs, or the earliest of equals, are added both ways after the old edges, with
    `hyperbolic_edge_probability` at a temperature of 0.45. Vertices that lack a finite coordinate
    get none. Weights, loops and parallel edges play no part. It takes nearly linear time, on one
    machine.

    Args:
        radial: Each vertex's distance from the center.
        angular: Each vertex's angle, in radians.
        size: How many pairs to add, if that many are proposed.
        externaldegree: How many each vertex proposes at least. The total is rounded down.
        internaldegree: About how many more it proposes on average.
        exponent: 1 / (g - 1), if degrees follow a power law with the exponent g.
    """
    known = graph.with_edges(graph.edge_bundle or ops.no_edges(graph.vertices, graph.vertices))
    growth = hyperbolic.Growth(externaldegree, internaldegree, exponent)
    coordinates = _coordinates(graph, radial, angular)
    op = stoppable(hyperbolic.likeliest_edges, plain_network(known), *coordinates, growth, size)
    return _with_more_edges(graph, _new_edges(graph, op, {PROBABILITY: pl.Float64}))


def _inwards(edges: EdgeBundle, rank: Attribute) -> EdgeBundle:
    """Each edge from its end of higher rank, as the model links a new vertex to older ones."""
    ranks = {"a": ops.take(rank, edges.src), "b": ops.take(rank, edges.dst)}
    outer = pl.when(pl.col("a") > pl.col("b")).then("own").otherwise("other")
    src, dst = (
        ops.derive_positions(outer, edges.rows, edges.source, own=own, other=other, **ranks)
        for own, other in [(edges.src, edges.dst), (edges.dst, edges.src)]
    )
    return EdgeBundle(src, dst)


def _coordinates(graph: Graph, radial: str, angular: str) -> list[Attribute]:
    """As floats, both undefined unless both are finite."""
    inputs = {"r": graph.vertex_attributes[radial], "a": graph.vertex_attributes[angular]}
    numbers = [pl.col(name).cast(pl.Float64) for name in inputs]
    placed = pl.all_horizontal(number.is_finite() for number in numbers)
    return [
        ops.derive(pl.when(placed).then(number), graph.vertices, **inputs) for number in numbers
    ]


def _with_coordinates(graph: Graph, op: Operation) -> Graph:
    return graph.with_vertex_attributes(
        {name: op.attribute(name, graph.vertices, pl.Float64) for name in ("radial", "angular")}
    )


def _new_edges(graph: Graph, op: Operation, attributes: Mapping[str, DType]) -> Graph:
    """The kernel gives each pair both ways, of which an undirected graph gets one."""
    rows = op.vertex_set()
    src, dst = (op.positions(end, rows, graph.vertices) for end in ("src", "dst"))
    columns = {name: op.attribute(name, rows, dtype) for name, dtype in attributes.items()}
    new = graph.with_edges(EdgeBundle(src, dst), columns, directed=graph.directed)
    if graph.directed:
        return new
    return new.filter_edges(ops.derive(pl.col("src") < pl.col("dst"), rows, src=src, dst=dst))


def _with_more_edges(graph: Graph, added: Graph) -> Graph:
    if not (old := graph.edge_bundle):
        return added
    new = added.edges
    both = EdgeBundle(ops.concat([old.src, new.src]), ops.concat([old.dst, new.dst]))
    origin = ops.invert(ops.positions_in_concat([old.rows, new.rows], 0))
    attributes = dict(ops.take_table(graph.edge_table, origin).columns)
    for name, values in added.edge_attributes.items():
        before = graph.edge_attributes.get(name) or ops.derive(pl.lit(None), old.rows)
        attributes[name] = ops.concat(in_one_type([before, values], name))
    return graph.with_edges(both, attributes, directed=graph.directed)
