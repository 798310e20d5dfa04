"""The mean number of hops within which a vertex reaches most of its component.

It takes one breadth-first search for each vertex of a sample.
"""

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.many_searches import batches, forecast
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.search import breadth_first
from kiteboxes.kernels.graph.work_estimates import Sampling
from kiteboxes.runtime.compiled import Array, compiled, in_threads


def effective_diameter(network: Network, ratio: float, sampling: Sampling) -> float | None:
    graph = network.adjacency()
    linked = np.flatnonzero(np.diff(graph.offsets))
    if not len(linked):
        return None
    sources = linked[sampling.sources(len(linked))]
    sampling.require_patience(forecast(graph, sources))
    radii = in_threads(lambda batch: _radii(graph, batch, ratio), batches(graph, sources))
    return float(np.concatenate(radii).mean())


@compiled
def _radii(graph: Adjacency, sources: Array, ratio: float) -> Array:
    """How far each source must look to see that share of its component, and one other vertex."""
    distance, order = np.full(len(graph.offsets), np.inf), np.empty(len(graph.offsets), np.uint32)
    radii = np.empty(len(sources))
    for i in range(len(sources)):
        reached = breadth_first(graph, sources[i : i + 1], np.inf, distance, order)
        radii[i] = distance[order[max(2, int(np.ceil(ratio * reached))) - 1]]
        for v in order[:reached]:
            distance[v] = np.inf
    return radii
