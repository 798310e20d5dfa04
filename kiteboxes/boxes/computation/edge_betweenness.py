"""The box that computes the betweenness of edges."""

import polars as pl

from kiteboxes.boxes.declare import Category, Context, Name, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, weighted_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.numbers import PositiveInt
from kiteboxes.boxes.shared.weights import POSITIVE_LENGTH, PositiveLength
from kiteboxes.kernels.algorithms import betweenness
from kiteboxes.kernels.graph.work_estimates import Sampling
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Compute edge betweenness", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_edge_betweenness(
    context: Context,
    graph: Graph,
    *,
    name: Name = "edge_betweenness",
    direction: EdgeDirection = "outgoing edges",
    weight: PositiveLength | None = None,
    estimate: bool = False,
    samples: PositiveInt = 1000,
    ordered_pairs: bool = False,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Counts the shortest paths along each edge. Paths that tie share one count.

    Ties and pairs of vertices count as for Betweenness in Compute centrality. Parallel edges count
    as one link. Each of the shortest among them gets the link's score. Longer ones get 0, and so do
    loops. An edge that is left out gets no score. It takes one search per vertex, on one machine.
    If that would take over an hour, the box says so instead.

    Args:
        name: The new edge attribute.
        direction: Follow the edges as they are, backwards, or both ways.
        weight: The length of each edge, or else 1.
        estimate: Search from only `samples` vertices, and scale the counts up.
        samples: The size of that sample.
        ordered_pairs: Count a pair once each way in an undirected graph too.
        seed: Decides the sample.
    """
    network = weighted_network(context, graph, weight, POSITIVE_LENGTH, direction)
    sampling = Sampling(samples if estimate else None, seed, run_anyway)
    op = stoppable(betweenness.edge_betweenness, network, sampling, ordered_pairs or graph.directed)
    return graph.with_edge_attributes({name: op.attribute("scores", graph.edges.rows, pl.Float64)})
