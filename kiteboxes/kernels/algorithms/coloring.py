"""Greedy coloring by falling degree (Welsh and Powell, 1967). A pass takes nearly linear time.

The vertices are then colored again by falling color, while that saves one (Culberson, 1992).
"""

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array, compiled

MOST_RECOLORINGS = 10


def coloring(network: Network, outgoing: Adjacency) -> Array:
    """The network is undirected. The degrees follow the directions of the edges."""
    graph = network.adjacency()

    def greedy(priority: Array) -> Array:
        colors = np.zeros(graph.size, np.int64)
        # NumPy sorts integers of up to 16 bits in linear time.
        priority = priority.astype(np.min_scalar_type(priority.max(initial=0)))
        order = np.argsort(priority, kind="stable")[::-1].copy()
        _color_in_turn(graph.offsets, graph.neighbors, order, colors)
        return colors

    best = greedy(np.diff(outgoing.offsets) + np.bincount(outgoing.neighbors, minlength=graph.size))
    for _ in range(MOST_RECOLORINGS):
        if (again := greedy(best)).max(initial=0) >= best.max(initial=0):
            break
        best = again
    return best


@compiled
def _color_in_turn(offsets: Array, neighbors: Array, order: Array, colors: Array) -> None:
    barred_for = np.full(len(colors) + 2, -1)
    for v in order:
        for w in neighbors[offsets[v] : offsets[v + 1]]:
            barred_for[colors[w]] = v
        color = 1
        while barred_for[color] == v:
            color += 1
        colors[v] = color
