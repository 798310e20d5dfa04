"""Boxes that count what each vertex reaches, and list the distances between many vertices."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.computation.source_and_target import sum_type
from kiteboxes.boxes.declare import Category, Context, Name, Types, box, vertex_attribute
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network, weighted_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.weights import LENGTH, Length
from kiteboxes.kernels.algorithms.distance_table import distance_table
from kiteboxes.kernels.algorithms.reachability import reachable_counts
from kiteboxes.state import Graph, Table
from kiteboxes.state.segmentation import vertex_labels

Marks = Annotated[str, vertex_attribute(Types("Boolean", lambda dtype: dtype == pl.Boolean))]


@box("Count reachable vertices", Category.GRAPH_COMPUTATION, lynxkite=[])
def count_reachable_vertices(
    graph: Graph,
    *,
    name: Name = "reachable",
    direction: EdgeDirection = "outgoing edges",
    run_anyway: RunAnyway = False,
) -> Graph:
    """Counts the other vertices that each vertex has a path to, such as all that depend on it.

    Weights, loops and parallel edges play no part. It runs on one machine. Without direction it
    takes linear time, and otherwise one search for each strongly connected component.

    Args:
        name: The new vertex attribute.
        direction: Outgoing edges count a vertex's descendants, and incoming edges its ancestors.
    """
    op = ops.isolated(reachable_counts, plain_network(graph, direction), run_anyway)
    return graph.with_vertex_attributes({name: op.attribute("counts", graph.vertices, pl.Int64)})


@box("Compute distance table", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_distance_table(
    context: Context,
    graph: Graph,
    *,
    sources: Marks | None = None,
    targets: Marks | None = None,
    direction: EdgeDirection = "outgoing edges",
    weight: Length | None = None,
    run_anyway: RunAnyway = False,
) -> Table:
    """Lists the length of the shortest path from each of some vertices to each of some others.

    The table has the keys `src` and `dst`, or their positions if the graph has no key, and the
    `distance`. It has no row for a vertex with itself, nor for a pair without a path. Loops play no
    part, and only the shortest of parallel edges counts. It takes one search for each source, on
    one machine, and refuses a table that might not fit in memory.

    Args:
        sources: The vertex attribute that is true where paths start. By default, everywhere.
        targets: The one that is true where they end. By default, everywhere.
        direction: Follow the edges as they are, backwards, or both ways.
        weight: The length of each edge, or else 1.
    """
    network = weighted_network(context, graph, weight, LENGTH, direction)
    chosen = (
        ops.select(graph.vertex_attributes[marks]) if marks else ops.own_positions(graph.vertices)
        for marks in (sources, targets)
    )
    op = ops.isolated(distance_table, network, *chosen, run_anyway)
    table, names = op.table({"distance": sum_type(graph, weight)}, "pairs"), vertex_labels(graph)
    src, dst = (op.positions(f"pairs.{end}", table.rows, graph.vertices) for end in ("src", "dst"))
    return Table.of(src=ops.take(names, src), dst=ops.take(names, dst), distance=table["distance"])
