"""A balanced edge-cut: linear deterministic greedy (Stanton and Kliot, 2012), restreamed.

Each vertex joins the shard with most of its neighbors, discounted by how full that shard is.
Later passes see where the earlier ones put the vertices still to come (Nishimura and Ugander,
2013). A pass takes time edges + vertices × shards.
"""

import numpy as np
from numpy.random import Generator

from kiteboxes.kernels.graph.adjacency import Adjacency, undirected
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.search import breadth_first
from kiteboxes.runtime.compiled import Array, compiled

PASSES = 10


def ldg(edges: Edges, shards: int, most: int, random: Generator) -> Array:
    graph = undirected(edges.src, edges.dst, edges.vertex_count)
    order = _breadth_first_order(graph, random.permutation(graph.size))
    shard = np.full(graph.size, -1, np.int32)
    for _ in range(PASSES):
        _stream(graph, order, np.full(shards, most), np.zeros(shards, np.int64), shard)
    return shard


@compiled
def _breadth_first_order(graph: Adjacency, roots: Array) -> Array:
    """All vertices, by searches from each root in turn that no earlier search has reached."""
    hops, order, found = np.full(len(roots), np.inf), np.empty(len(roots), np.uint32), 0
    for i in range(len(roots)):
        if hops[roots[i]] == np.inf:
            found += breadth_first(graph, roots[i : i + 1], np.inf, hops, order[found:])
    return order


@compiled
def _stream(graph: Adjacency, order: Array, room: Array, near: Array, shard: Array) -> None:
    offsets, neighbors, _ = graph
    for v in order:
        for slot in range(offsets[v], offsets[v + 1]):
            if shard[neighbors[slot]] >= 0 and neighbors[slot] != v:
                near[shard[neighbors[slot]]] += 1
        best, best_score = 0, 0.0
        for s in range(len(room)):
            score = (near[s] + 1e-9) * room[s]  # With no neighbor placed, the emptiest wins.
            if score > best_score:
                best, best_score = s, score
            near[s] = 0
        shard[v] = best
        room[best] -= 1
