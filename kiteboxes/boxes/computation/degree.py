"""The box that counts each vertex's edges."""

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.directions import Direction, seen_from
from kiteboxes.state import Graph


@box("Compute degree", Category.GRAPH_COMPUTATION)
def compute_degree(
    graph: Graph, *, name: Name = "degree", direction: Direction = "all edges"
) -> Graph:
    """Counts the edges or neighbors of each vertex. A vertex with none gets 0.

    Weights play no part. It takes linear time and runs partitioned.

    Args:
        name: The new vertex attribute.
        direction: What to count. With "edges", parallel edges count again, and in "all edges" a
            loop counts twice. With "neighbors", each other end counts once. "Symmetric" takes
            only those with an edge both ways.
    """
    return graph.with_vertex_attributes({name: ops.tally(seen_from(graph, direction).edges.src)})
