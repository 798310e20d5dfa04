"""The box that scores edges by how much they belong to the graph's backbone."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway
from kiteboxes.boxes.shared.backbones import (
    BACKBONE_HELP,
    BackboneMethod,
    BackboneWeight,
    network_and_method,
)
from kiteboxes.kernels.algorithms.backbones import backbone_scores
from kiteboxes.state import Graph


@box("Score edges for a backbone", Category.EDGE_ATTRIBUTES, lynxkite=[])
def score_edges_for_a_backbone(
    context: Context,
    graph: Graph,
    *,
    name: Name = "backbone_score",
    method: BackboneMethod = "auto",
    weight: BackboneWeight | None = None,
    run_anyway: RunAnyway = False,
) -> Annotated[Graph, BACKBONE_HELP]:
    """Scores each edge from 0 to 1 by how much of the graph's structure it carries.

    Filter on the score to thin the graph, or let Extract backbone keep a share of the edges. The
    score is undefined for loops and for edges without strength.

    Args:
        name: The new edge attribute.
        weight: The strength of each edge.
    """
    given = network_and_method(context, graph, method, weight)
    op = ops.isolated(backbone_scores, *given, run_anyway)
    return graph.with_edge_attributes({name: op.attribute("scores", graph.edges.rows, pl.Float64)})
