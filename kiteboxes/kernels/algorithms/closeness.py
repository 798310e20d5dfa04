"""Closeness, harmonic centrality, Lin's index and average distance (see Boldi and Vigna, 2014).

They take one shortest-path search per source, so O(vertices × edges) for the exact answer.
"""

from typing import Literal

import numpy as np

from kiteboxes.kernels.algorithms import multi_source_bfs
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.many_searches import batches, forecast, has_long_paths, summed
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.search import Scratch, search
from kiteboxes.kernels.graph.work_estimates import Sampling, generator
from kiteboxes.runtime.compiled import Array, compiled

Measure = Literal["Harmonic", "Lin", "Average distance", "Closeness", "Harmonic Closeness"]


def closeness(network: Network, measure: Measure, limit: float | None, sampling: Sampling) -> Array:
    """Scores each vertex by the distances towards it."""
    graph, sources = network.adjacency(), sampling.sources(network.size)
    horizon = np.inf if limit is None else limit * (1 + network.tolerance)
    others = max(1, network.size - 1)
    sampled_others = np.maximum(1, len(sources) - np.bincount(sources, minlength=network.size))
    count, total, harmonic = (
        sums * (others / sampled_others) for sums in _sums(graph, sampling, horizon).T[:3]
    )
    formulas = {
        "Harmonic": lambda: harmonic,
        "Harmonic Closeness": lambda: harmonic / others,
        "Average distance": lambda: total / count,
        "Closeness": lambda: count / total * count / others,
        "Lin": lambda: (count + 1) ** 2 / total,
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(count > 0, formulas[measure](), float(measure == "Lin"))


def inverse_average_distance(network: Network, sampling: Sampling) -> Array:
    """Uses the distances towards each vertex from a sample of its own (Cohen and others, 2014)."""
    graph = network.adjacency()
    sample = sampling.sources(network.size)
    sampling.require_patience(forecast(graph, sample))
    order = generator(sampling.seed).permutation(network.size)
    # A vertex's sample is the first sources that reach it, of which it may itself be one.
    count, total = _sum_distances(graph, order, np.inf, len(sample) + 1.0, Scratch.of(graph)).T[:2]
    scores: Array = np.divide(count, total, out=np.zeros(network.size), where=count > 0)
    return scores


def _sums(graph: Adjacency, sampling: Sampling, limit: float) -> Array:
    """Searches from the sample's vertices, 64 at a time if they count hops and can share work.

    A vertex's row has the number of other sources that reach it, the sums of their distances and of
    the inverses of those, and how often the searches read its edges.
    """
    sources, together = sampling.sources(graph.size), multi_source_bfs.TOGETHER
    if len(graph.weights) or (len(sources) < graph.size and has_long_paths(graph)):
        together = 1
    elif len(sources) == graph.size:
        sources = multi_source_bfs.in_close_groups(graph.offsets, graph.neighbors)

    def run(batch: Array) -> Array:
        if together == 1:
            return _sum_distances(graph, batch, limit, np.inf, Scratch.of(graph))
        return multi_source_bfs.sum_hops(graph, batch, limit)

    sampling.require_patience(forecast(graph, sources, together, lambda pilot: run(pilot)[:, 3]))
    return summed(run, batches(graph, sources, together))


@compiled
def _sum_distances(
    graph: Adjacency, sources: Array, limit: float, most: float, scratch: Scratch
) -> Array:
    """After `most` visits, a vertex gets a negative distance, which keeps later searches out."""
    distance, order, sums = scratch.distance, scratch.order, np.zeros((len(scratch.order), 4))
    for s in range(len(sources)):
        if distance[sources[s]] < 0:
            continue
        reached = search(graph, sources[s : s + 1], limit, scratch)
        for v in order[:reached]:
            if v != sources[s]:
                sums[v, 0] += 1
                sums[v, 1] += distance[v]
                sums[v, 2] += 1 / distance[v]
            sums[v, 3] += 1
            distance[v] = np.inf if sums[v, 3] < most else -1
    return sums
