"""The PageRank box."""

from typing import Annotated

import polars as pl

from kiteboxes.boxes.declare import Category, Context, Name, Range, box
from kiteboxes.boxes.shared.directions import EdgeDirection, followed
from kiteboxes.boxes.shared.program_parameters import Iterations, weight_inputs
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.programs.pagerank import PageRank
from kiteboxes.operations.programs import vertex_program
from kiteboxes.state import Graph


@box("Compute PageRank", Category.GRAPH_COMPUTATION)
def compute_pagerank(
    context: Context,
    graph: Graph,
    *,
    name: Name = "page_rank",
    weights: Strength | None = None,
    iterations: Iterations | None = None,
    damping: Annotated[float, Range(0, 1)] = 0.85,
    direction: EdgeDirection = "outgoing edges",
) -> Graph:
    """Ranks vertices by how often a random walk along the edges visits them.

    Ranks start at 1 and always sum to the number of vertices; divide by it for probabilities.
    A vertex without outgoing edges spreads its rank over all vertices. Loops and parallel edges
    count like any other. A round takes linear time and runs sharded.

    Args:
        name: The new vertex attribute.
        weights: How strongly each edge draws the walk. By default, all edges are alike.
        iterations: Exactly this many rounds. By default, until the ranks are right to nine digits.
        damping: The chance that the walk follows an edge instead of jumping to any vertex.
        direction: Walk along the edges, against them, or both ways.
    """
    if damping == 1 and iterations is None:
        raise KiteboxesError(
            "With a damping of 1 the ranks may never settle. Lower `damping`, or set `iterations`."
        )
    edges, both_ways = followed(graph, direction)
    program = PageRank(iterations, both_ways, damping=damping)
    inputs = weight_inputs(context, graph, weights, STRENGTH)
    ranks = vertex_program(program, edges, graph.sharding, pl.Float64, {}, inputs)
    return graph.with_vertex_attributes({name: ranks})
