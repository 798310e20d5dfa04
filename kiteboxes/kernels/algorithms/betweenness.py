"""Betweenness of vertices and of edges, by Brandes's algorithm (2001).

It takes one shortest-path search per source, so O(vertices × edges) for the exact answer.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.many_searches import batches, forecast, summed
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.search import Scratch, search
from kiteboxes.kernels.graph.work_estimates import Sampling
from kiteboxes.runtime.compiled import Array, compiled

SEARCHES_PER_SOURCE = 2.5
"""Counting and tracing back the paths costs more than finding them."""
MANY_PATHS = 2.0**500
"""Path counts outgrow floats on large grids, so they are kept as multiples of powers of this."""


def vertex_betweenness(network: Network, sampling: Sampling, ordered_pairs: bool) -> Array:
    return _scores(network, sampling, ordered_pairs, of_edges=False)


def edge_betweenness(network: Network, sampling: Sampling, ordered_pairs: bool) -> pl.Series:
    pairs, edges = network.pairs, network.edges
    of_slots = _scores(network, sampling, ordered_pairs, of_edges=True)
    of_pairs = np.bincount(network.adjacency(numbered=True).weights, of_slots, len(pairs))
    pair = network.pair_of_edge()
    scores = pl.Series(of_pairs, dtype=pl.Float64).gather(pair)
    if network.weights is not None:
        shortest = pl.Series(pairs.weights).gather(pair)
        scores *= network.weights.cast(pl.Float64) <= shortest * (1 + network.tolerance)
    return scores.set(pl.Series(edges.src == edges.dst), 0.0)


def _scores(network: Network, sampling: Sampling, ordered_pairs: bool, of_edges: bool) -> Array:
    """The shortest paths that pass each vertex, or each slot of the network's CSR."""
    graph, sources = network.adjacency(), sampling.sources(network.size)
    sampling.require_patience(SEARCHES_PER_SOURCE * forecast(graph, sources))

    def run(batch: Array) -> Array:
        return _dependencies(graph, batch, of_edges, network.tolerance, Scratch.of(graph))

    scale = network.size / max(1, len(sources)) / (1 if ordered_pairs else 2)
    return summed(run, batches(graph, sources)) * scale


@compiled
def _dependencies(
    graph: Adjacency, sources: Array, of_edges: bool, tolerance: float, scratch: Scratch
) -> Array:
    """A path counts as shortest if it is longer by no more than the share `tolerance`."""
    offsets, neighbors, lengths = graph
    distance, order, size = scratch.distance, scratch.order, len(offsets) - 1
    sums = np.zeros(len(neighbors) if of_edges else size)
    paths, power, beyond = np.zeros(size), np.zeros(size), np.zeros(size)
    # The edges on shortest paths. Those of `order[i]` are `tight[first[i]:first[i + 1]]`.
    tight, first = np.empty(len(neighbors) + 1, np.int64), np.empty(size + 1, np.int64)
    for s in range(len(sources)):
        source, paths[sources[s]], first[0] = sources[s : s + 1], 1, 0
        reached = search(graph, source, np.inf, scratch)
        for i in range(reached):
            v, count = order[i], first[i]
            here, distance[v] = distance[v], np.inf  # Now no later edge to it can seem tight.
            for e in range(offsets[v], offsets[v + 1]):
                tight[count] = e
                least = distance[neighbors[e]]
                further = here + (lengths[e] if len(lengths) else 1.0)
                count += (least <= further) & (further <= least * (1 + tolerance))
            first[i + 1] = count
            if paths[v] > MANY_PATHS:
                paths[v], power[v] = paths[v] / MANY_PATHS, power[v] + 1
            for e in tight[first[i] : count]:
                w = neighbors[e]
                if power[w] == power[v]:
                    paths[w] += paths[v]
                else:
                    top = max(power[v], power[w])
                    paths[w] *= MANY_PATHS ** (power[w] - top)
                    paths[w] += paths[v] * MANY_PATHS ** (power[v] - top)
                    power[w] = top
        for i in range(reached - 1, -1, -1):
            v, through = order[i], 0.0
            for e in tight[first[i] : first[i + 1]]:
                w = neighbors[e]
                share = paths[v] * beyond[w]
                if power[w] != power[v]:
                    share *= MANY_PATHS ** (power[v] - power[w])
                through += share
                if of_edges:
                    sums[e] += share
            beyond[v] = (1 + through) / paths[v]
            if i and not of_edges:
                sums[v] += through
        for v in order[:reached]:
            paths[v] = power[v] = 0
    return sums
