"""The vertex-cut of highest quality: neighbor expansion (Zhang et al., 2017), then refinement.

Each shard grows from a seed, always around the vertex that brings in the fewest new ones, until
it has an even share of the edges. Refinement then spends the allowed imbalance on moving edges.
Growing the shards takes O(edges + vertices × shards).
"""

import numpy as np
from numpy.random import Generator

from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency, undirected
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.sharding.refinement import anneal, refine
from kiteboxes.runtime.compiled import Array, compiled

MOST_ATTEMPTS = 8
EDGES_IN_ALL_ATTEMPTS = 1_000_000
"""A small graph depends more on its seeds, and affords several tries."""


def best(edges: Edges, shards: int, most: int, random: Generator) -> Array:
    src, dst, vertices = edges.src, edges.dst, edges.vertex_count
    graph, attempts = undirected(src, dst, vertices), []
    # The number of the edge in each slot of `graph`.
    numbers = np.arange(len(src), dtype=np.uint32).repeat(2)
    edge = adjacency(np.column_stack([src, dst]).ravel(), numbers, vertices).neighbors
    del numbers
    for _ in range(min(MOST_ATTEMPTS, 1 + EDGES_IN_ALL_ATTEMPTS // (1 + len(src)))):
        grown = _expand(graph, edge, random.permutation(vertices), shards)
        attempts.append(refine(edges, grown, shards, most))
    # Annealing gains on graphs with hubs, but can lose what expansion found in a mesh.
    if (annealed := anneal(edges, grown, shards, most, random)) is not None:
        attempts.append(refine(edges, annealed, shards, most))
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _expand(graph: Adjacency, edge: Array, seeds: Array, shards: int) -> Array:
    edges, left = len(edge) // 2, np.diff(graph.offsets)
    shard = np.full(edges, shards - 1, np.int32)
    placed = np.zeros(edges, bool)
    for number in range(shards - 1):
        share = (edges + number) // shards
        seeds = seeds[left[seeds] > 0]
        if share:
            shard[_grow(graph, edge, left, placed, seeds, share)] = number
    return shard


@compiled
def _grow(
    graph: Adjacency, edge: Array, left: Array, placed: Array, seeds: Array, share: int
) -> Array:
    """Returns the `share` edges of one shard. `left` counts each vertex's unplaced edge ends.

    The vertices inside wait in one stack for each value of `left`: `top[value]` leads to a chain
    of (vertex, next) `entries`. An entry whose vertex has since moved on is skipped.
    """
    offsets, neighbors, _ = graph
    inside, top = np.zeros(len(left), np.bool_), np.full(left.max() + 1, -1)
    entries, taken = np.empty((len(seeds) + share, 2), np.int64), np.empty(share, np.uint32)
    size = pushed = waiting = lowest = next_seed = slot = stop = 0
    while size < len(taken):
        if slot < stop:  # The next neighbor of the vertex being expanded joins.
            joining = np.int64(neighbors[slot])
            slot += 1
            if inside[joining] or placed[edge[slot - 1]]:
                continue
        elif waiting:
            while top[lowest] < 0:
                lowest += 1
            vertex, top[lowest] = entries[top[lowest], 0], entries[top[lowest], 1]
            if left[vertex] == lowest:
                slot, stop = offsets[vertex], offsets[vertex + 1]
            continue
        else:
            while not left[seeds[next_seed]]:
                next_seed += 1
            joining = seeds[next_seed]
        inside[joining] = True
        # One step past its edges, the joining vertex itself is queued.
        for at in range(offsets[joining], offsets[joining + 1] + 1):
            if at == offsets[joining + 1]:
                changed = joining
                waiting += left[joining] > 0
            elif inside[neighbors[at]] and not placed[edge[at]]:
                changed = np.int64(neighbors[at])
                placed[edge[at]], taken[size] = True, edge[at]
                left[joining] -= 1
                left[changed] -= 1
                size += 1
                if size == len(taken):
                    return taken
                if changed == joining:
                    continue
                waiting -= left[changed] == 0
            else:
                continue
            if left[changed]:
                entries[pushed, 0], entries[pushed, 1] = changed, top[left[changed]]
                top[left[changed]] = pushed
                pushed += 1
                lowest = min(lowest, left[changed])
    return taken
