"""The shortest distances box."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.computation.source_and_target import chosen_vertex
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Name,
    NumericVertexAttribute,
    VertexAttribute,
    box,
)
from kiteboxes.boxes.shared.algorithm_input import Iterations
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.distances import shortest_distances
from kiteboxes.boxes.shared.weights import SignedLength
from kiteboxes.errors import KiteboxesError
from kiteboxes.state import Graph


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
    iterations: Iterations | None = None,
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
        iterations: Only paths of at most this many edges count. By default, all do.
        direction: Follow the edges, go against them, or both.
    """
    if bool(source) == bool(starting_distance):
        raise KiteboxesError("Say where paths start: set either `source` or `starting_distance`.")
    if starting_distance:
        given = graph.vertex_attributes[starting_distance]
    else:
        own, chosen = (
            ops.own_positions(graph.vertices),
            chosen_vertex(graph, attr, source, "source"),
        )
        zero = pl.when(pl.col("own") == pl.col("chosen")).then(0)
        given = ops.derive(zero, graph.vertices, own=own, chosen=chosen)
    distances = shortest_distances(context, graph, given, iterations, edge_distance, direction)
    return graph.with_vertex_attributes({name: distances})
