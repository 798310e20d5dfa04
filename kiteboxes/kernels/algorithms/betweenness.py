"""Betweenness of vertices and edges: one shortest-path search per source."""

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms import brandes
from kiteboxes.kernels.graph.network import Network, on_network
from kiteboxes.kernels.graph.work_estimates import Sampling
from kiteboxes.runtime.compiled import Array

SEARCHES_PER_SOURCE = 2.5
"""Counting and tracing back the paths costs more than finding them."""


@on_network
def vertex_betweenness(network: Network, sampling: Sampling, ordered_pairs: bool) -> Array:
    return _scores(network, sampling, ordered_pairs, of_edges=False)


@on_network
def edge_betweenness(network: Network, sampling: Sampling, ordered_pairs: bool) -> pl.Series:
    pairs, edges = network.pairs, network.edges
    pair_of_slot = network.adjacency(np.arange(len(pairs))).weights.astype(np.int64)
    of_slots = _scores(network, sampling, ordered_pairs, of_edges=True)
    of_pairs = np.bincount(pair_of_slot, of_slots, len(pairs))
    pair = network.pair_of_edge()
    scores = pl.Series(of_pairs, dtype=pl.Float64).gather(pair)
    if network.weights is not None:
        shortest = pl.Series(pairs.weights).gather(pair)
        scores *= network.weights.cast(pl.Float64) <= shortest * (1 + network.tolerance)
    return scores.set(pl.Series(edges.src == edges.dst), 0.0)


def _scores(network: Network, sampling: Sampling, ordered_pairs: bool, of_edges: bool) -> Array:
    graph, sources = network.adjacency(), sampling.sources(network.size)
    sampling.require_patience(SEARCHES_PER_SOURCE * brandes.forecast(graph, sources))
    scale = network.size / max(1, len(sources)) / (1 if ordered_pairs else 2)
    return brandes.dependencies(graph, sources, of_edges, network.tolerance) * scale
