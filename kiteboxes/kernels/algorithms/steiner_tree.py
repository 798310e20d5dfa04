"""The directed prize-collecting Steiner forest, which is NP-hard, by a heuristic.

Dual ascent (Wong, 1984) finds promising edges and a bound. Trees are then grown along shortest
paths (Takahashi and Matsuyama, 1980), and the branches that do not pay are cut. A large graph costs
about a hundred shortest-path searches. Both steps vary Dijkstra's algorithm while it runs, so they
cannot use `graph.search`.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.adjacency import edge_numbers
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.ties import tie_tolerance
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.threads import in_threads

ASCENT_PASSES, ASCENT_STEPS = 30, 10**7
"""The ascent can be quadratic, so it stops after that many passes over the arcs or that many steps,
whichever is more. Its bound stays valid."""
LARGEST = 1e290
SECONDS_PER_ARC = 1e-5
REGROWTHS, ATTEMPTS_AT_ONCE = 3, 4
MOST_VARIATIONS, VARIED_ARCS = 200, 10**6


def steiner_forest(edges: Edges, columns: list[pl.Series], names: list[str]) -> dict[str, Any]:
    """`columns` are the edge costs, root costs and gains."""
    edge_cost, root_cost, gain = map(_finite, columns, names)
    tolerance = max(tie_tolerance(column.dtype) for column in columns)
    # A hidden root, the last vertex, has an arc to each vertex that may be a root.
    root = edges.vertex_count
    usable = np.flatnonzero((edge_cost >= 0) & (edges.src != edges.dst))
    roots = np.flatnonzero(root_cost >= 0)
    src = np.r_[edges.src[usable], np.full(len(roots), root)]
    dst = np.r_[edges.dst[usable], roots]
    gain = np.r_[np.nan_to_num(gain), 0.0]
    # A chosen vertex is entered exactly once, so a loss there is a cost of each arc into it.
    cost = np.r_[edge_cost[usable], root_cost[roots]] - gain.clip(max=0)[dst]
    chosen, profit, bound = best_tree(src, dst, cost, gain.clip(min=0), tolerance)
    real = chosen < len(usable)
    return {
        "edges": _ones_at(usable[chosen[real]], len(edge_cost)),
        "vertices": _ones_at(dst[chosen], root),
        "roots": _ones_at(dst[chosen[~real]], root),
        "profit": profit,
        "bound": bound,
    }


def best_tree(
    src: Array, dst: Array, cost: Array, gain: Array, tolerance: float = 0.0
) -> tuple[Array, float, float]:
    """The arcs of a tree from the last vertex, its profit, and a bound on any tree's profit."""
    expect((len(src) + len(gain)) * SECONDS_PER_ARC)
    # The kernels get the arcs' values in the order of the CSR, which spares them cache misses.
    offsets, leaving, _ = edge_numbers(src, len(gain))
    heads = dst[leaving].astype(np.uint32)

    def regrown(lengths: Array, targets: Array) -> Iterator[tuple[Array, float]]:
        """Grows and prunes again, since a route chosen for a pruned branch may not be the best."""
        for _ in range(REGROWTHS):
            grown = _grow(offsets, leaving, src, heads, lengths[leaving], targets)
            kept = _prune(grown, src, dst, cost, gain, tolerance)
            yield kept, float((gain[dst[kept]] - cost[kept]).sum())
            if len(kept) == len(grown):
                return
            lengths, targets = cost, (np.bincount(dst[kept], minlength=len(gain)) > 0) & (gain > 0)

    # The attempt that goes by the plain costs need not wait for the ascent.
    by_cost: list[tuple[Array, float]] = []
    jobs = (
        lambda: _dual_ascent(src, dst, cost, gain),
        lambda: by_cost.extend(regrown(cost, gain > 0)),
    )
    reduced, bound = in_threads(lambda job: job(), jobs)[0]

    def trees_of(lengths: Array, targets: Array) -> list[tuple[Array, float]]:
        return by_cost if lengths is cost else list(regrown(lengths, targets))

    best, most, attempts = np.empty(0, np.int64), 0.0, _attempts(cost, reduced, gain)
    while most < bound and (wave := list(itertools.islice(attempts, ATTEMPTS_AT_ONCE))):
        trees = itertools.chain(*in_threads(lambda attempt: trees_of(*attempt), wave))
        best, most = max((best, most), *trees, key=lambda tree: tree[1])
    return best, most, max(most, bound)


def _dual_ascent(src: Array, dst: Array, cost: Array, gain: Array) -> tuple[Array, float]:
    """The arcs' reduced costs, and the bound."""
    offsets, entering, _ = edge_numbers(dst, len(gain))
    left, unspent, reduced = cost[entering], gain.copy(), np.empty(len(cost))
    steps = max(ASCENT_PASSES * len(src), ASCENT_STEPS)
    _ascend(offsets, src[entering].astype(np.uint32), left, unspent, steps)
    reduced[entering] = left
    return reduced, float(unspent.sum())


