"""Disjoint sets as a forest of `parents`, and connected components, in nearly linear time.

`unite` is Rem's algorithm with splicing (Patwary and others, 2010). It keeps each parent below its
children, so the root of a set is its smallest member.
"""

import numpy as np

from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.graph.segments import without_gaps
from kiteboxes.runtime.compiled import Array, compiled, read_only


def components(size: int, src: Array, dst: Array) -> Array:
    """Each vertex's weakly connected component, numbered in the order of their first vertices."""
    return without_gaps(smallest_connected(size, src, dst))


def smallest_connected(size: int, src: Array, dst: Array, joins: Array | None = None) -> Array:
    """For each vertex, the smallest that it is connected to.

    If `joins` is given, it is set to whether each edge joined two sets, taking the edges in order.
    """
    parents = np.arange(size, dtype=np.uint32)
    for piece in in_pieces(len(src)):
        a, b = (read_only(np.ascontiguousarray(end[piece], np.uint32)) for end in (src, dst))
        _unite_ends(parents, a, b, np.empty(0, np.bool_) if joins is None else joins[piece])
    flatten(parents)
    return parents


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
def _unite_ends(parents: Array, src: Array, dst: Array, joins: Array) -> None:
    for e in range(len(src)):
        joined = unite(parents, src[e], dst[e])
        if len(joins):
            joins[e] = joined
