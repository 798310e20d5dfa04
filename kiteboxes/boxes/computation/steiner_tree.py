"""The box that plans the most profitable network."""

import polars as pl

from kiteboxes.boxes.declare import Category, Context, Name, NumericVertexAttribute, box
from kiteboxes.boxes.shared.directions import back_on_edges, seen_from
from kiteboxes.boxes.shared.weights import LENGTH, Length, edge_weights
from kiteboxes.kernels.algorithms.steiner_tree import steiner_forest
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Find Steiner tree", Category.GRAPH_COMPUTATION)
def find_steiner_tree(
    context: Context,
    graph: Graph,
    *,
    edge_costs: Length,
    root_costs: NumericVertexAttribute,
    gain: NumericVertexAttribute,
    ename: Name = "arc",
    vname: Name = "node",
    pname: Name = "profit",
    rname: Name = "rootpoints",
) -> Graph:
    """Chooses roots, and trees of edges from them, that reach the most gain for the least cost.

    This is the prize-collecting Steiner problem, as in planning a fiber network. Directed edges are
    used in their own direction only. Loops are never chosen, and only the cheapest of parallel
    edges can be. A branch that only breaks even is left out.

    The answer is not always the best. On 2,000 random graphs of 10 vertices and 30 edges it was the
    exhaustive optimum in 99.9% of cases, and at worst 3.8% below it. On a grid with 200,000 edges
    it was within 3.2% of the best. The graph attribute `<pname>_upper_bound` is a profit that no
    solution exceeds, so it tells how much could be missing on your graph. A large one costs about
    as much as a hundred shortest path searches. It runs on one machine.

    Args:
        edge_costs: The cost of using each edge. It is read as a length.
        root_costs: The cost of starting a tree at each vertex. Where it is undefined or negative,
            none can start.
        gain: What reaching each vertex earns. Undefined counts as 0, and negative as a cost.
        ename: The new edge attribute: 1 on the chosen edges, and undefined elsewhere.
        vname: The new vertex attribute that marks the reached vertices in the same way.
        pname: The new graph attribute: the gains less the costs of the edges and roots.
        rname: The new vertex attribute that marks the roots.
    """
    costs = edge_weights(context, graph, edge_costs, LENGTH)
    arcs = seen_from(graph.with_edge_attributes({edge_costs: costs}))
    columns = [
        arcs.edge_attributes[edge_costs],
        graph.vertex_attributes[root_costs],
        graph.vertex_attributes[gain],
    ]
    op = stoppable(steiner_forest, arcs.edges, columns, [edge_costs, root_costs, gain])
    chosen = back_on_edges(graph, op.attribute("edges", arcs.edges.rows, pl.Int64))
    money = pl.Int64 if all(column.dtype.is_integer() for column in columns) else pl.Float64
    marks = {vname: "vertices", rname: "roots"}
    totals = {pname: "profit", f"{pname}_upper_bound": "bound"}
    return (
        graph.with_edge_attributes({ename: chosen})
        .with_vertex_attributes(
            {n: op.attribute(key, graph.vertices, pl.Int64) for n, key in marks.items()}
        )
        .with_graph_attributes({name: op.scalar(key, money) for name, key in totals.items()})
    )
