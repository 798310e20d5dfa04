"""Measures that take a graph for a network of equal resistors.

NetworKit estimates them from random spanning trees: electrical closeness after Angriman and others
(2020), forest closeness after van der Grinten and others (2021), and spanning edge centrality
after Hayashi, Akiba and Yoshida (2016). A tree takes about linear time. Small graphs get the exact
answer from a dense inverse, which is also quicker there.
"""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.top_closeness import hops_from_hub
from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Edges, Network
from kiteboxes.kernels.graph.networkit_results import on_edges
from kiteboxes.kernels.graph.segments import by_falling_size
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array, read_only

MOST_EXACT_VERTICES = 2000
SECONDS_PER_TREE_VERTEX = 1e-7
HOPS_PER_SLOWDOWN = 20
"""The random walks that make a tree are longer in a wide graph."""
SOLVER_SHARE = 0.3
"""The part of the error that NetworKit leaves to its linear solver."""


def electrical_closeness(network: Network, error: float, seed: int, run_anyway: bool) -> pl.Series:
    """Null outside the largest component."""
    scores = pl.repeat(None, network.size, dtype=pl.Float64, eager=True)
    if not network.pairs:
        return scores
    inside = by_falling_size(_components(network)) == 0
    part = network if inside.all() else _among(network, inside)
    size = part.size
    if size <= MOST_EXACT_VERTICES:
        diagonal = _pseudoinverse(part).diagonal()
    else:
        graph = networkit_bridge.graph_of(part)
        hops = hops_from_hub(part, graph)
        trees = hops**2 * _trees(part, error * (1 - SOLVER_SHARE))
        _require_patience(part, trees, hops, "Raise `max_error`, choose Forest", run_anyway)
        with networkit_bridge.repeatable(seed) as networkit:
            estimate = networkit.centrality.ApproxElectricalCloseness(graph, error, SOLVER_SHARE)
            diagonal = np.array(estimate.run().getDiagonal())
    return scores.scatter(np.flatnonzero(inside), (size - 1) / (size * diagonal + diagonal.sum()))


def forest_closeness(network: Network, error: float, seed: int, run_anyway: bool) -> pl.Series:
    size = network.size
    if size < 2:
        return pl.repeat(None, size, dtype=pl.Float64, eager=True)
    if not network.pairs:
        diagonal: Array = np.ones(size)
    elif size <= MOST_EXACT_VERTICES:
        diagonal = np.linalg.inv(_laplacian(network) + np.eye(size)).diagonal()
    else:
        _require_patience(network, 4 * _trees(network, error), 1, "Raise `max_error`", run_anyway)
        with networkit_bridge.repeatable(seed) as networkit:
            rooted = networkit.graphtools.createAugmentedGraph(networkit_bridge.graph_of(network))
            estimate = networkit.centrality.ForestCentrality(*rooted, error, SOLVER_SHARE).run()
        # NetworKit gives the pseudoinverse of the graph with the added root. The forest matrix
        # has the resistances to that root, which differ from it by a constant.
        diagonal = np.array(estimate.getDiagonal()[:size]) + (size + 2) / (size + 1) ** 2
    return pl.Series((size - 1) / (size * diagonal + diagonal.sum() - 2))


def spanning_edge_centrality(
    network: Network, error: float, seed: int, run_anyway: bool
) -> pl.Series:
    src, dst = network.pairs.src, network.pairs.dst
    if not len(src):
        shares = np.empty(0)
    elif network.size <= MOST_EXACT_VERTICES:
        inverse = _pseudoinverse(network)
        shares = (inverse[src, src] + inverse[dst, dst] - 2 * inverse[src, dst]).round(10)
    else:
        graph = networkit_bridge.graph_of(network, indexed=True)
        trees, hops = _trees(network, error), hops_from_hub(network, graph)
        _require_patience(network, trees, hops, "Raise `max_error`", run_anyway)
        with networkit_bridge.repeatable(seed) as networkit:
            estimate = networkit.centrality.ApproxSpanningEdge(graph, error).run()
        shares = np.array(estimate.scores())
    return on_edges(network, shares).fill_null(0)


def _trees(network: Network, error: float) -> float:
    return math.log(2 * len(network.pairs) * network.size) / (2 * error**2)


def _require_patience(
    network: Network, trees: float, hops: int, instead: str, run_anyway: bool
) -> None:
    each = network.size * SECONDS_PER_TREE_VERTEX * (1 + hops / HOPS_PER_SLOWDOWN)
    require_patience(trees * each, "Sampling the spanning trees", instead, run_anyway)


def _components(network: Network) -> Array:
    found = networkit_bridge.load().components.ConnectedComponents(
        networkit_bridge.graph_of(network)
    )
    return np.array(found.run().getPartition().getVector())


def _among(network: Network, inside: Array) -> Network:
    """The part of the network in a component."""
    pairs, position = network.pairs, (np.cumsum(inside) - 1).astype(np.uint32)
    kept, size = inside[pairs.src], int(inside.sum())
    src, dst = (read_only(position[end[kept]]) for end in (pairs.src, pairs.dst))
    return replace(network, edges=Edges(src, dst, size, size))


def _laplacian(network: Network) -> Array:
    laplacian = np.diag(network.strengths)
    laplacian[network.arcs.src, network.arcs.dst] = -1
    return laplacian


def _pseudoinverse(network: Network) -> Array:
    """Adding the projection onto the null space makes the Laplacian invertible."""
    labels = _components(network)
    projection = (labels[:, None] == labels) / np.bincount(labels)[labels]
    inverse: Array = np.linalg.inv(_laplacian(network) + projection) - projection
    return inverse
