"""Eigenvector centrality (Bonacich, 1972). A round takes O(edges)."""

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.power_iteration import leading_vector
from kiteboxes.kernels.algorithms.strongly_connected_components import strong_components
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array


def eigenvector_centrality(network: Network) -> Array:
    pairs, size = network.pairs, network.size
    if not pairs:
        return np.zeros(size)
    if network.rules.directed and _is_acyclic(network):
        raise KiteboxesError(
            "Eigenvector centrality is undefined here, because the edges form no cycle. "
            "Choose the direction 'all edges', or use Katz or PageRank."
        )
    incoming = network.matrix().T
    incoming /= incoming.max()
    return leading_vector(network, incoming.dot, shift=0.25, symmetric=not network.rules.directed)


def _is_acyclic(network: Network) -> bool:
    pairs = network.pairs
    strong = strong_components(network.size, pairs.src, pairs.dst)
    return bool((strong[pairs.src] != strong[pairs.dst]).all())
