"""The diameter and the effective diameter, by breadth-first searches.

The diameter narrows bounds on every vertex's eccentricity (Takes and Kosters, 2011). Most graphs
need a few dozen searches, and the worst need one per vertex. The effective diameter searches from
each vertex of a sample. NetworKit gives the bounds, but its search for the exact diameter can
neither be forecast nor settle for less.
"""

import itertools

import numpy as np

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.many_searches import batches, forecast, visit_costs
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.search import breadth_first, distances
from kiteboxes.kernels.graph.union_find import components
from kiteboxes.kernels.graph.work_estimates import Sampling, require_patience
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.threads import in_threads

ROUNDS_PER_FORECAST = 32
SECONDS_PER_ROUND, SEARCHES_PER_ROUND = 1e-4, 2
EXACT_SECONDS, LATER_ERROR = 60, 0.1
"""By default, the search is exact for that long, and then accepts bounds within that error. The
time is estimated from the graph's size, so that the result repeats."""


def approximate_diameter(network: Network, max_error: float) -> dict[str, int | None]:
    """By NetworKit's SumSweep (Borassi and others, 2015)."""
    if not network.size:
        return {"lower": None, "upper": None}
    distance, graph = networkit_bridge.load().distance, networkit_bridge.graph_of(network)
    method = distance.Diameter(graph, distance.DiameterAlgo.ESTIMATED_RANGE, max_error)
    return dict(zip(("lower", "upper"), method.run().getDiameter(), strict=True))


def diameter(network: Network, at_any_cost: bool, run_anyway: bool) -> dict[str, int | None]:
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
        error = 0 if at_any_cost else LATER_ERROR * (done * seconds > EXACT_SECONDS)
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
        if done % ROUNDS_PER_FORECAST == 0 and (error or at_any_cost):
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


def effective_diameter(network: Network, ratio: float, sampling: Sampling) -> float | None:
    graph = network.adjacency()
    linked = np.flatnonzero(np.diff(graph.offsets))
    if not len(linked):
        return None
    sources = linked[sampling.sources(len(linked))]
    sampling.require_patience(forecast(graph, sources))
    radii = in_threads(lambda batch: _radii(graph, batch, ratio), batches(graph, sources))
    return float(np.concatenate(radii).mean())


@compiled
def _radii(graph: Adjacency, sources: Array, ratio: float) -> Array:
    """How far each source must look to see that share of its component, and one other vertex."""
    distance, order = np.full(len(graph.offsets), np.inf), np.empty(len(graph.offsets), np.uint32)
    radii = np.empty(len(sources))
    for i in range(len(sources)):
        reached = breadth_first(graph, sources[i : i + 1], np.inf, distance, order)
        radii[i] = distance[order[max(2, int(np.ceil(ratio * reached))) - 1]]
        for v in order[:reached]:
            distance[v] = np.inf
    return radii
