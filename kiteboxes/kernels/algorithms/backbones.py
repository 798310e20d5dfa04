"""Scores for keeping a graph's most telling edges, by NetworKit's sparsifiers.

Hamann and others (2016) compare them. The disparity filter is by Serrano, Boguñá and Vespignani
(2009). The Simmelian scores cost the sum of the squared degrees, and the others at most a count of
triangles.
"""

from typing import Any, Literal

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import degrees, on_edges, require_finite_sum
from kiteboxes.kernels.graph.work_estimates import generator, require_patience
from kiteboxes.runtime.compiled import Array

Method = Literal[
    "Local degree",
    "Local similarity",
    "Simmelian",
    "Quadrilateral Simmelian",
    "Disparity filter",
]

SECONDS_PER_NEIGHBOR = 1e-8


def backbone_scores(network: Network, method: Method, run_anyway: bool) -> pl.Series:
    return on_edges(network, _of_pairs(network, method, run_anyway))


def backbone(
    network: Network, method: Method, share: float, seed: int, run_anyway: bool
) -> pl.Series:
    """Whether each edge stays."""
    scores = _of_pairs(network, method, run_anyway)
    kept = np.zeros(len(scores), np.bool_)
    if count := round(share * len(scores)):
        lowest = np.partition(scores, -count)[-count]
        kept = scores > lowest
        tied = np.flatnonzero(scores == lowest)
        kept[generator(seed).choice(tied, count - kept.sum(), replace=False)] = True
    return on_edges(network, kept).fill_null(False)


def _of_pairs(network: Network, method: Method, run_anyway: bool) -> Array:
    require_finite_sum(network)
    if not network.pairs:
        return np.empty(0)
    if "Simmelian" in method:
        seconds = (degrees(network).astype(float) ** 2).sum() * SECONDS_PER_NEIGHBOR
        require_patience(seconds, f"The {method} score", "Choose Local similarity", run_anyway)
    return np.array(_scorer(network, method).run().scores())


def _scorer(network: Network, method: Method) -> Any:
    graph = networkit_bridge.graph_of(network, indexed=True)
    scorers = networkit_bridge.load().sparsification
    if method == "Local degree":
        return scorers.LocalDegreeScore(graph)
    if method == "Disparity filter":
        return scorers.MultiscaleScore(graph, network.pairs.weights_or_ones.tolist())
    if method == "Quadrilateral Simmelian":
        cycles = scorers.ChibaNishizekiQuadrangleEdgeScore(graph).run().scores()
        strengths = scorers.GeometricMeanScore(graph, cycles).run().scores()
        return scorers.PrefixJaccardScore(graph, strengths)
    scorer = scorers.PrefixJaccardScore if method == "Simmelian" else scorers.LocalSimilarityScore
    return scorer(graph, scorers.TriangleEdgeScore(graph).run().scores())
