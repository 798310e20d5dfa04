"""Cycles of four vertices (Chiba and Nishizeki, 1985), by NetworKit, in at most edges^1.5 steps.

Square clustering (Zhang and others, 2008) follows from those counts. NetworKit's own class for it
compares all pairs of a vertex's neighbors, which is cubic in the degree.
"""

from typing import Any

import numpy as np

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import degrees, on_edges
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

SECONDS_PER_STEP = 1e-8


def four_cycles(network: Network, run_anyway: bool) -> dict[str, Any]:
    cycles = _cycles(network, run_anyway)
    return {
        "edges": on_edges(network, cycles).fill_null(0),
        "vertices": _at_vertices(network, cycles) // 2,
        "total": int(cycles.sum()) // 4,
    }


def square_clustering(network: Network, run_anyway: bool) -> Array:
    pairs, degree = network.pairs, degrees(network)
    cycles = _at_vertices(network, _cycles(network, run_anyway)) // 2
    triangles = _at_vertices(network, _counts(network, "TriangleEdgeScore")) // 2
    two_steps = _at_vertices(network, degree[pairs.src] + degree[pairs.dst]) - degree**2
    possible = (degree - 1.0) * (two_steps - degree) - 2 * triangles - cycles
    return np.asarray(cycles / possible.clip(1))


def _cycles(network: Network, run_anyway: bool) -> Array:
    pairs, degree = network.pairs, degrees(network)
    seconds = np.minimum(degree[pairs.src], degree[pairs.dst]).sum() * SECONDS_PER_STEP
    require_patience(seconds, "Counting the cycles", "Filter out the hubs", run_anyway)
    return _counts(network, "ChibaNishizekiQuadrangleEdgeScore")


def _counts(network: Network, scorer: str) -> Array:
    if not network.pairs:
        return np.empty(0, np.int64)
    graph = networkit_bridge.graph_of(network, indexed=True)
    counts = getattr(networkit_bridge.load().sparsification, scorer)(graph).run().scores()
    return np.array(counts, np.int64)


def _at_vertices(network: Network, of_pairs: Array) -> Array:
    sums = np.zeros(network.size, np.int64)
    for end in (network.pairs.src, network.pairs.dst):
        np.add.at(sums, end, of_pairs)
    return sums
