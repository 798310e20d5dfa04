"""Core numbers, by peeling off the vertices of lowest degree (Matula and Beck, 1983). O(edges)."""

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array, compiled


def core_numbers(network: Network) -> Array:
    return peeled(network.adjacency())[0].astype(np.int64)


def peeled(graph: Adjacency) -> tuple[Array, Array]:
    """Core numbers, and an order in which no vertex has more later neighbors than its number."""
    degrees = np.diff(graph.offsets).astype(np.uint32)
    order, left = np.empty(len(degrees) + 1, np.uint32), np.arange(len(degrees), dtype=np.uint32)
    _peel(graph.offsets, graph.neighbors, degrees, left, order)
    return degrees, order[:-1]


@compiled
def _peel(offsets: Array, neighbors: Array, degrees: Array, left: Array, order: Array) -> None:
    """Each level scans the vertices that are `left`, so one is scanned at most degree + 1 times."""
    count, done, queued, level = len(left), 0, 0, 0
    while count:
        kept = 0
        for v in left[:count]:
            order[queued] = left[kept] = v
            queued += degrees[v] == level
            kept += degrees[v] > level
        while done < queued:
            v = order[done]
            done += 1
            for w in neighbors[offsets[v] : offsets[v + 1]]:
                degree, order[queued] = degrees[w], w
                degrees[w] = degree - (degree > level)
                queued += degree == level + 1
        count, level = kept, level + 1
