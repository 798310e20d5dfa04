"""Improving a vertex-cut by moving single edges.

Few single moves remove a replica outright. So a replica with k edges is charged k / (k + softness)
instead of 1, which rewards draining the thin ones, and the softness shrinks from pass to pass.
A pass takes time edges × shards.
"""

import numpy as np

from kiteboxes.kernels.compiled import Array, compiled

SOFTNESS = 2.0, 0.1
"""In the first pass, and in the last."""
PASSES = range(6, 40)
STEPS = 2e9
"""Edges × shards × passes to aim for, so that small graphs get more passes."""


def refine(
    src: Array, dst: Array, shard: Array, vertices: int, shards: int, most: int, seed: int
) -> Array:
    """A placement with no more replicas than `shard` has, and no load above `most`."""
    counts = np.zeros((vertices, shards), np.int32)
    for end in (src, dst):
        np.add.at(counts.ravel(), end.astype(np.int64) * shards + shard, np.int32(1))
    load = np.bincount(shard, minlength=shards)
    passes = np.clip(int(STEPS / (1 + len(src) * shards)), PASSES.start, PASSES.stop)
    fewest, kept = np.count_nonzero(counts), shard.copy()
    for softness in np.geomspace(*SOFTNESS, passes):
        _move_edges(src, dst, counts, load, most, softness, shard)
        if (replicas := np.count_nonzero(counts)) < fewest:
            fewest, kept = replicas, shard.copy()
    return kept


@compiled
def _move_edges(
    src: Array, dst: Array, counts: Array, load: Array, most: int, softness: float, shard: Array
) -> None:
    for edge in range(len(src)):
        u, v, best = src[edge], dst[edge], shard[edge]
        counts[u, best] -= 1
        counts[v, best] -= 1
        load[best] -= 1
        lowest = np.inf
        for s in range(len(load)):
            a, b = counts[u, s] + softness, counts[v, s] + softness
            cost = 1 / (a * (a + 1)) + 1 / (b * (b + 1))
            if cost < lowest and load[s] < most:
                best, lowest = s, cost
        shard[edge] = best
        counts[u, best] += 1
        counts[v, best] += 1
        load[best] += 1
