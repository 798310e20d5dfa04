"""Betweenness within a stated error, by NetworKit (Riondato and Kornaropoulos, 2016).

It samples one shortest path between each of about log(diameter) / error² random pairs. NetworKit's
bound on the diameter holds only without direction, and it takes lengths that differ by rounding
for different. So other graphs get Brandes's search from as many sources as Hoeffding's inequality
asks for. NetworKit's quicker KADABRA favors some shortest paths, and misses its bound on a grid.
"""

import math

import numpy as np

from kiteboxes.kernels.algorithms.betweenness import vertex_betweenness
from kiteboxes.kernels.algorithms.group_centrality import SEARCHES_PER_SAMPLE
from kiteboxes.kernels.algorithms.top_closeness import search_seconds
from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import Sampling, require_patience
from kiteboxes.runtime.compiled import Array

SAMPLE_CONSTANT = 0.5
"""The paper's value for the constant in its bound on the number of samples."""
INSTEAD = "Raise `max_error`"


def bounded_betweenness(
    network: Network, error: float, risk: float, seed: int, run_anyway: bool
) -> Array:
    """Shares of all ordered pairs of vertices."""
    size = network.size
    if size < 3 or not network.pairs:
        return np.zeros(size)
    samples = math.ceil(math.log(2 * size / risk) / (2 * error**2))
    seconds = min(samples, size) * SEARCHES_PER_SAMPLE * search_seconds(network)
    require_patience(seconds, "An estimate this close", INSTEAD, run_anyway)
    if samples >= size or network.rules.directed or network.weights is not None:
        counts = vertex_betweenness(network, Sampling(samples, seed, run_anyway=True), True)
        return counts / (size * (size - 1))
    graph = networkit_bridge.graph_of(network)
    with networkit_bridge.repeatable(seed) as networkit:
        estimate = networkit.centrality.ApproxBetweenness(graph, error, risk, SAMPLE_CONSTANT)
        return np.array(estimate.run().scores())
