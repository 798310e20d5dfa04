"""Maximum matchings: the most edges, or the heaviest, of which no two share a vertex.

Without weights it is Edmonds' blossom algorithm, which usually takes nearly linear time. With
weights it is rustworkx's, in O(vertices × edges) for each component.
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import adjacency
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.union_find import components, find
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array, compiled

SECONDS_PER_VERTEX_AND_EDGE = 2e-8
"""The exact weighted matching looks at every edge for about every vertex."""
WEIGHT_BITS = 100
"""rustworkx takes 128-bit integers, so floats are scaled until the largest has this many bits."""
_UNSEEN, _OUTER, _INNER, _SPENT = 0, 1, 2, 3


def maximum_matching(
    edges: Edges, weights: pl.Series | None, exact: bool, run_anyway: bool
) -> dict[str, Any]:
    """Whether each edge is `chosen`, and for each matched vertex the number of its `pair`."""
    src, dst, size = edges.src, edges.dst, edges.vertex_count
    usable = pl.DataFrame({"src": src, "dst": dst}).with_row_index("edge")
    if weights is None:
        # Edges between vertices with few other options go first, which leaves little to improve.
        degree = edges.degrees()
        scarcity = np.minimum(np.minimum(degree[src], degree[dst]), 2**16 - 1).astype(np.uint16)
        order = np.argsort(scarcity, kind="stable")
    else:
        numbers = weights if weights.dtype.is_integer() else weights.cast(pl.Float64)
        usable = usable.with_columns(weight=numbers).filter(pl.col("src") != pl.col("dst"))
        usable = usable.filter(pl.col("weight") > 0)
        usable = usable.sort("weight", descending=True, maintain_order=True)
        order = usable["edge"].to_numpy().astype(np.int64)
    src, dst = src.astype(np.int64), dst.astype(np.int64)
    mate, chosen = _greedy(src, dst, order, size)
    if exact:
        if weights is None:
            arcs = edges.both_ways()
            _augment(*adjacency(arcs.src, arcs.dst, size)[:2], mate)
        else:
            mate = _heaviest(usable, size, run_anyway)
        # Of parallel edges, the first in `order` stands for its pair.
        _, chosen = _greedy(src, dst, order[(mate[src] == dst)[order]], size)
    pair = np.full(size, -1)
    pair[src[chosen]] = pair[dst[chosen]] = np.arange(chosen.sum())
    return {"chosen": chosen, "pair": pl.Series(pair).replace(-1, None)}


def _heaviest(usable: pl.DataFrame, size: int, run_anyway: bool) -> Array:
    """By Galil's form of Edmonds' algorithm (1986), one connected component at a time."""
    import rustworkx

    src, dst = usable["src"].to_numpy(), usable["dst"].to_numpy()
    component = components(size, src, dst)
    steps = float(np.bincount(component)[component[src]].sum())
    instead = "Unset `exact` for a matching of at least half the weight"
    require_patience(steps * SECONDS_PER_VERTEX_AND_EDGE, "The exact answer", instead, run_anyway)
    mate = np.full(size, -1)
    # rustworkx is quicker on edges in the order of their ends. Of parallel ones the first stays.
    low, high = pl.min_horizontal("src", "dst"), pl.max_horizontal("src", "dst")
    pairs = usable.select("weight", src=low, dst=high, part=component[src])
    for part in pairs.unique(["src", "dst"], keep="first").sort("src", "dst").partition_by("part"):
        vertices, ends = np.unique(np.r_[part["src"], part["dst"]], return_inverse=True)
        weights = part["weight"].to_list()
        if part["weight"].dtype.is_float():
            weights = np.ldexp(weights, WEIGHT_BITS - np.frexp(max(weights))[1]).tolist()
        graph = rustworkx.PyGraph(multigraph=False)
        graph.add_nodes_from(range(len(vertices)))
        graph.add_edges_from(zip(*ends.reshape(2, -1).tolist(), weights, strict=True))
        a, b = vertices[list(rustworkx.max_weight_matching(graph, weight_fn=int))].T
        mate[a], mate[b] = b, a
    return mate


@compiled
def _greedy(src: Array, dst: Array, order: Array, size: int) -> tuple[Array, Array]:
    mate, chosen = np.full(size, -1), np.zeros(len(src), np.bool_)
    for edge in order:
        a, b = src[edge], dst[edge]
        if a != b and mate[a] < 0 and mate[b] < 0:
            mate[a], mate[b], chosen[edge] = b, a, True
    return mate, chosen


@compiled
def _augment(offsets: Array, neighbors: Array, mate: Array) -> None:
    """Makes the matching maximum, by Edmonds' blossom algorithm (1965).

    It grows an alternating tree from each free vertex. The vertices of a tree that reaches no other
    free vertex can be in no later augmenting path, so they are never searched again.
    """
    size = len(mate)
    label, base, before = np.zeros(size, np.int8), np.arange(size), np.full(size, -1)
    seen_in, queue = np.full(size, -1), np.empty(size, np.int64)
    blossoms = 0
    for root in range(size):
        if mate[root] >= 0:
            continue
        label[root], queue[0], head, tail, end = _OUTER, root, 0, 1, -1
        while head < tail and end < 0:
            here = queue[head]
            head += 1
            for slot in range(offsets[here], offsets[here + 1]):
                there: Any = np.int64(neighbors[slot])
                if label[there] == _UNSEEN:
                    before[there] = here
                    if mate[there] < 0:
                        end = there
                        break
                    label[there], label[mate[there]], queue[tail] = _INNER, _OUTER, mate[there]
                    tail += 1
                elif label[there] == _OUTER and find(base, here) != find(base, there):
                    blossoms += 1
                    top = _common_base(base, mate, before, seen_in, blossoms, here, there)
                    for outer, other in ((here, there), (there, here)):
                        while find(base, outer) != top:
                            before[outer], other = other, mate[outer]
                            if label[other] == _INNER:
                                label[other], queue[tail] = _OUTER, other
                                tail += 1
                            for vertex in (outer, other):
                                if base[vertex] == vertex:
                                    base[vertex] = top
                            outer = before[other]
        for outer in queue[:tail]:
            for vertex in (outer, outer if mate[outer] < 0 else mate[outer]):
                label[vertex], base[vertex] = _SPENT if end < 0 else _UNSEEN, vertex
        while end >= 0:
            outer = before[end]
            freed = mate[outer]
            mate[end], mate[outer] = outer, end
            end = freed


@compiled
def _common_base(
    base: Array, mate: Array, before: Array, seen_in: Array, blossom: int, a: int, b: int
) -> int:
    """Climbs from both vertices in turn, until one meets the other's track."""
    while True:
        if a >= 0:
            a = find(base, a)
            if seen_in[a] == blossom:
                return a
            seen_in[a] = blossom
            a = before[mate[a]] if mate[a] >= 0 else -1
        a, b = b, a
