"""Improving a vertex-cut by moving single edges.

Few single moves remove a replica outright. So a replica with k edges is charged k / (k + softness)
instead of 1, which rewards draining the thin ones, and the softness shrinks from pass to pass.
A pass takes time edges × shards.
"""

import numpy as np

from kiteboxes.kernels.graph.network import Edges
from kiteboxes.runtime.compiled import Array, compiled

SOFTNESS = np.geomspace(1, 0.1, 6)
CROWDING = 0.05
"""The cost of taking a shard's last free place. Without it, full shards would block all moves."""
THICK = 12
"""An edge stays if both its ends have more edges than this in its shard, unless that is crowded."""


def refine(edges: Edges, shard: Array, shards: int, most: int) -> tuple[int, Array]:
    """The fewest replicas that it found, and that placement. No shard gets over `most` edges."""
    counts = np.zeros((edges.vertex_count, shards), np.int32)
    for end in (edges.src, edges.dst):
        np.add.at(counts.ravel(), end.astype(np.int64) * shards + shard, np.int32(1))
    load = np.bincount(shard, minlength=shards)
    by_load = np.r_[CROWDING * (np.arange(most) / most) ** 16, np.inf]
    k = np.arange(counts.sum(axis=1).max(initial=0) + 1)
    fewest, kept = np.count_nonzero(counts), shard.copy()
    for softness in SOFTNESS:
        by_count = np.diff(k / (k + softness))
        _move_edges(edges.src, edges.dst, counts, load, by_count, by_load, shard)
        if (replicas := np.count_nonzero(counts)) < fewest:
            fewest, kept = replicas, shard.copy()
    return int(fewest), kept


@compiled
def _move_edges(
    src: Array,
    dst: Array,
    counts: Array,
    load: Array,
    by_count: Array,
    by_load: Array,
    shard: Array,
) -> None:
    """Moves each edge to the shard where it costs least.

    `by_count[k]` is the cost of one more edge at a replica with k edges, and `by_load[k]` that of
    one more edge in a shard with k edges.
    """
    for edge in range(len(src)):
        u, v, best = src[edge], dst[edge], shard[edge]
        if min(counts[u, best], counts[v, best]) > THICK and by_load[load[best]] < CROWDING * 0.7:
            continue
        counts[u, best] -= 1
        counts[v, best] -= 1
        load[best] -= 1
        lowest = np.inf
        for s in range(len(load)):
            cost = by_count[counts[u, s]] + by_count[counts[v, s]] + by_load[load[s]]
            if cost < lowest:
                best, lowest = s, cost
        shard[edge] = best
        counts[u, best] += 1
        counts[v, best] += 1
        load[best] += 1
