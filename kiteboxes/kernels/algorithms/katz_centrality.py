"""Katz centrality (1953). A round takes O(edges).

It is NetworKit's variant, which solves x = alpha A'(1 + x) + beta.
"""

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.eigenvector_centrality import (
    MOST_RESTARTS,
    POWER_ROUNDS,
    TOLERANCE,
    expect_restarts,
    unit,
)
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array

BETA = 0.1


def katz_centrality(network: Network) -> Array:
    from scipy.sparse import eye_array, linalg

    arcs = network.arcs
    alpha = 1 / (1 + np.bincount(arcs.src).max(initial=0))
    # Weights above 1 could make the sum over walks infinite.
    incoming = network.matrix().T * (alpha / arcs.weights_or_ones.max(initial=1))
    scores = np.zeros(network.size)
    for _ in range(POWER_ROUNDS):
        scores, before = incoming @ (1 + scores) + BETA, scores
        if (scores - before <= TOLERANCE * scores).all():
            return unit(scores)
    # Where most degrees are near the largest, as in a clique, rounds gain too little.
    expect_restarts(network)
    system, given = eye_array(network.size) - incoming, incoming.sum(axis=1) + BETA
    scores, failed = linalg.gmres(system, given, scores, rtol=TOLERANCE, maxiter=MOST_RESTARTS)
    if failed:
        raise KiteboxesError("Katz centrality did not settle. Use PageRank.")
    return unit(scores)
