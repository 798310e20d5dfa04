"""The box that counts triangles."""

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import linked_network
from kiteboxes.kernels.algorithms import triangles
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Count triangles", Category.GRAPH_COMPUTATION, lynxkite=[])
def count_triangles(graph: Graph, *, name: Name = "triangle_count", bothdir: bool = False) -> Graph:
    """Counts the triangles that each vertex is in. A third of the sum is the graph's count.

    Weights, loops and parallel edges play no part. It takes at most edges^1.5 steps, on one
    machine.

    Args:
        name: The new vertex attribute.
        bothdir: Two vertices are linked only if edges run both ways. By default, one is enough.
    """
    op = stoppable(triangles.triangle_counts, linked_network(graph, bothdir))
    return graph.with_vertex_attributes({name: op.attribute("counts", graph.vertices, pl.Int64)})
