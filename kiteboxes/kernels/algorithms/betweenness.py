"""Betweenness by NetworKit: one search per source (Brandes, 2001)."""

import numpy as np
import polars as pl

from kiteboxes.kernels import networkit_graph
from kiteboxes.kernels.algorithms.effort import require_patience
from kiteboxes.kernels.algorithms.network import Network, on_network

STEPS_PER_SECOND = 4e7
STEPS_PER_VERTEX = 8
"""A vertex costs a search about as much as this many edges do."""
DIGITS = 10
"""Threads add their shares in any order, which shows in the digits after these."""


@on_network
def vertex_betweenness(
    network: Network, samples: int | None, seed: int, run_anyway: bool
) -> pl.Series:
    """Exact without `samples`, or with at least as many as there are vertices."""
    networkit, graph = networkit_graph.load(), network.networkit()
    if not graph.numberOfEdges():
        return pl.Series(np.zeros(network.size))
    if samples is None or samples >= network.size:
        instead = "Choose 'Betweenness (estimate)'"
        require_patience(_seconds(network, network.size), "Exact betweenness", instead, run_anyway)
        algorithm = networkit.centrality.Betweenness(graph)
    else:
        require_patience(_seconds(network, samples), "The estimate", "Lower `samples`", run_anyway)
        networkit.setSeed(seed % 2**64, False)
        algorithm = networkit.centrality.EstimateBetweenness(graph, samples, False, True)
    return pl.Series(algorithm.run().scores()).round_sig_figs(DIGITS)


def _seconds(network: Network, searches: int) -> float:
    arcs: int = network.networkit().numberOfEdges() * (1 if network.rules.directed else 2)
    per_vertex = STEPS_PER_VERTEX * (1 if network.weights is None else 2)
    return searches * (arcs + per_vertex * network.size) / STEPS_PER_SECOND
