"""Triangles, and the clustering coefficient and embeddedness that count them.

Vertices are ordered by degree, which bounds the work by O(edges^1.5) (Chiba and Nishizeki, 1985).
A triangle u < v < w is found from v: it marks its higher neighbors, and reads those of each lower
one. On power-law graphs that reads a quarter as much as finding it from u.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.segments import as_segments
from kiteboxes.runtime.compiled import Array, compiled, prefetch
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.stopping import raise_if_stopped
from kiteboxes.runtime.threads import in_threads, shares

MOST_THREADS = 8
"""Each thread needs a counter of its own for every vertex or edge."""
BYTES_PER_LISTED_TRIANGLE, SECONDS_PER_LISTED_TRIANGLE = 150, 2e-7
AT_VERTICES, AT_SLOTS, LISTED = range(3)
VERTICES_PER_TURN, STEPS_PER_CALL = 2048, 20_000_000
AHEAD = 8
"""Rows are fetched into the cache this many steps before they are read."""


class Rows(NamedTuple):
    """Some neighbors of each vertex. Unlike in a CSR, the rows may lie in any order."""

    spans: Array
    """For each vertex, its first slot and the one after its last."""
    entries: Array
    """Twice the neighbor, plus 1 if edges run both ways."""


class Sides(NamedTuple):
    """Where to find the sides of a triangle u < v < w."""

    vu: Rows
    uw: Rows
    vw: Rows
    ascending: bool
    """The vertices are numbered in that order, and the rows of `uw` are sorted."""


class Oriented(NamedTuple):
    """The rows number the vertices by `rank` of degree, which keeps the hubs together."""

    rank: Array
    lower: Rows
    higher: Rows
    neighbors: Array
    """For each vertex by its own number, how many distinct ones it has."""


def triangle_counts(graph: Adjacency) -> Array:
    return _links_among_neighbors(_oriented(graph)) // 2


def clustering_coefficients(
    outgoing: Adjacency, incoming: Adjacency | None, otherwise: float | None
) -> pl.Series:
    """An undirected graph has no `incoming` CSR."""
    graph = _oriented(outgoing, incoming)
    return share_linked(_links_among_neighbors(graph), graph.neighbors, otherwise)


def share_linked(links: Array, neighbors: Array, otherwise: float | None) -> pl.Series:
    with np.errstate(invalid="ignore"):
        return pl.Series(links / (neighbors * (neighbors - 1.0))).fill_nan(otherwise)


def degree_classes(degrees: Array) -> Array:
    """Only the rough size of a degree matters, and sorting bytes takes linear time."""
    classes: Array = np.frexp(np.maximum(degrees, 4).astype(np.float32))[1].astype(np.uint8)
    return classes


def embeddedness(network: Network) -> pl.Series:
    graph, edges = _oriented(network.adjacency()), network.edges
    at_slots = _summed(graph, AT_SLOTS, len(graph.higher.entries))
    common = np.empty(len(edges.src), np.int64)
    in_threads(
        lambda s: _read_slots(edges.src[s], edges.dst[s], graph, at_slots, common[s]),
        shares(len(common)),
    )
    return pl.Series(common)


def list_triangles(network: Network) -> dict[str, Any]:
    graph = _oriented(network.adjacency())
    count = int(_links_among_neighbors(graph).sum()) // 6
    require_memory(count * BYTES_PER_LISTED_TRIANGLE, f"Listing {count:,} triangles")
    expect(count * SECONDS_PER_LISTED_TRIANGLE)
    corners = _summed(graph, LISTED, 1 + 3 * count)[1:]
    a, b, c = np.argsort(graph.rank).astype(np.uint32).take(corners.reshape(-1, 3).T)
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    return as_segments([np.column_stack([low, a ^ b ^ c ^ low ^ high, high])], network.size)


def visit_triangles(sides: Sides, middles: Array, mode: int, length: int) -> Array:
    """Visits the triangles whose middle vertex is one of these.

    AT_VERTICES sums the edges on the side opposite each vertex. AT_SLOTS counts the triangles on
    each side. LISTED gives the number of corners, and then the corners.
    """
    threads = 1 if mode == LISTED else min(len(shares(len(sides.uw.entries))), MOST_THREADS)
    turns = deque(np.split(middles, range(VERTICES_PER_TURN, len(middles), VERTICES_PER_TURN)))
    turns.extend([middles[:0]] * threads)

    def work(_: int) -> Array:
        out, size = np.zeros(length, np.int64), len(sides.uw.spans)
        scratch = np.zeros(size, np.uint8), np.empty(size, np.int64), np.empty(size + 1, np.uint64)
        while len(turn := turns.popleft()):
            while len(turn):
                raise_if_stopped()
                turn = turn[_visit(sides, turn, mode, scratch, out) :]
        return out

    total, *others = in_threads(work, range(threads))
    for other in others:
        total += other
    return total


def _oriented(outgoing: Adjacency, incoming: Adjacency | None = None) -> Oriented:
    size, room = outgoing.size, outgoing.offsets + (incoming.offsets if incoming else 0)
    order = np.argsort(degree_classes(np.diff(room)), kind="stable")
    rank = np.empty(size, np.uint32)
    rank[order] = np.arange(size, dtype=np.uint32)
    # Half of these slots are never touched, and so take no memory.
    lower, higher = (
        Rows(np.empty((size, 2), np.int64), np.zeros(room[-1], np.uint32)) for _ in range(2)
    )
    graph = Oriented(rank, lower, higher, np.empty(size, np.uint32))
    over_rows(lambda a, b: _split_rows(a, b, outgoing, incoming or outgoing, room[a], graph), room)
    return graph


def _summed(graph: Oriented, mode: int, length: int) -> Array:
    sides = Sides(graph.lower, graph.higher, graph.higher, True)
    return visit_triangles(sides, graph.rank, mode, length)


def _links_among_neighbors(graph: Oriented) -> Array:
    return _summed(graph, AT_VERTICES, len(graph.rank)).take(graph.rank)


@compiled
def _split_rows(
    start: int, stop: int, outgoing: Adjacency, incoming: Adjacency, first: int, graph: Oriented
) -> None:
    """Merges each vertex's two sorted rows, and deals the neighbors to the lower and the higher."""
    rank, (below, lower), (above, higher), neighbors = graph
    low = high = np.uint64(first)
    one, past = np.uint64(1), np.uint32(0xFFFFFFFF)
    for v in range(start, stop):
        i, last_i = np.uint64(outgoing.offsets[v]), np.uint64(outgoing.offsets[v + 1])
        j, last_j = np.uint64(incoming.offsets[v]), np.uint64(incoming.offsets[v + 1])
        own, first_low, first_high, merged = rank[v], low, high, low
        while i < last_i or j < last_j:
            a = outgoing.neighbors[i] if i < last_i else past
            b = incoming.neighbors[j] if j < last_j else past
            i, j = i + np.uint64(a <= b), j + np.uint64(b <= a)
            lower[merged] = 2 * rank[min(a, b)] + (a == b)
            merged += one
        # In a loop of its own, no store waits for a rank that has missed the cache.
        for k in range(first_low, merged):
            lower[low] = higher[high] = entry = lower[k]
            low, high = low + np.uint64(entry >> 1 < own), high + np.uint64(entry >> 1 > own)
        for k in range(first_high + one, high):
            entry, slot = higher[k], np.uint64(k)
            while slot > first_high and higher[slot - one] > entry:
                higher[slot] = higher[slot - one]
                slot -= one
            higher[slot] = entry
        below[own, 0], below[own, 1] = first_low, low
        above[own, 0], above[own, 1] = first_high, high
        neighbors[v] = low - first_low + high - first_high


