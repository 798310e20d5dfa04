"""Disjoint sets as a forest of `parents`, and connected components, in nearly linear time.

`unite` is Rem's algorithm with splicing (Patwary and others, 2010). It keeps each parent below its
children, so the root of a set is its smallest member.
"""

import numpy as np

from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.graph.segments import without_gaps
from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.threads import in_threads, shares

CACHED_MEMBERS = 2_000_000
"""With more, `unite` mostly waits for the memory, one member at a time."""
BLOCK, SAMPLE = 512, 10_000


def components(size: int, src: Array, dst: Array) -> Array:
    """Each vertex's weakly connected component, numbered in the order of their first vertices."""
    return without_gaps(smallest_connected(size, src, dst))


def smallest_connected(size: int, src: Array, dst: Array) -> Array:
    """For each vertex, the smallest that it is connected to."""
    parents, tried = np.arange(size, dtype=np.uint32), 0
    for piece in in_pieces(len(src)):
        a, b = (read_only(np.ascontiguousarray(end[piece], np.uint32)) for end in (src, dst))
        if size > CACHED_MEMBERS:
            if tried > size // 2:
                flatten(parents)  # Only in a flat forest do all members of a set share a parent.
                tried = 0
            a, b = _without_settled(parents, a, b)
            tried += len(a)
        _unite_ends(parents, a, b)
    flatten(parents)
    return parents


def _without_settled(parents: Array, src: Array, dst: Array) -> list[Array]:
    """Once most edges lie within a set, all threads look for those, which takes only reading."""

    def apart(edges: slice) -> Array:
        pairs = np.empty((2, len(src[edges])), np.uint32)
        return pairs[:, : _keep_apart(parents, src[edges], dst[edges], pairs[0], pairs[1])]

    if apart(slice(SAMPLE)).shape[1] > min(SAMPLE, len(src)) / 2:
        return [src, dst]
    return [read_only(end) for end in np.hstack(in_threads(apart, shares(len(src))))]


@compiled
def unite(parents: Array, a: int, b: int) -> bool:
    """Joins the sets of `a` and `b`, and returns whether they were apart."""
    while parents[a] != parents[b]:
        if parents[a] < parents[b]:
            a, b = b, a
        above = parents[a]
        parents[a] = parents[b]
        if above == a:
            return True
        a = above
    return False


@compiled
def find(parents: Array, member: int) -> int:
    """The root of the member's set. It halves the path on the way."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@compiled
def flatten(parents: Array) -> None:
    """Makes each member's parent its root, in a forest that `unite` built."""
    for member in range(len(parents)):
        parents[member] = parents[parents[member]]


@compiled
def _unite_ends(parents: Array, src: Array, dst: Array) -> None:
    for e in range(len(src)):
        unite(parents, src[e], dst[e])


@compiled
def _keep_apart(parents: Array, src: Array, dst: Array, a: Array, b: Array) -> int:
    """Notes and counts the edges whose ends' parents differ. With no branch, its reads overlap."""
    kept, differs = 0, np.empty(BLOCK, np.bool_)
    for start in range(0, len(src), BLOCK):
        some_src, some_dst = src[start : start + BLOCK], dst[start : start + BLOCK]
        for e in range(len(some_src)):
            differs[e] = parents[some_src[e]] != parents[some_dst[e]]
        for e in range(len(some_src)):
            a[np.uint64(kept)], b[np.uint64(kept)] = some_src[e], some_dst[e]
            kept += differs[e]
    return kept
