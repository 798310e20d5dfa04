"""The box that counts the common neighbors of each edge's ends."""

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.kernels.algorithms.embeddedness import embeddedness
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box(
    "Compute embeddedness",
    Category.GRAPH_COMPUTATION,
    lynxkite=["Compute embeddedness", "Approximate embeddedness"],
)
def compute_embeddedness(graph: Graph, *, name: Name = "embeddedness") -> Graph:
    """Counts, for each edge, the neighbors that its two ends have in common.

    Direction, weights and parallel edges play no part. A loop makes no neighbor, and gets the
    number of its vertex's neighbors. The result is exact. It takes at most edges^1.5 steps, on one
    machine.

    Args:
        name: The new edge attribute.
    """
    op = stoppable(embeddedness, plain_network(graph))
    return graph.with_edge_attributes({name: op.attribute("counts", graph.edges.rows, pl.Int64)})
