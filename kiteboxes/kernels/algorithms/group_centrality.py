"""Groups of vertices that are central together, by NetworKit's greedy searches.

Group degree is by Everett and Borgatti (1999), and takes linear time for each member. Group
harmonic closeness is by Angriman and others (2021), and costs about as much as the top closeness.
Group betweenness is by Mahmoody, Tsourakakis and Upfal (2016), and takes a search for each sample.
"""

import math
from typing import Literal

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.top_closeness import (
    hops_from_hub,
    pruned_search_seconds,
    search_seconds,
)
from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Edges, Network
from kiteboxes.kernels.graph.networkit_results import marked, require_finite_sum
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

Measure = Literal["Harmonic Closeness", "Degree", "Betweenness"]

SECONDS_PER_VERTEX = 2e-9
SEARCHES_PER_SAMPLE = 5
"""A search that keeps its paths is this much slower than a plain one."""


def central_group(
    network: Network, measure: Measure, size: int, samples: int, seed: int, run_anyway: bool
) -> Array:
    require_finite_sum(network)
    if size >= network.size or not network.pairs:
        return np.arange(network.size) < size
    graph = networkit_bridge.graph_of(network)

    def require(seconds: float, instead: str) -> None:
        require_patience(seconds, "Finding the group", instead, run_anyway)

    # On several threads, even the searches that draw nothing break ties differently in each run.
    with networkit_bridge.repeatable(seed) as networkit:
        searches = networkit.centrality
        if measure == "Degree":
            require(size * network.size * SECONDS_PER_VERTEX, "Lower `size`")
            group = searches.GroupDegree(graph, size, True).run().groupMaxDegree()
        elif measure == "Betweenness":
            require(samples * SEARCHES_PER_SAMPLE * search_seconds(network), "Lower `samples`")
            error = math.sqrt(size * math.log(network.size) / samples)
            group = searches.ApproxGroupBetweenness(graph, size, error).run().groupMaxBetweenness()
        else:
            first = pruned_search_seconds(network, hops_from_hub(network, graph))
            require(2 * first + size * search_seconds(network), "Choose Degree")
            group = searches.GroupHarmonicCloseness(graph, size).run().groupMaxHarmonicCloseness()
    return marked(network.size, group)


def segment_closeness(network: Network, links: Edges, run_anyway: bool) -> pl.Series:
    require_finite_sum(network)
    memberships = pl.DataFrame({"member": links.src, "segment": links.dst})
    groups = memberships.group_by("segment").agg(pl.col("member").unique().sort())
    instead = "Filter out the small segments"
    require_patience(
        len(groups) * search_seconds(network), "One search for each segment", instead, run_anyway
    )
    graph = networkit_bridge.graph_of(network)
    score = networkit_bridge.load().centrality.GroupHarmonicCloseness.scoreOfGroup
    sums = pl.Series(
        [score(graph, group) for group in groups["member"].to_list()], dtype=pl.Float64
    )
    means = (sums / (network.size - groups["member"].list.len().cast(pl.Int64))).fill_nan(None)
    return means.clear(links.target_count).scatter(groups["segment"], means)
