"""Laplacian centrality (Qi and others, 2012), in O(edges).

NetworKit's version rounds weighted degrees down.
"""

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array, compiled


def laplacian_centrality(network: Network) -> Array:
    graph, degrees, scores = network.adjacency(), network.strengths, np.empty(network.size)
    over_rows(lambda start, stop: _score(start, stop, graph, degrees, scores), graph.offsets)
    return scores


@compiled
def _score(start: int, stop: int, graph: Adjacency, degrees: Array, scores: Array) -> None:
    offsets, neighbors, weights = graph
    for v in range(start, stop):
        around = 0.0
        for i in range(offsets[v], offsets[v + 1]):
            weight = weights[i] if len(weights) else 1.0
            around += weight * (weight + 2 * degrees[neighbors[i]])
        scores[v] = degrees[v] ** 2 + around
