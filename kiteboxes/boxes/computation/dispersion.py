"""The box that finds ties which join otherwise separate circles."""

import polars as pl

from kiteboxes.boxes.declare import Category, Name, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network
from kiteboxes.kernels.algorithms.dispersion import dispersion
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Compute dispersion", Category.GRAPH_COMPUTATION)
def compute_dispersion(
    graph: Graph, *, name: Name = "dispersion", run_anyway: RunAnyway = False
) -> Graph:
    """Counts, for each edge, the pairs of its ends' common neighbors that are otherwise strangers.

    Such a pair has no edge, and no common neighbor among the source's neighbors except the
    destination. So an edge and its reverse can differ, and an undirected edge gets the higher of
    the two. High values mark partners and family.
    `normalized_<name>` is dispersion^0.61 / (embeddedness + 5).

    Neighbors are those with an edge in either direction. Weights and parallel edges play no part,
    and a loop gets no value. It costs the sum of the edges' squared embeddedness, on one machine.

    Args:
        name: The new edge attribute.
    """
    op = stoppable(dispersion, plain_network(graph), graph.directed, run_anyway)
    rows = graph.edges.rows
    return graph.with_edge_attributes(
        {
            name: op.attribute("dispersion", rows, pl.Int64),
            f"normalized_{name}": op.attribute("normalized", rows, pl.Float64),
        }
    )
