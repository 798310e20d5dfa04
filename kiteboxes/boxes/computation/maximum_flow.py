"""The box that finds a maximum flow and a minimum cut."""

from dataclasses import replace

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.computation.source_and_target import ChosenBy, source_and_target, sum_type
from kiteboxes.boxes.declare import Category, Context, Name, box
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.weights import STRENGTH, Strength, edge_weights
from kiteboxes.kernels.algorithms.maximum_flow import maximum_flow
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Compute maximum flow", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_maximum_flow(
    context: Context,
    graph: Graph,
    *,
    source: Name,
    target: Name,
    attr: ChosenBy | None = None,
    direction: EdgeDirection = "outgoing edges",
    capacity: Strength | None = None,
    name: Name = "flow",
) -> Graph:
    """Finds the maximum flow from one vertex to another, and the minimum cut that limits it.

    With the default name, the graph attribute `flow` is the total and the edge attribute `flow` is
    what each edge carries. The edge attribute `flow_cut` is true on the edges of the cut, and the
    vertex attribute `flow_source_side` on the source's side of it. If there are several minimum
    cuts, the one nearest the source is chosen. The total is unique, but its split over the edges
    need not be.

    Parallel edges each have their own capacity, and loops carry nothing. Integer capacities give
    integer flows. It runs on one machine, and searches the graph once for each number of hops that
    some of the flow takes: usually a few dozen times at most.

    Args:
        source: The value of `attr` on the vertex where the flow starts. Exactly one must have it.
        target: The value of `attr` on the vertex where it ends. Exactly one must have it.
        direction: Whether the flow follows edges, goes against them, or may do either. With "all
            edges", and in an undirected graph, a flow from `dst` to `src` is negative.
        capacity: The most that each edge can carry, or else 1. It is read as a strength.
        name: The name of the results.
    """
    capacities = None if capacity is None else edge_weights(context, graph, capacity, STRENGTH)
    ends = source_and_target(graph, attr, source, target)
    what = f"The capacity {capacity!r}"
    network = replace(plain_network(graph, direction), weights=capacities, needs_csr=False)
    op = stoppable(maximum_flow, network, what, *ends)
    edges, dtype = graph.edges, sum_type(graph, capacity)
    flow = op.attribute("flow", edges.rows, dtype)
    if not graph.directed:  # The kernel measured it from each edge's earlier vertex.
        signed = pl.when(pl.col("src") > pl.col("dst")).then(0 - pl.col("flow")).otherwise("flow")
        flow = ops.derive(signed, edges.rows, flow=flow, src=edges.src, dst=edges.dst)
    on_edges = {name: flow, f"{name}_cut": op.attribute("cut", edges.rows, pl.Boolean)}
    side = op.attribute("side", graph.vertices, pl.Boolean)
    return (
        graph.with_edge_attributes(on_edges)
        .with_vertex_attributes({f"{name}_source_side": side})
        .with_graph_attributes({name: op.scalar("value", dtype)})
    )
