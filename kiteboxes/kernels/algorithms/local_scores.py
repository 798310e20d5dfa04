"""Scores from degrees and from short random walks."""

import math

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network, on_network
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

SECONDS_PER_NEIGHBOR = 1e-8
SECONDS_PER_WALK_STEP = 3e-7


@on_network
def laplacian(network: Network) -> Array:
    """After Qi and others (2012). NetworKit's rounds weighted degrees down."""
    arcs, weights = network.arcs, network.arcs.weights_or_ones
    degrees = network.strengths
    around = np.bincount(arcs.src, weights * (weights + 2 * degrees[arcs.dst]), network.size)
    return np.asarray(degrees**2 + around)


@on_network
def sfigality(network: Network) -> pl.Series:
    arcs = network.arcs
    degrees = np.bincount(arcs.src, minlength=network.size)
    outdone = np.bincount(arcs.src[degrees[arcs.dst] > degrees[arcs.src]], minlength=network.size)
    return (pl.Series(outdone) / pl.Series(degrees)).fill_nan(None)


@on_network
def k_path(network: Network, seed: int, run_anyway: bool) -> Array:
    """After Alahakoon and others (2011)."""
    size, arcs = network.size, network.arcs
    if not arcs:
        return np.zeros(size)
    steps = math.log(size + len(arcs)) ** 3 * size**0.6 * math.log(size)
    degree_met = np.bincount(arcs.src, minlength=size)[arcs.dst].mean()
    seconds = steps * (SECONDS_PER_WALK_STEP + degree_met * SECONDS_PER_NEIGHBOR)
    require_patience(seconds, "K-Path centrality", "Choose 'Betweenness (estimate)'", run_anyway)
    with networkit_bridge.repeatable(seed) as networkit:
        return np.array(networkit.centrality.KPathCentrality(network.networkit()).run().scores())
