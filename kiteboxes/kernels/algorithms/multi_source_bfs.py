"""Breadth-first searches from 64 sources at once, one to a bit (Then and others, 2014).

Sources that get to a vertex in the same round share the work. Most do if paths are short, or if
the sources lie close together. At worst it costs as much as 64 separate searches.
"""

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.bitsets import NONE, ONE, bits_in
from kiteboxes.runtime.compiled import Array, compiled

TOGETHER = 64
_UNSEEN, _ON_RIM, _PLACED = range(3)


@compiled
def in_close_groups(offsets: Array, neighbors: Array) -> Array:
    """Orders all vertices so that each 64 in a row lie close together.

    A group grows outwards from a seed, which is a neighbor of an earlier group if possible.
    """
    size, count, started, queued = len(offsets) - 1, 0, 0, 0
    order, seeds = np.empty(size, np.int64), np.empty(size, np.int64)
    state = np.zeros(size, np.uint8)
    for start in range(size):
        if state[start] == _UNSEEN:
            seeds[queued], queued = start, queued + 1
        while started < queued:
            seed, done, started = seeds[started], count, started + 1
            if state[seed] != _PLACED:
                order[count], state[seed], count = seed, _PLACED, count + 1
            while done < count:
                v, done = order[done], done + 1
                for w in neighbors[offsets[v] : offsets[v + 1]]:
                    if state[w] != _PLACED and count % TOGETHER:
                        order[count], state[w], count = w, _PLACED, count + 1
                    elif state[w] == _UNSEEN:
                        seeds[queued], state[w], queued = w, _ON_RIM, queued + 1
    return order


@compiled
def sum_hops(graph: Adjacency, sources: Array, limit: float) -> Array:
    """A row for each vertex, with the four sums that `closeness` describes."""
    offsets, neighbors, _ = graph
    size = len(offsets) - 1
    sums = np.zeros((size, 4))
    # For each vertex, the searches that have reached it at all, in the last round, and in this one.
    seen = np.zeros(size, np.uint64)
    leaving, arriving = np.zeros(size, np.uint64), np.zeros(size, np.uint64)
    touched = np.zeros(size + 1, np.uint32)
    frontier, following = np.zeros(size + 1, np.uint32), np.zeros(size + 1, np.uint32)
    for start in range(0, len(sources), TOGETHER):
        count = used = min(TOGETHER, len(sources) - start)
        for i in range(count):
            v = frontier[i] = touched[i] = sources[start + i]
            seen[v] = leaving[v] = ONE << np.uint64(i)
        distance = 1.0
        while count and distance <= limit:
            found = 0
            for v in frontier[:count]:
                sums[v, 3] += 1
                for w in neighbors[offsets[v] : offsets[v + 1]]:
                    fresh = leaving[v] & ~seen[w]
                    if fresh:
                        following[found] = w
                        found += arriving[w] == NONE
                        arriving[w] |= fresh
            for w in following[:found]:
                touched[used] = w
                used += seen[w] == NONE
                bits, arrived = arriving[w], bits_in(arriving[w])
                seen[w], leaving[w], arriving[w] = seen[w] | bits, bits, NONE
                sums[w, 0] += arrived
                sums[w, 1] += arrived * distance
                sums[w, 2] += arrived / distance
            frontier, following, count, distance = following, frontier, found, distance + 1
        for v in touched[:used]:
            seen[v] = NONE
    return sums
