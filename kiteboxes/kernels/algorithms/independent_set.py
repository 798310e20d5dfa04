"""A maximal independent set (Luby, 1986), by NetworKit, in a logarithmic number of rounds."""

import numpy as np

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array


def independent_set(network: Network, seed: int) -> Array:
    graph = networkit_bridge.graph_of(network)
    with networkit_bridge.repeatable(seed) as networkit:
        return np.array(networkit.independentset.Luby().run(graph), np.bool_)
