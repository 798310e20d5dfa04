"""Triangles, and the clustering coefficient and embeddedness that count them.

Each pair of neighbors is kept once, at its end of lower degree, which bounds the work by
O(edges^1.5) (Chiba and Nishizeki, 1985).
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.network import Edges, Network
from kiteboxes.kernels.graph.segments import as_segments
from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.threads import in_threads, thread_count

MOST_THREADS = 8
"""Each thread needs a counter of its own for every vertex or edge."""
BYTES_PER_LISTED_TRIANGLE, SECONDS_PER_LISTED_TRIANGLE = 150, 2e-7
BOTH_WAYS = 0b11
AT_VERTICES, AT_PAIRS, LISTED = range(3)


class Oriented(NamedTuple):
    """A CSR of each vertex's `higher` neighbors. Vertices are numbered by `rank` of degree."""

    rank: Array
    offsets: Array
    higher: Array
    links: Array
    """For each slot, 1 or 2: in how many directions edges run."""
    neighbors: Array
    """For each rank, the number of distinct neighbors."""
    slot_of_edge: Array
    """For each edge its pair's slot, or -1 for a loop. It is empty unless asked for."""


def triangle_counts(network: Network) -> Array:
    graph = _oriented(network.edges)
    return _at_vertices(graph, np.ones_like(graph.links)).take(graph.rank)


def clustering_coefficients(network: Network, directed: bool, otherwise: float | None) -> pl.Series:
    graph = _oriented(network.edges)
    links = _at_vertices(graph, graph.links if directed else np.full_like(graph.links, 2))
    with np.errstate(invalid="ignore"):
        shares = links / (graph.neighbors * (graph.neighbors - 1.0))
    return pl.Series(shares[graph.rank]).fill_nan(otherwise)


def embeddedness(network: Network) -> pl.Series:
    graph = _oriented(network.edges, with_slots=True)
    common = np.r_[_summed(graph, graph.links, AT_PAIRS, len(graph.higher)), 0][graph.slot_of_edge]
    loops = np.flatnonzero(graph.slot_of_edge < 0)
    common[loops] = graph.neighbors[graph.rank[network.edges.src[loops]]]
    return pl.Series(common)


def list_triangles(network: Network) -> dict[str, Any]:
    graph = _oriented(network.edges)
    count = int(_at_vertices(graph, np.ones_like(graph.links)).sum()) // 3
    require_memory(count * BYTES_PER_LISTED_TRIANGLE, f"Listing {count:,} triangles")
    expect(count * SECONDS_PER_LISTED_TRIANGLE)
    corners = np.empty(3 * count, np.int64)
    _visit_triangles(graph.offsets, graph.higher, graph.links, 0, 1, LISTED, corners)
    a, b, c = np.argsort(graph.rank).astype(np.uint32).take(corners.reshape(-1, 3).T)
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    return as_segments([np.column_stack([low, a ^ b ^ c ^ low ^ high, high])], network.size)


def _oriented(edges: Edges, with_slots: bool = False) -> Oriented:
    src, dst = (read_only(np.asarray(end, np.uint32)) for end in (edges.src, edges.dst))
    size = edges.vertex_count
    # Only the rough size of a degree matters, and sorting bytes takes linear time.
    order = np.argsort(np.log2(np.maximum(edges.degrees(), 4) / 4).astype(np.uint8), kind="stable")
    rank = np.empty(size, np.uint32)
    rank[order] = np.arange(size, dtype=np.uint32)
    lower, entries = np.empty((2, len(src)), np.uint32)
    _point_up(src, dst, rank, lower, entries)
    grouped = adjacency(lower, entries, size, np.arange(len(src) * with_slots))
    offsets, neighbors = np.zeros(size + 1, np.int64), np.zeros(size, np.uint32)
    higher, ways = lower, np.zeros(len(src), np.uint8)
    slot_of_edge = np.full(len(src) * with_slots, -1)
    _merge_parallel(grouped, Oriented(rank, offsets, higher, ways, neighbors, slot_of_edge))
    links = (ways[: offsets[-1]] == BOTH_WAYS) + np.uint8(1)
    return Oriented(rank, offsets, higher[: offsets[-1]], links, neighbors, slot_of_edge)