def _attempts(cost: Array, reduced: Array, gain: Array) -> Iterator[tuple[Array, Array]]:
    """Arc lengths to grow a tree by, and the vertices to reach. Small graphs get more attempts."""
    for lengths in np.where(reduced == 0, cost, np.inf), cost + reduced, cost:
        yield lengths, gain > 0
    random = np.random.default_rng(0)
    for _ in range(min(MOST_VARIATIONS, VARIED_ARCS // (len(cost) + len(gain)))):
        lengths = (cost + reduced) * random.random(len(cost))
        yield lengths, gain * (random.random(len(gain)) < 0.9) > 0


def _finite(column: pl.Series, name: str) -> Array:
    """NaN where it is undefined."""
    numbers = column.cast(pl.Float64)
    if len(invalid := numbers.filter(numbers.is_nan() | (numbers.abs() > LARGEST))):
        raise KiteboxesError(
            f"{name!r} has the value {invalid[0]:g}. It must be undefined, or finite and small "
            "enough to add up."
        )
    return numbers.to_numpy()


def _ones_at(positions: Array, size: int) -> pl.Series:
    return pl.Series(np.bincount(positions, minlength=size)).replace(0, None)


@compiled
def _ascend(offsets: Array, tails: Array, reduced: Array, budget: Array, steps: int) -> None:
    """Vertices spend their budgets on the arcs into the set that reaches them for free.

    Growing one such set step by step is a backward search by Dijkstra. Small sets go first, and
    each turn grows a set by a share of its size, so that it is not searched too often.
    """
    size = len(budget)
    rooted, distance, toward = np.zeros(size, np.bool_), np.full(size, np.inf), np.full(size, -1)
    rooted[-1] = True
    inside = np.empty(size, np.int64)
    turns = [(0, t) for t in range(size) if budget[t] > 0]
    while turns and steps > 0:
        quota, terminal = heapq.heappop(turns)
        spent, count, scanned = budget[terminal], 0, 0
        distance[terminal], toward[terminal] = 0.0, -1
        frontier = [(0.0, terminal)]
        while frontier and frontier[0][0] < spent:
            reach, v = heapq.heappop(frontier)
            if reach > distance[v]:
                continue
            if rooted[v]:
                spent = reach
                while v >= 0:
                    rooted[v], v = True, toward[v]
            elif reach > 0 and scanned > quota:
                spent = reach
                heapq.heappush(turns, (scanned + scanned // 4, terminal))
            else:
                inside[count], count = v, count + 1
                scanned += 1 + offsets[v + 1] - offsets[v]
                for slot in range(offsets[v], offsets[v + 1]):
                    u: Any = np.int64(tails[slot])
                    further = reach + reduced[slot]
                    if further < distance[u]:
                        distance[u], toward[u] = further, v
                        heapq.heappush(frontier, (further, u))
        budget[terminal] -= spent
        steps -= scanned
        for v in inside[:count]:
            for slot in range(offsets[v], offsets[v + 1]):
                until = min(distance[tails[slot]], spent)
                if until > distance[v]:
                    reduced[slot] = distance[v] + reduced[slot] - until
        distance[terminal] = np.inf
        for v in inside[:count]:
            for slot in range(offsets[v], offsets[v + 1]):
                distance[tails[slot]] = np.inf


@compiled
def _grow(
    offsets: Array, arcs: Array, src: Array, heads: Array, lengths: Array, targets: Array
) -> Array:
    """Joins the nearest target to the tree until none is left. Lists the arcs root first."""
    size = len(targets)
    distance, entry, joined = np.full(size, np.inf), np.full(size, -1), np.zeros(size, np.bool_)
    distance[-1], joined[-1] = 0.0, True
    tree, count = np.empty(size, np.int64), 0
    frontier = [(0.0, size - 1)]
    while frontier:
        reach, v = heapq.heappop(frontier)
        if reach > distance[v]:
            continue
        if targets[v] and not joined[v]:
            first = count
            while not joined[v]:
                distance[v], joined[v], tree[count], count = 0.0, True, entry[v], count + 1
                heapq.heappush(frontier, (0.0, v))
                v = src[entry[v]]
            for i in range((count - first) // 2):
                tree[first + i], tree[count - 1 - i] = tree[count - 1 - i], tree[first + i]
            continue
        for slot in range(offsets[v], offsets[v + 1]):
            w: Any = np.int64(heads[slot])
            further = reach + lengths[slot]
            if further < distance[w]:
                distance[w], entry[w] = further, arcs[slot]
                heapq.heappush(frontier, (further, w))
    return tree[:count]


@compiled
def _prune(
    tree: Array, src: Array, dst: Array, cost: Array, gain: Array, tolerance: float
) -> Array:
    worth, kept = gain.copy(), np.zeros(len(gain), np.bool_)
    for arc in tree[::-1]:
        worth[src[arc]] += max(worth[dst[arc]] - cost[arc], 0.0)
    kept[-1] = True
    remaining, count = np.empty_like(tree), 0
    for arc in tree:
        if kept[src[arc]] and worth[dst[arc]] > cost[arc] * (1 + tolerance):
            kept[dst[arc]], remaining[count], count = True, arc, count + 1
    return remaining[:count]
