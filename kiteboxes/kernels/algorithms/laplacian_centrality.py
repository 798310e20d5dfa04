"""Laplacian centrality (Qi and others, 2012), in O(edges).

NetworKit's version rounds weighted degrees down.
"""

import numpy as np

from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array


def laplacian_centrality(network: Network) -> Array:
    arcs, weights = network.arcs, network.arcs.weights_or_ones
    degrees = network.strengths
    around = np.bincount(arcs.src, weights * (weights + 2 * degrees[arcs.dst]), network.size)
    return np.asarray(degrees**2 + around)
