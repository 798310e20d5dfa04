"""HITS hub and authority scores (Kleinberg, 1999), by power iteration. A round takes O(edges)."""

import numpy as np

from kiteboxes.kernels.algorithms.eigenvector_centrality import leading_vector
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array


def hits(network: Network) -> dict[str, Array]:
    if not network.pairs:
        return dict.fromkeys(["hub", "authority"], np.zeros(network.size))
    matrix = network.matrix()
    matrix /= matrix.max()
    hub = leading_vector(network, lambda x: matrix @ (matrix.T @ x), shift=0, symmetric=True)
    authority = matrix.T @ hub
    return {"hub": hub / hub.sum(), "authority": authority / authority.sum()}
