"""The box that thins a graph to its backbone."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway
from kiteboxes.boxes.shared.backbones import (
    BACKBONE_HELP,
    BackboneMethod,
    BackboneWeight,
    network_and_method,
)
from kiteboxes.boxes.shared.numbers import Share
from kiteboxes.kernels.algorithms.backbones import backbone
from kiteboxes.state import Graph


@box("Extract backbone", Category.SUBGRAPH, lynxkite=[])
def extract_backbone(
    context: Context,
    graph: Graph,
    *,
    share: Share = 0.2,
    method: BackboneMethod = "auto",
    weight: BackboneWeight | None = None,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Annotated[Graph, BACKBONE_HELP]:
    """Keeps the edges that carry most of the graph's structure, and all of the vertices.

    They are the best by Score edges for a backbone. Loops and edges without strength never stay.

    Args:
        share: The share of the linked pairs of vertices that keep their edges.
        weight: The strength of each edge.
        seed: Decides among the edges that tie for the last place.
    """
    given = network_and_method(context, graph, method, weight)
    op = ops.isolated(backbone, *given, share, seed, run_anyway)
    return graph.filter_edges(op.attribute("kept", graph.edges.rows, pl.Boolean))
