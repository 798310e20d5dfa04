"""Improving a vertex-cut by moving single edges.

Few single moves remove a replica outright. So a replica with k edges is charged k / (k + softness)
instead of 1, which rewards draining the thin ones, and the softness shrinks from pass to pass.
That ends in a local minimum. Simulated annealing (Kirkpatrick et al., 1983) can leave it, if there
is time for many passes. A pass takes time edges × shards.
"""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from kiteboxes.kernels.graph.network import Edges
from kiteboxes.runtime.compiled import Array, compiled

SOFTNESS = np.geomspace(1, 0.1, 6)
CROWDING = 0.05
"""The cost of taking a shard's last free place. Without it, full shards would block all moves."""
THICK = 12
"""An edge stays if both its ends have more edges than this in its shard, unless that is crowded."""

MOST_PASSES, FEWEST_PASSES = 150, 30
ANNEALING_STEPS = 600_000_000
"""Annealing weighs an edge against a shard at most this often, which takes about a second."""
TEMPERATURE = 0.02
NOISE_STARTS = 4096
"""Each edge reads its noise from one of this many places in an array that the pass draws."""


def refine(edges: Edges, shard: Array, shards: int, most: int) -> tuple[int, Array]:
    """The fewest replicas that it found, and that placement. No shard gets over `most` edges."""
    crowding = CROWDING * (np.arange(most) / most) ** 16
    return _run_passes(edges, shard, shards, crowding, ((each, np.empty(0)) for each in SOFTNESS))


def anneal(edges: Edges, shard: Array, shards: int, most: int, random: Generator) -> Array | None:
    """A placement to refine, or None if the graph is too large for enough passes."""
    steps = (len(edges.src) + edges.vertex_count + 1) * (shards + 4)
    if (count := min(MOST_PASSES, ANNEALING_STEPS // steps)) < FEWEST_PASSES:
        return None
    # The least cost after Gumbel noise is a draw from Boltzmann's distribution. The temperature
    # stays, since a shrinking softness raises the costs and so cools by itself.
    passes = (
        (softness, random.gumbel(0, TEMPERATURE, NOISE_STARTS + shards))
        for softness in np.geomspace(15, 1, count)
    )
    _run_passes(edges, shard, shards, 4 * CROWDING * (np.arange(most) / most) ** 100, passes)
    return shard


def _run_passes(
    edges: Edges, shard: Array, shards: int, crowding: Array, passes: Iterable[tuple[float, Array]]
) -> tuple[int, Array]:
    """Changes `shard`, and returns the best placement on the way. A pass has softness and noise."""
    counts = np.zeros((edges.vertex_count, shards), np.int32)
    for end in (edges.src, edges.dst):
        np.add.at(counts.ravel(), end.astype(np.int64) * shards + shard, np.int32(1))
    load, by_load = np.bincount(shard, minlength=shards), np.r_[crowding, np.inf]
    k = np.arange(counts.sum(axis=1).max(initial=0) + 1)
    fewest, kept = np.count_nonzero(counts), shard.copy()
    for softness, noise in passes:
        by_count = np.diff(k / (k + softness))
        _move_edges(edges.src, edges.dst, counts, load, by_count, by_load, noise, shard)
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
    noise: Array,
    shard: Array,
) -> None:
    """Moves each edge to the shard where it costs least, less its `noise` if there is any.

    `by_count[k]` is the cost of one more edge at a replica with k edges, and `by_load[k]` that of
    one more edge in a shard with k edges.
    """
    for edge in range(len(src)):
        u, v, best = src[edge], dst[edge], shard[edge]
        is_thick = min(counts[u, best], counts[v, best]) > THICK
        if is_thick and not len(noise) and by_load[load[best]] < CROWDING * 0.7:
            continue
        counts[u, best] -= 1
        counts[v, best] -= 1
        load[best] -= 1
        lowest, start = np.inf, (edge * 2_654_435_761 >> 12) % NOISE_STARTS
        for s in range(len(load)):
            cost = by_count[counts[u, s]] + by_count[counts[v, s]] + by_load[load[s]]
            if len(noise):
                cost -= noise[start + s]
            if cost < lowest:
                best, lowest = s, cost
        shard[edge] = best
        counts[u, best] += 1
        counts[v, best] += 1
        load[best] += 1
