"""The vertices of highest closeness (Bergamini and others, 2016), by NetworKit.

It gives up each search as soon as its source cannot be among the best. At worst that costs
vertices × edges, and on graphs of small diameter a few hundredths of that.
"""

from typing import Any, Literal

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import degrees, require_finite_sum
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

Measure = Literal["Harmonic Closeness", "Closeness"]

SECONDS_PER_ARC = 3e-9
DIJKSTRA_SLOWDOWN = 4
HOPS_WITHOUT_GAIN = 150
"""On graphs this wide, hardly any search is cut short."""
ROAD_LIKE_HOPS = 30
TIE_DIGITS = 12


def top_closeness(
    network: Network, measure: Measure, top: int, run_anyway: bool
) -> dict[str, pl.Series]:
    require_finite_sum(network)
    size, top = network.size, min(top, network.size)
    vertices, scores = np.arange(0), np.zeros(0)
    if network.pairs:
        vertices, scores = _best_above_zero(network, measure, top, run_anyway)
    rest = np.setdiff1d(np.arange(top), vertices)[: top - len(vertices)]
    ranked = np.r_[vertices[np.lexsort((vertices, -_rounded(scores)))], rest]
    values = np.zeros(size)
    values[vertices] = scores
    ranks = pl.repeat(None, size, dtype=pl.Int64, eager=True).scatter(ranked, np.arange(top) + 1)
    return {"scores": pl.Series(values).set(ranks.is_null(), None), "ranks": ranks}


def _best_above_zero(
    network: Network, measure: Measure, top: int, run_anyway: bool
) -> tuple[Array, Array]:
    graph, centrality = networkit_bridge.graph_of(network), networkit_bridge.load().centrality
    hops = hops_from_hub(network, graph)
    seconds = pruned_search_seconds(network, hops) + top * search_seconds(network)
    instead = "Use Compute centrality with `estimate`"
    require_patience(seconds, "Finding the most central vertices", instead, run_anyway)

    def best(count: int, whole_searches: bool) -> tuple[Array, Array]:
        if measure == "Closeness":
            search = centrality.TopCloseness(graph, count, True, whole_searches).run()
        else:
            search = centrality.TopHarmonicCloseness(graph, count, False).run()
        # NetworKit's lists of further ties have wrong scores, and it pads with vertex 0.
        vertices, scores = np.array(search.topkNodesList()), np.array(search.topkScoresList())
        scale = 1 if measure == "Closeness" else network.size - 1
        return vertices[scores > 0], scores[scores > 0] / scale

    vertices, scores = best(min(top + 1, network.size), hops > ROAD_LIKE_HOPS)
    if len(scores) > top and _rounded(scores)[top - 1] == _rounded(scores)[top]:
        # Threads would race for the last place, and a search that was cut short could take it.
        with networkit_bridge.repeatable(0):
            return best(top, whole_searches=True)
    return vertices[:top], scores[:top]


def _rounded(scores: Array) -> Array:
    return pl.Series(scores).round_sig_figs(TIE_DIGITS).to_numpy()


def hops_from_hub(network: Network, graph: Any) -> int:
    """The eccentricity of the vertex with the most edges."""
    hub = int(degrees(network).argmax())
    return int(networkit_bridge.load().distance.Eccentricity.getValue(graph, hub)[1])


def search_seconds(network: Network) -> float:
    """For one whole search for shortest paths."""
    arcs = len(network.pairs) * (1 if network.rules.directed else 2)
    slowdown = 1 if network.weights is None else DIJKSTRA_SLOWDOWN
    return (network.size + arcs) * SECONDS_PER_ARC * slowdown


def pruned_search_seconds(network: Network, hops: int) -> float:
    return network.size * search_seconds(network) * min(1, hops / HOPS_WITHOUT_GAIN)
