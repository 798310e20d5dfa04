"""The box that finds the k-core decomposition."""

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.kernels.algorithms import k_core
from kiteboxes.operations.gather_or_shard import shard_if_large
from kiteboxes.operations.sharded.k_core import sharded_core_numbers
from kiteboxes.operations.single_machine import NOTICES_STOP, stoppable
from kiteboxes.state import Graph


@box("Find k-core decomposition", Category.GRAPH_COMPUTATION)
def find_k_core_decomposition(
    graph: Graph, *, name: Name = "core", count_parallel_edges: bool = False
) -> Graph:
    """Gives each vertex the largest k such that it is in a subgraph with no degree below k.

    Direction, weights and loops play no part. It takes nearly linear time, and runs sharded on a
    graph too large for one worker.

    Args:
        name: The new vertex attribute.
        count_parallel_edges: Count edges instead of neighbors, so that parallel edges, and an
            edge and its reverse, each count.
    """
    network = plain_network(graph, parallel=count_parallel_edges)
    op = stoppable(k_core.core_numbers, network.csr, quick_rows=NOTICES_STOP)
    cores, edges = op.attribute("cores", graph.vertices, pl.Int64), network.edges
    shard_if_large(
        op, edges, lambda tasks: {cores: sharded_core_numbers(tasks, edges, count_parallel_edges)}
    )
    return graph.with_vertex_attributes({name: cores})
