"""Bridges and articulation points, by one depth-first search (Hopcroft and Tarjan, 1973).

It takes O(vertices + edges).
"""

import numpy as np

from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array, compiled


def bridges(network: Network) -> Array:
    src, dst = network.edges.src, network.edges.dst
    across, _ = _weak_points(network)
    marks: Array = (across.take(src) == dst) | (across.take(dst) == src)
    return marks


def articulation_points(network: Network) -> Array:
    return _weak_points(network)[1]


def _weak_points(network: Network) -> tuple[Array, Array]:
    """Two values for each vertex.

    The first is the other end of the bridge that the search reached it by, or -1. The second is
    whether it is an articulation point.
    """
    graph = network.adjacency()
    marks = np.full(network.size, -1, np.int32), np.zeros(network.size, np.bool_)
    _mark_weak_points(graph.offsets, graph.neighbors, network.rules.parallel, *marks)
    return marks


@compiled
def _mark_weak_points(
    offsets: Array, neighbors: Array, parallel: bool, across: Array, points: Array
) -> None:
    size = len(points)
    depth = np.full(size, -1, np.int32)
    # By depth on the path: the vertex, its next edge, and the least depth that its subtree touches.
    path, cursor = np.empty(size, np.int64), np.empty(size, np.int64)
    highest = np.empty(size, np.int64)
    for root in range(size):
        if depth[root] >= 0:
            continue
        depth[root] = highest[0] = top = branches = 0
        path[0], cursor[0] = root, offsets[root]
        while True:
            v, slot = path[top], cursor[top]
            if slot < offsets[v + 1]:
                w, cursor[top] = neighbors[slot], slot + 1
                if depth[w] < 0:
                    top += 1
                    path[top], cursor[top], depth[w], highest[top] = w, offsets[w], top, top
                elif depth[w] != top - 1:
                    highest[top] = min(highest[top], depth[w])
                continue
            if not top:
                break
            top -= 1
            parent, reach = path[top], highest[top + 1]
            highest[top] = min(highest[top], reach)
            points[parent] |= reach >= top
            branches += top == 0
            if reach > top:
                links = 0
                for w in neighbors[offsets[v] : offsets[v + 1]]:
                    links += w == parent
                across[v] = -1 if parallel and links > 1 else parent
        points[root] = branches > 1
