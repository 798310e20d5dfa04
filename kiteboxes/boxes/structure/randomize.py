"""The box that makes a null model with the same degrees."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway
from kiteboxes.boxes.shared.directions import followed, followed_types
from kiteboxes.boxes.shared.numbers import PositiveInt
from kiteboxes.kernels.algorithms.curveball import curveball
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Graph


@box("Randomize edges keeping degrees", Category.STRUCTURE, lynxkite=[])
def randomize_edges_keeping_degrees(
    context: Context,
    graph: Graph,
    *,
    rounds: PositiveInt = 20,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Replaces the edges with random ones that give each vertex the same degree, as a null model.

    Compute a measure on both graphs to see how much of it the degrees alone explain. A directed
    graph keeps its in-degrees and out-degrees. Each edge type is shuffled by itself, and still
    joins the same vertex types. The new edges have no other attributes.

    Loops, and all but the first of parallel edges of a type, are left out and reported, and none
    are made. A round takes linear time on one machine.

    Args:
        rounds: How often all vertices pair up and trade neighbors, by the Curveball method.
        seed: The same seed gives the same edges.
    """
    vertex_types, edge_types = graph.vertex_types, followed_types(graph)
    of_vertices = graph.vertex_attributes[vertex_types.attribute] if vertex_types else None
    of_edges = graph.edge_attributes[edge_types.attribute] if edge_types else None
    given = followed(graph).edges, graph.directed, of_vertices, of_edges
    op = ops.isolated(curveball, *given, rounds, seed, run_anyway)
    rows = op.vertex_set("edges")
    src, dst = (op.positions(f"edges.{end}", rows, graph.vertices) for end in ("src", "dst"))
    like = op.positions("edges.like", rows, graph.edges.rows)
    extra = op.attribute("extra", graph.edges.rows, pl.Boolean)
    context.drop_edges("it is a loop or a parallel edge", graph, extra)
    kept = {edge_types.attribute: ops.take(of_edges, like)} if edge_types and of_edges else {}
    return graph.with_edges(EdgeBundle(src, dst), kept, directed=graph.directed, types=edge_types)
