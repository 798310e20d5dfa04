"""Boxes that score how central each vertex or edge is."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.algorithms.reading import weighted_network
from kiteboxes.boxes.declare import Category, Context, Name, NumericEdgeAttribute, Range, box
from kiteboxes.boxes.directions import EdgeDirection
from kiteboxes.kernels.algorithms import betweenness
from kiteboxes.state import Graph


@box("Compute centrality", Category.GRAPH_COMPUTATION)
def compute_centrality(
    context: Context,
    graph: Graph,
    *,
    name: Name = "centrality",
    algorithm: Literal["Betweenness", "Betweenness (estimate)"] = "Betweenness",
    direction: EdgeDirection = "outgoing edges",
    weight: NumericEdgeAttribute | None = None,
    samples: Annotated[int, Range(low=1)] = 1000,
    seed: int = 0,
    run_anyway: bool = False,
) -> Graph:
    """Scores how central each vertex is.

    Args:
        name: The new vertex attribute.
        algorithm: The measure.
        direction: Follow edges as they are, backwards, or both ways.
        weight: The length of each edge.
        samples: How many vertices an estimate searches from.
        seed: Decides the samples.
        run_anyway: Start even if it would take hours.
    """
    network = weighted_network(context, graph, weight, "length", direction)
    sampled = samples if algorithm.endswith("(estimate)") else None
    op = ops.isolated(betweenness.vertex_betweenness, network, sampled, seed, run_anyway)
    return graph.with_vertex_attributes({name: op.attribute("scores", graph.vertices, pl.Float64)})
