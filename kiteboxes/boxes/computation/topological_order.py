"""The box that finds a topological order."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import topological_order
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph
from kiteboxes.state.segmentation import vertex_labels


@box("Find topological order", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_topological_order(
    graph: Graph,
    *,
    name: Name = "topological_order",
    level_name: Name = "topological_level",
    allow_cycles: bool = False,
) -> Graph:
    """Numbers the vertices from 0 so that every edge leads from a lower number to a higher one.

    A vertex's level is the number of edges on the longest path that ends at it. The vertices are
    ordered by level, and keep their old order within a level. Weights and parallel edges play no
    part. It takes nearly linear time, on one machine. An undirected graph has no such order.

    Args:
        name: The new vertex attribute for the order.
        level_name: The new vertex attribute for the level.
        allow_cycles: If set, vertices that can reach each other share a level and get consecutive
            numbers. By default, a cycle or a loop is an error that names some of its vertices.
    """
    if name == level_name:
        raise KiteboxesError("`name` and `level_name` need different names.")
    if not graph.directed:
        raise KiteboxesError(
            "An undirected graph has no topological order. If each edge does lead from its source "
            "to its destination, say so first with Set edge direction."
        )
    op = stoppable(topological_order.topological_order, graph.edges)
    found = {
        name: op.attribute("order", graph.vertices, pl.Int64),
        level_name: op.attribute("level", graph.vertices, pl.Int64),
    }
    on_cycle = ops.select(op.attribute("on_cycle", graph.vertices, pl.Boolean))
    if not allow_cycles:
        which = f"with the {graph.key!r}" if graph.key else "in the rows"
        message = (
            "There is no topological order, because some vertices are on a cycle or have a loop, "
            f"such as those {which} {{}}. Set `allow_cycles` "
            "to keep each cycle's vertices together."
        )
        offending = ops.take(vertex_labels(graph), on_cycle)
        found = {
            n: ops.unless_any(a, offending=offending, message=message) for n, a in found.items()
        }
    return graph.with_vertex_attributes(found)
