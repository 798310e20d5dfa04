"""Betweenness of vertices and of edges, by Brandes's algorithm (2001).

It takes one shortest-path search per source, so O(vertices × edges) for the exact answer.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms import multi_source_brandes
from kiteboxes.kernels.algorithms.multi_source_bfs import in_close_groups
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.many_searches import batches, forecast, has_long_paths, summed
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.search import Scratch, search
from kiteboxes.kernels.graph.work_estimates import Sampling
from kiteboxes.runtime.compiled import Array, compiled, prefetch, read_only

SEARCHES_PER_SOURCE = 2.5
"""Counting and tracing back the paths costs more than finding them."""
MANY_PATHS = 2.0**500
"""Path counts outgrow floats on large grids, so they are kept as multiples of powers of this."""
UNSEEN = 2**32 - 1
AHEAD = 24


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
    scale = network.size / max(1, len(sources)) / (1 if ordered_pairs else 2)
    # Where paths are long, two searches rarely meet a vertex at the same depth.
    if len(graph.weights) or has_long_paths(graph):
        return _separately(graph, sources, of_edges, network.tolerance) * scale

    def run(batch: Array) -> Array:
        sums = multi_source_brandes.dependencies(graph, batch, of_edges)
        return _one_by_one(graph, batch, of_edges, 0.0) if sums is None else sums

    return summed(run, batches(graph, sources, multi_source_brandes.TOGETHER)) * scale


def _separately(graph: Adjacency, sources: Array, of_edges: bool, tolerance: float) -> Array:
    """Numbers neighbors alike first, which makes the searches on roads four times as fast."""
    order = in_close_groups(graph.offsets, graph.neighbors)
    number, degrees = np.empty(graph.size, np.uint32), np.diff(graph.offsets)[order]
    number[order], offsets = np.arange(graph.size), np.r_[0, np.cumsum(degrees)]
    slots = np.repeat(graph.offsets[order] - offsets[:-1], degrees) + np.arange(offsets[-1])
    weights = graph.weights[slots] if len(graph.weights) else graph.weights
    close = Adjacency(*map(read_only, [offsets, number[graph.neighbors[slots]], weights]))
    # A batch takes a third of a search to set up.
    divided = batches(close, number[sources].astype(np.int64), min(4, 1 + len(sources) // 16))
    sums = summed(lambda batch: _one_by_one(close, batch, of_edges, tolerance), divided)
    restored = np.empty_like(sums)
    restored[slots if of_edges else order] = sums
    return restored


class Dag(NamedTuple):
    """The edges on shortest paths from one source, in the order of their tails.

    Their ends are places in the order of the search, so going through them rarely misses the cache.
    """

    place: Array
    """For each vertex, its place in that order, or UNSEEN."""
    tails: Array
    heads: Array
    slots: Array
    """Each edge's slot in the CSR. Empty if only vertices are scored."""


def _one_by_one(graph: Adjacency, sources: Array, of_edges: bool, tolerance: float) -> Array:
    size, room = graph.size, len(graph.neighbors) + 1
    sums, scratch = np.zeros(len(graph.neighbors) if of_edges else size), Scratch.of(graph)
    ends, slots = np.empty((2, room), np.uint32), np.empty(room * of_edges, np.int64)
    dag = Dag(np.full(size, UNSEEN, np.uint32), ends[0], ends[1], slots)
    scratch = scratch._replace(order=np.zeros(size + AHEAD + 1, np.uint32))
    _add_dependencies(graph, sources, tolerance, scratch, dag, sums)
    return sums


@compiled
def _add_dependencies(
    graph: Adjacency, sources: Array, tolerance: float, scratch: Scratch, dag: Dag, sums: Array
) -> None:
    (place, tails, heads, slots), order = dag, scratch.order
    paths, beyond = np.zeros(len(place)), np.zeros(len(place))
    power = np.zeros(len(place), np.int32)
    for s in range(len(sources)):
        if len(graph.weights):
            reached, count = _by_length(graph, sources[s : s + 1], tolerance, scratch, dag)
        else:
            reached, count = _by_hops(graph, sources[s], order, dag)
        paths[0] = 1
        for k in range(count):
            v, w = tails[k], heads[k]
            if paths[v] > MANY_PATHS:
                paths[v], power[v] = paths[v] / MANY_PATHS, power[v] + 1
            if power[w] == power[v] or not paths[w]:
                paths[w], power[w] = paths[w] + paths[v], power[v]
            else:
                top = max(power[v], power[w])
                paths[w] *= MANY_PATHS ** (power[w] - top)
                paths[w] += paths[v] * MANY_PATHS ** (power[v] - top)
                power[w] = top
        for k in range(count - 1, -1, -1):
            v, w = tails[np.uint64(k)], heads[np.uint64(k)]
            share = paths[v] / paths[w]
            if power[w] != power[v]:
                share *= MANY_PATHS ** (power[v] - power[w])
            share *= 1 + beyond[w]
            beyond[v] += share
            if len(slots):
                sums[slots[k]] += share
        for i in range(reached):
            if i and not len(slots):
                sums[order[i]] += beyond[i]
            place[order[i]], paths[i], power[i], beyond[i] = UNSEEN, 0, 0, 0


@compiled
def _by_hops(graph: Adjacency, source: int, order: Array, dag: Dag) -> tuple[int, int]:
    """Fills the DAG by a breadth-first search. Returns its numbers of vertices and of edges."""
    (offsets, neighbors, _), (place, tails, heads, slots) = graph, dag
    order[0], place[source] = source, 0
    i, reached, level_end, count = 0, 1, 1, 0
    while i < reached:
        if i == level_end:
            level_end = reached
        # The queue tells which rows, neighbors and places are needed soon.
        prefetch(offsets, order[i + AHEAD])
        prefetch(neighbors, offsets[order[i + AHEAD // 2]])
        if i + AHEAD // 4 < reached:
            soon = order[i + AHEAD // 4]
            for e in range(np.uint64(offsets[soon]), np.uint64(offsets[soon + 1])):
                prefetch(place, neighbors[e])
        for e in range(np.uint64(offsets[order[i]]), np.uint64(offsets[order[i] + 1])):
            w = order[np.uint64(reached)] = neighbors[e]
            place[w] = head = min(place[w], reached)
            tails[np.uint64(count)], heads[np.uint64(count)] = i, head
            if len(slots):
                slots[count] = e
            reached, count = reached + (head == reached), count + (head >= level_end)
        i += 1
    return reached, count


@compiled
def _by_length(
    graph: Adjacency, source: Array, tolerance: float, scratch: Scratch, dag: Dag
) -> tuple[int, int]:
    """Like `_by_hops`. A path is shortest if it is longer by no more than the share `tolerance`."""
    (offsets, neighbors, lengths), (place, tails, heads, slots) = graph, dag
    distance, order = scratch.distance, scratch.order
    reached, count = search(graph, source, np.inf, scratch), 0
    for i in range(reached):
        v = order[i]
        here, place[v] = distance[v], i
        distance[v] = np.inf  # Now no later edge to it can seem tight.
        for e in range(offsets[v], offsets[v + 1]):
            tails[count], heads[count] = i, neighbors[e]
            if len(slots):
                slots[count] = e
            least, further = distance[neighbors[e]], here + lengths[e]
            count += (least <= further) & (further <= least * (1 + tolerance)) & (least < np.inf)
    for k in range(count):
        heads[k] = place[heads[k]]
    return reached, count
