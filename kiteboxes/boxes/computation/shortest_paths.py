"""Boxes that find shortest paths, and the distances along them."""

from dataclasses import replace
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.computation.routes import Ends, Routes, Steps, Target, Targets
from kiteboxes.boxes.computation.source_and_target import ChosenBy, chosen_vertex, sum_type
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Name,
    NumericVertexAttribute,
    SharedHelp,
    VertexAttribute,
    box,
)
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.distances import shortest_distances
from kiteboxes.boxes.shared.numbers import NonNegativeInt, PositiveInt
from kiteboxes.boxes.shared.weights import LENGTH, Length, SignedLength, edge_weights
from kiteboxes.errors import KiteboxesError
from kiteboxes.state import Graph

MaxHops = Annotated[
    NonNegativeInt,
    SharedHelp(
        "Only paths of at most this many edges count. By default, all do. Where the shortest path "
        "has more, the search may pass over the edges once for each hop."
    ),
]


@box("Find shortest path", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_shortest_path(
    context: Context,
    graph: Graph,
    *,
    source: Name,
    target: Target = "",
    targets: Targets = [],
    attr: ChosenBy | None = None,
    direction: EdgeDirection = "outgoing edges",
    weight: Length | None = None,
    max_hops: MaxHops | None = None,
    name: Name = "path_step",
) -> Routes:
    """Finds a shortest path from one vertex to another, or to each of several.

    The table has a row for each vertex on the path: `step` (0 at the source), `distance` so far,
    the vertex's attributes as `vertex_*`, and those of the edge into it as `edge_*`. A target that
    cannot be reached has no rows. The output `graph` has the step on the path's vertices and
    edges, for drawing or filtering.

    Only the shortest of parallel edges is used, and the first wins a tie. Loops play no part. If
    several paths are equally short, the path enters each vertex from the neighbor nearest to the
    source, and the earlier neighbor wins a tie. Lengths that differ only by rounding are equal. It
    takes nearly linear time on one machine.

    Args:
        source: The value of `attr` on the vertex to start from. Exactly one must have it.
        direction: Follow edges as they are, backwards, or both ways.
        weight: The length of each edge, or else 1.
        name: The new vertex attribute and edge attribute.
    """
    ends = Ends.of(graph, attr, source, target, targets)
    steps = _steps(context, graph, ends, direction, weight, 1, max_hops)
    return steps.routes(graph, steps.without("path"), name, "step")


@box("Find k shortest paths", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_k_shortest_paths(
    context: Context,
    graph: Graph,
    *,
    source: Name,
    target: Target = "",
    targets: Targets = [],
    k: PositiveInt = 3,
    attr: ChosenBy | None = None,
    direction: EdgeDirection = "outgoing edges",
    weight: Length | None = None,
    max_hops: MaxHops | None = None,
    name: Name = "path",
) -> Routes:
    """Finds the k shortest paths from one vertex to another that visit no vertex twice.

    The table has a row for each vertex on each path: `path` (1 is the shortest), `step` (0 at the
    source), `distance` so far, the vertex's attributes as `vertex_*`, and those of the edge into it
    as `edge_*`. If there are fewer than k paths, it has them all. The output `graph` has, on each
    vertex and edge, the number of the first path through it.

    Paths differ in their vertices, so only the shortest of parallel edges is used, and the first
    wins a tie. Loops play no part. Of equally long paths, one that branches off an earlier path, or
    nearer the source, comes first. It runs on one machine, with one search of the whole graph. Each
    step of each path takes another search, which is usually small.

    Args:
        source: The value of `attr` on the vertex to start from. Exactly one must have it.
        k: The number of paths to each target.
        direction: Follow edges as they are, backwards, or both ways.
        weight: The length of each edge, or else 1.
        name: The new vertex attribute and edge attribute.
    """
    ends = Ends.of(graph, attr, source, target, targets)
    steps = _steps(context, graph, ends, direction, weight, k, max_hops)
    return steps.routes(graph, steps.table.columns, name, "path")


def _steps(
    context: Context,
    graph: Graph,
    ends: Ends,
    direction: EdgeDirection,
    weight: str | None,
    count: int,
    max_hops: int | None,
) -> Steps:
    lengths = None if weight is None else edge_weights(context, graph, weight, LENGTH)
    network = replace(plain_network(graph, direction), weights=lengths, needs_csr=False)
    what = f"The length {weight!r}"
    return Steps.of(network, ends, count, max_hops, sum_type(graph, weight), what)


@box("Compute distance via shortest path", Category.GRAPH_COMPUTATION)
def compute_distance_via_shortest_path(
    context: Context,
    graph: Graph,
    *,
    name: Name = "shortest_distance",
    edge_distance: SignedLength | None = None,
    source: str = "",
    attr: VertexAttribute | None = None,
    starting_distance: NumericVertexAttribute | None = None,
    iterations: NonNegativeInt | None = None,
    direction: EdgeDirection = "outgoing edges",
) -> Graph:
    """Finds how far each vertex is from a source, or from the nearest of several.

    The result is the least starting distance plus path length, and undefined where no path
    leads. It is an integer if the starting distances and the lengths are. Lengths may be
    negative, but without `iterations` a reachable cycle of negative total length is an error,
    and an undirected edge is a cycle. It runs sharded, except that negative lengths without
    `iterations` run on one worker.

    Args:
        name: The new vertex attribute.
        edge_distance: The length of each edge. By default 1, which counts hops.
        source: The value of `attr` on the one vertex that paths start from.
        attr: The vertex attribute that `source` is chosen by. By default, the graph's key.
        starting_distance: In place of `source`: paths start wherever this is a finite number, and
            at that value. A shorter path from elsewhere can lower it.
        iterations: The hop limit: only paths of at most this many edges count. By default, all do.
        direction: Follow the edges, go against them, or both.
    """
    if bool(source) == bool(starting_distance):
        raise KiteboxesError("Say where paths start: set either `source` or `starting_distance`.")
    if starting_distance:
        given = graph.vertex_attributes[starting_distance]
    else:
        own = ops.own_positions(graph.vertices)
        chosen = chosen_vertex(graph, attr, source, "source")
        zero = pl.when(pl.col("own") == pl.col("chosen")).then(0)
        given = ops.derive(zero, graph.vertices, own=own, chosen=chosen)
    distances = shortest_distances(context, graph, given, iterations, edge_distance, direction)
    return graph.with_vertex_attributes({name: distances})
