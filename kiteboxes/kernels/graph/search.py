"""Breadth-first search in O(edges), and Dijkstra's algorithm (1959) in O(edges log edges).

A search lowers `distance`, which is infinite at first, and lists the vertices that it reaches in
`order`, nearest first. So a caller that searches many times resets only those vertices.
"""

from typing import NamedTuple

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.heap import pop, push
from kiteboxes.runtime.compiled import Array, compiled


class Scratch(NamedTuple):
    """The arrays that a search works in. The last two are the heap."""

    distance: Array
    order: Array
    keys: Array
    queued: Array

    @classmethod
    def of(cls, graph: Adjacency) -> "Scratch":
        room = graph.size + len(graph.weights) if len(graph.weights) else 0
        distance, order = np.full(graph.size, np.inf), np.empty(graph.size, np.uint32)
        return cls(distance, order, np.empty(room), np.empty(room, np.uint32))


def distances(graph: Adjacency, sources: Array) -> Array:
    """The distance of each vertex from the nearest of `sources`. Infinite if there is no path."""
    search(graph, sources.astype(np.int64), np.inf, scratch := Scratch.of(graph))
    return scratch.distance


@compiled
def search(graph: Adjacency, sources: Array, limit: float, scratch: Scratch) -> int:
    """Returns how many vertices are within `limit`. Without weights, it counts hops."""
    distance, order, keys, queued = scratch
    if not len(graph.weights):
        return breadth_first(graph, sources, limit, distance, order)
    for i in range(len(sources)):
        distance[sources[i]], keys[i], queued[i] = 0, 0, sources[i]
    return dijkstra(graph, limit, scratch, len(sources))[0]


@compiled
def breadth_first(
    graph: Adjacency, sources: Array, limit: float, distance: Array, order: Array
) -> int:
    """Returns how many vertices are within `limit` hops."""
    offsets, neighbors, _ = graph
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
def dijkstra(graph: Adjacency, limit: float, scratch: Scratch, size: int) -> tuple[int, int]:
    """Searches on from a heap of `size` vertices, until that is empty or `order` is full.

    Returns how many vertices it put in `order`, and how many are left in the heap.
    """
    offsets, neighbors, lengths = graph
    distance, order, keys, queued = scratch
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
