"""Breadth-first search in O(edges), and Dijkstra's algorithm (1959) in O(edges log edges).

A search lowers `distance`, which is infinite at first, and lists the vertices that it reaches in
`order`, nearest first. So a caller that searches many times resets only those vertices.
"""

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.heap import pop, push
from kiteboxes.runtime.compiled import Array, compiled


def distances(graph: Adjacency, sources: Array) -> Array:
    """The distance of each vertex from the nearest of `sources`. Infinite if there is no path."""
    distance, order = np.full(graph.size, np.inf), np.empty(graph.size, np.uint32)
    search(*graph, sources.astype(np.int64), np.inf, distance, order, *empty_heap(graph))
    return distance


def empty_heap(graph: Adjacency) -> tuple[Array, Array]:
    """The `keys` and `queued` of `search`, with room for all that it can push."""
    room = graph.size + len(graph.weights) if len(graph.weights) else 0
    return np.empty(room), np.empty(room, np.uint32)


@compiled
def search(
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    sources: Array,
    limit: float,
    distance: Array,
    order: Array,
    keys: Array,
    queued: Array,
) -> int:
    """Returns how many vertices are within `limit`. If `lengths` is empty, it counts hops."""
    if not len(lengths):
        return breadth_first(offsets, neighbors, sources, limit, distance, order)
    for i in range(len(sources)):
        distance[sources[i]], keys[i], queued[i] = 0, 0, sources[i]
    size = len(sources)
    return dijkstra(offsets, neighbors, lengths, limit, distance, order, keys, queued, size)[0]


@compiled
def breadth_first(
    offsets: Array, neighbors: Array, sources: Array, limit: float, distance: Array, order: Array
) -> int:
    """Returns how many vertices are within `limit` hops."""
    done, reached = 0, len(sources)
    for i in range(reached):
        distance[sources[i]], order[i] = 0, sources[i]
    while done < reached and distance[order[done]] + 1 <= limit:
        v = order[done]
        done += 1
        further = distance[v] + 1
        for w in neighbors[offsets[v] : offsets[v + 1]]:
            if distance[w] > further:
                distance[w], order[reached] = further, w
                reached += 1
    return reached


@compiled
def dijkstra(
    offsets: Array,
    neighbors: Array,
    lengths: Array,
    limit: float,
    distance: Array,
    order: Array,
    keys: Array,
    queued: Array,
    size: int,
) -> tuple[int, int]:
    """Searches on from a heap of `size` vertices, until that is empty or `order` is full.

    Returns how many vertices it put in `order`, and how many are left in the heap.
    """
    reached = 0
    while size and reached < len(order):
        v, nearest = queued[0], keys[0]
        size = pop(keys, queued, size)
        if nearest > distance[v]:
            continue  # It was pushed again, when a shorter path was found.
        order[reached] = v
        reached += 1
        for i in range(offsets[v], offsets[v + 1]):
            w, further = neighbors[i], nearest + (lengths[i] if len(lengths) else 1.0)
            if further < distance[w] and further <= limit:
                distance[w] = further
                size = push(keys, queued, size, further, w)
    return reached, size
