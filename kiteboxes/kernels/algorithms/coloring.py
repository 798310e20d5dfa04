"""Greedy coloring by falling degree (Welsh and Powell, 1967). A pass takes nearly linear time.

The vertices are then colored again by falling color, while that saves one (Culberson, 1992).
"""

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array, compiled

MOST_RECOLORINGS = 10


def coloring(network: Network, incoming: Adjacency | None) -> Array:
    """An undirected network has no separate `incoming` arcs."""
    sides = (network.adjacency(),) if incoming is None else (network.adjacency(), incoming)

    def greedy(priority: Array) -> Array:
        colors = np.zeros(network.size, np.int64)
        # NumPy sorts integers of up to 16 bits in linear time.
        priority = priority.astype(np.min_scalar_type(priority.max(initial=0)))
        order = np.argsort(priority, kind="stable")[::-1].copy()
        _color_in_turn(sides, order, colors)
        return colors

    best = greedy(np.diff(np.sum([side.offsets for side in sides], axis=0)))
    for _ in range(MOST_RECOLORINGS):
        if (again := greedy(best)).max(initial=0) >= best.max(initial=0):
            break
        best = again
    return best


@compiled
def _color_in_turn(sides: tuple[Adjacency, ...], order: Array, colors: Array) -> None:
    barred_for = np.full(len(colors) + 2, -1)
    for v in order:
        for offsets, neighbors, _ in sides:
            for w in neighbors[offsets[v] : offsets[v + 1]]:
                barred_for[colors[w]] = v
        color = 1
        while barred_for[color] == v:
            color += 1
        colors[v] = color