@compiled
def _read_slots(src: Array, dst: Array, graph: Oriented, at_slots: Array, common: Array) -> None:
    """Finds each edge in the row of its lower end."""
    rank, _, (spans, entries), neighbors = graph
    for e in range(len(src)):
        u, v = min(rank[src[e]], rank[dst[e]]), max(rank[src[e]], rank[dst[e]])
        slot, count = spans[u, 0], spans[u, 1] - spans[u, 0]
        while count > 1:
            slot += (count >> 1) * (entries[slot + (count >> 1) - 1] >> 1 < v)
            count -= count >> 1
        common[e] = neighbors[src[e]] if u == v else at_slots[slot]


@compiled
def _visit(sides: Sides, middles: Array, mode: int, scratch: tuple[Array, ...], out: Array) -> int:
    """Returns how many of the vertices it has done."""
    (below, lower), (rows, entries), (above, higher), ascending = sides
    links_to, slot_to, closing = scratch  # The first two describe the row of v, by vertex.
    steps, last, one = 0, len(lower) - 1, np.uint64(1)
    for done, v in enumerate(middles):
        if steps > STEPS_PER_CALL:
            return done
        if above[v, 0] == above[v, 1] or below[v, 0] == below[v, 1]:
            continue
        for vw in range(above[v, 0], above[v, 1]):
            links_to[higher[vw] >> 1] = 1 + (higher[vw] & 1)
            if mode == AT_SLOTS:
                slot_to[higher[vw] >> 1] = vw
        least = np.uint64(2 * v + 2 if ascending else 0)
        for vu in range(below[v, 0], below[v, 1]):
            prefetch(rows, lower[min(vu + 2 * AHEAD, last)] & ~1)
            coming = rows[lower[min(vu + AHEAD, last)] >> 1, 1]
            prefetch(entries, coming - 1)
            prefetch(entries, coming - 12)
            u, found = lower[vu] >> 1, np.uint64(0)
            first, uw = np.uint64(rows[u, 0]), np.uint64(rows[u, 1])
            # Most of the time is spent in this loop, so it is unsigned and has no other branch.
            while uw > first and entries[uw - one] >= least:
                uw -= one
                closing[found] = uw
                found += np.uint64(links_to[np.uint64(entries[uw]) >> one] != 0)
            steps += 1 + rows[u, 1] - np.int64(uw)
            if not found:
                continue
            if mode == AT_VERTICES:
                at_u, at_v, at_w = 0, np.int64(found), 1 + (lower[vu] & 1)
                for slot in closing[:found]:
                    w = np.uint64(entries[slot]) >> one
                    at_u += links_to[w]
                    at_v += entries[slot] & 1
                    out[w] += at_w
                out[u] += at_u
                out[v] += at_v
            elif mode == AT_SLOTS:
                out[uw - one] += found
                for slot in closing[:found]:
                    out[slot] += 1
                    out[slot_to[entries[slot] >> 1]] += 1
            else:
                for slot in closing[:found]:
                    out[out[0] + 1], out[out[0] + 2], out[out[0] + 3] = u, v, entries[slot] >> 1
                    out[0] += 3
        for vw in range(above[v, 0], above[v, 1]):
            links_to[higher[vw] >> 1] = 0
    return len(middles)