def _at_vertices(graph: Oriented, values: Array) -> Array:
    """For each rank, the sum of `values` over the far sides of its triangles."""
    return _summed(graph, values, AT_VERTICES, len(graph.rank))


def _summed(graph: Oriented, values: Array, mode: int, length: int) -> Array:
    threads = min(thread_count(), MOST_THREADS)
    sums = np.zeros((threads, length), np.int64)
    in_threads(
        lambda i: _visit_triangles(graph.offsets, graph.higher, values, i, threads, mode, sums[i]),
        range(threads),
    )
    total: Array = sums.sum(axis=0)
    return total


@compiled
def _point_up(src: Array, dst: Array, rank: Array, lower: Array, entries: Array) -> None:
    """An entry is twice the higher rank, plus 1 if the edge leaves from there."""
    for e in range(len(src)):
        a, b = rank[src[e]], rank[dst[e]]
        lower[e], entries[e] = min(a, b), 2 * max(a, b) + (a > b)


@compiled
def _merge_parallel(grouped: Adjacency, merged: Oriented) -> None:
    starts, entries, edges = grouped
    _, offsets, higher, ways, neighbors, slot_of_edge = merged
    place = np.zeros(len(neighbors), np.uint32)  # Places in the row of v, counted from 1.
    for v in range(len(neighbors)):
        first, count = offsets[v], 0
        for i in range(starts[v], starts[v + 1]):
            w = entries[i] >> 1
            if w != v:
                # This has no branch, so that the processor can overlap the cache misses.
                fresh = place[w] == 0
                count += fresh
                place[w] += fresh * count
                slot = first + place[w] - 1
                higher[slot] = w
                ways[slot] |= 1 << (entries[i] & 1)
                if len(edges):
                    slot_of_edge[edges[i]] = slot
        offsets[v + 1] = first + count
        neighbors[v] += count
        for slot in range(first, first + count):
            place[higher[slot]] = 0
            neighbors[higher[slot]] += 1


@compiled
def _visit_triangles(
    offsets: Array, higher: Array, values: Array, thread: int, threads: int, mode: int, out: Array
) -> None:
    size, block, listed = len(offsets) - 1, 64, 0
    place = np.zeros(size, np.uint32)  # Places in the row of u, counted from 1.
    closing = np.empty(size + 1, np.uint64)
    for begin in range(thread * block, size, threads * block):
        for u in range(begin, min(begin + block, size)):
            first, stop = offsets[u], offsets[u + 1]
            if stop - first < 2:
                continue
            for uv in range(first, stop):
                place[higher[uv]] = uv - first + 1
            for uv in range(first, stop):
                v, found = higher[uv], np.uint64(0)
                # Most of the time is spent in this loop, so it is unsigned and has no branch.
                for vw in range(np.uint64(offsets[v]), np.uint64(offsets[v + 1])):
                    closing[found] = vw
                    found += np.uint64(place[higher[vw]] != 0)
                if mode == AT_VERTICES:
                    at_u = at_v = 0
                    for vw in closing[:found]:
                        w = higher[vw]
                        at_u += values[vw]
                        at_v += values[first + place[w] - 1]
                        out[w] += values[uv]
                    out[u] += at_u
                    out[v] += at_v
                elif mode == AT_PAIRS:
                    out[uv] += found
                    for vw in closing[:found]:
                        out[vw] += 1
                        out[first + place[higher[vw]] - 1] += 1
                else:
                    for vw in closing[:found]:
                        out[listed], out[listed + 1], out[listed + 2] = u, v, higher[vw]
                        listed += 3
            for uv in range(first, stop):
                place[higher[uv]] = 0
