"""Dispersion: how loosely the common neighbors of an edge's ends are linked to each other.

It is from Backstrom and Kleinberg (2014), and costs the sum of the edges' squared embeddedness.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.triangles import embeddedness
from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.threads import in_threads, thread_count

SECONDS_PER_STEP = 3e-10


def dispersion(network: Network, directed: bool, run_anyway: bool) -> dict[str, pl.Series]:
    pairs, arcs, edges = network.pairs, network.arcs, network.edges
    pair, shared = network.pair_of_edge(), embeddedness(network)
    common = np.zeros(len(pairs), np.int64)
    common[pair.drop_nulls().to_numpy()] = shared.filter(pair.is_not_null()).to_numpy()
    seconds = SECONDS_PER_STEP * np.square(common, dtype=float).sum()
    require_patience(seconds, "Dispersion", "Filter out the vertices of highest degree", run_anyway)
    # Only an edge of a triangle can be in a neighborhood, or have any dispersion.
    used = np.flatnonzero(np.tile(common, 2))
    src, dst = arcs.src[used].astype(np.uint32), arcs.dst[used].astype(np.uint32)
    around = adjacency(src, dst, network.size, used)
    degree = np.diff(around.offsets)
    up = (degree[src] < degree[dst]) | ((degree[src] == degree[dst]) & (src < dst))
    higher = adjacency(src[up], dst[up], network.size)
    starts = np.r_[0, np.cumsum(common[around.weights % max(len(pairs), 1)])]
    at_slot, threads = np.zeros(len(used), np.int64), thread_count()
    in_threads(lambda i: _count(around, higher, starts, i, threads, at_slot), range(threads))
    at_arc = np.zeros(len(arcs), np.int64)
    at_arc[around.weights] = at_slot
    if not directed:
        at_arc = np.maximum(at_arc, np.roll(at_arc, len(pairs)))
    counts = pl.Series(at_arc).gather(pair + pl.Series(len(pairs) * (edges.src > edges.dst)))
    return {"dispersion": counts, "normalized": counts.cast(pl.Float64) ** 0.61 / (shared + 5)}


@compiled
def _count(
    around: Adjacency, up: Adjacency, starts: Array, thread: int, threads: int, counts: Array
) -> None:
    """For each edge u-v, counts the pairs of u's neighbors that only v links, apart from u.

    `starts` is the running total of the slots' embeddedness, which is v's degree among those.
    """
    offsets, neighbors, _ = around
    higher_offsets, higher, _ = up
    place = np.full(len(offsets) - 1, -1, np.int32)
    for u in range(thread, len(place), threads):
        first, size = offsets[u], offsets[u + 1] - offsets[u]
        if size < 3:
            continue
        base = starts[first]
        links, ends = np.empty(starts[first + size] - base, np.uint32), np.empty(size, np.int64)
        for s in range(size):
            place[neighbors[first + s]], ends[s] = s, starts[first + s] - base
        for s in range(size):
            vertex = neighbors[first + s]
            for other in higher[higher_offsets[vertex] : higher_offsets[vertex + 1]]:
                t = place[other]
                if t >= 0:
                    links[ends[s]], links[ends[t]] = t, s
                    ends[s] += 1
                    ends[t] += 1
        # Each vertex lists the ones already done, so that a pair is met once.
        done, done_ends = np.empty_like(links), np.empty(size, np.int64)
        for s in range(size):
            place[neighbors[first + s]], done_ends[s] = -1, starts[first + s] - base
        paths, via = np.zeros(size, np.uint32), np.empty(size, np.uint32)
        met = np.empty(size + 1, np.uint32)
        for s in range(size):
            own, found = links[starts[first + s] - base : ends[s]], np.uint64(0)
            for v in own:
                paths[v] = 2
            for v in own:
                for t in done[starts[first + v] - base : done_ends[v]]:
                    met[found] = t
                    found += np.uint64(paths[t] == 0)
                    paths[t] += 1
                    via[t] = v
            for t in met[:found]:
                counts[first + via[t]] += paths[t] == 1
                paths[t] = 0
            for v in own:
                paths[v], done[done_ends[v]] = 0, s
                done_ends[v] += 1
