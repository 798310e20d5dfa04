"""The diameter, by narrowing bounds on every vertex's eccentricity (Takes and Kosters, 2011).

A round is one breadth-first search. Most graphs need a few dozen, and the worst one per vertex.
"""

import itertools

import numpy as np

from kiteboxes.kernels.graph.many_searches import visit_costs
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.search import distances
from kiteboxes.kernels.graph.union_find import components
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

ROUNDS_PER_FORECAST = 32
SECONDS_PER_ROUND, SEARCHES_PER_ROUND = 1e-4, 2
EXACT_SECONDS, LATER_ERROR = 60, 0.1
"""By default, bounds within that error will do after that much work. The time is estimated from
the graph's size, so that the result repeats."""


def diameter_bounds(
    network: Network, max_error: float | None, run_anyway: bool
) -> dict[str, int | None]:
    """A round searches from one vertex of each component that may still be the widest.

    In two rounds out of three that vertex is likely to be far out, and in the third it is central.
    """
    if not (size := network.size):
        return {"lower": None, "upper": None}
    graph = network.adjacency()
    degree = np.diff(graph.offsets)
    component = components(size, network.pairs.src, network.pairs.dst)
    count = component.max() + 1
    seconds = SECONDS_PER_ROUND + SEARCHES_PER_ROUND * visit_costs(graph).sum()
    low, high, remoteness = np.zeros(size), np.bincount(component)[component] - 1.0, np.zeros(size)
    sources, lower, undecided = _best(np.arange(size), degree, component, count), 0.0, [size]
    for done in itertools.count(1):
        hops = distances(graph, sources)
        reached = hops < np.inf
        hops[~reached] = 0
        farthest = np.zeros(count)
        np.maximum.at(farthest, component, hops)
        lower, farthest = max(lower, farthest.max()), farthest[component]
        np.minimum(high, farthest + hops, out=high, where=reached)
        error = LATER_ERROR * (done * seconds > EXACT_SECONDS) if max_error is None else max_error
        if not len(far := np.flatnonzero(high > (1 + error) * lower)):
            break
        np.maximum(low, np.maximum(hops, farthest - hops), out=low)
        remoteness += hops
        if done % 3:
            sources = _best(far, (high[far] * done * size + remoteness[far]), component, count)
        else:
            open_ = np.bincount(component[far], minlength=count) > 0
            unsearched = np.flatnonzero(open_[component] & (low < high))
            rank = degree[unsearched] / (degree.max() + 1) - low[unsearched]
            sources = _best(unsearched, rank, component, count)
        undecided.append(len(far))
        if done % ROUNDS_PER_FORECAST == 0 and (error or max_error == 0):
            pace = max(1, (undecided[done // 2] - len(far)) / (done / 2))
            instead = "Raise `max_error` to get bounds"
            require_patience(
                (done + len(far) / pace) * seconds, "The diameter", instead, run_anyway
            )
    return {"lower": int(lower), "upper": int(high.max())}


def _best(vertices: Array, scores: Array, component: Array, count: int) -> Array:
    """Of `vertices`, the first with the highest score in each component."""
    own, best, first = component[vertices], np.full(count, -np.inf), np.full(count, len(component))
    np.maximum.at(best, own, scores.astype(float))
    highest = scores == best[own]
    np.minimum.at(first, own[highest], vertices[highest])
    return first[first < len(component)]
