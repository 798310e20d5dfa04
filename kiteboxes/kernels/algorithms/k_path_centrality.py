"""K-Path centrality (Alahakoon and others, 2011), by NetworKit.

Its random walks take about vertices^0.6 × log^4 steps, each of which reads a vertex's edges.
"""

import math

import numpy as np

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

SECONDS_PER_NEIGHBOR = 1e-8
SECONDS_PER_WALK_STEP = 3e-7


def k_path_centrality(network: Network, seed: int, run_anyway: bool) -> Array:
    size, arcs = network.size, network.arcs
    if not arcs:
        return np.zeros(size)
    steps = math.log(size + len(arcs)) ** 3 * size**0.6 * math.log(size)
    degree_met = np.bincount(arcs.src, minlength=size)[arcs.dst].mean()
    seconds = steps * (SECONDS_PER_WALK_STEP + degree_met * SECONDS_PER_NEIGHBOR)
    require_patience(seconds, "K-Path centrality", "Choose 'Betweenness (estimate)'", run_anyway)
    with networkit_bridge.repeatable(seed) as networkit:
        graph = networkit_bridge.build(size, arcs.src, arcs.dst, arcs.weights, directed=True)
        return np.array(networkit.centrality.KPathCentrality(graph).run().scores())
