"""Communities that grow from one vertex, by NetworKit.

PageRank-Nibble is by Andersen, Chung and Lang (2006), and reads about 1 / tolerance edges. LFM is
by Lancichinetti, Fortunato and Kertész (2009), and triangle expansion by Hamann, Röhrs and Wagner
(2017). LFM looks at all of a community's neighbors for each member that it adds.
"""

import math
from typing import Any, Literal

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import degrees, marked, require_finite_sum
from kiteboxes.kernels.graph.segments import flattened, from_memberships
from kiteboxes.kernels.graph.work_estimates import require_patience

Method = Literal["PageRank-Nibble", "LFM", "Triangle expansion"]

RESTART = 0.1
SECONDS_PER_CANDIDATE = 1e-8
SEEDS_PER_VERTEX = 0.3
"""LFM starts only from vertices that are in no community yet."""


def community_around(
    network: Network, source: int, method: Method, tolerance: float, seed: int, run_anyway: bool
) -> dict[str, Any]:
    whole = _in_whole_numbers(network)
    graph = networkit_bridge.graph_of(whole)
    if not graph.degree(source):
        return {"members": marked(network.size, [source]), "conductance": None}
    with networkit_bridge.repeatable(seed) as networkit:
        if method == "PageRank-Nibble":
            mean_weight = graph.totalEdgeWeight() / graph.numberOfEdges()
            search = networkit.scd.PageRankNibble(graph, RESTART, tolerance / mean_weight)
        elif method == "LFM":
            require_patience(_lfm_seconds(whole), "LFM", "Choose PageRank-Nibble", run_anyway)
            search = networkit.scd.LFMLocal(graph, 1.0)
        else:
            search = networkit.scd.TCE(graph)
        found = {source, *search.expandOneCommunity(source)}
    conductance = networkit.scd.SetConductance(graph, found).run().getConductance()
    members = marked(network.size, found)
    has_outside = whole.strengths[~members].any()
    return {"members": members, "conductance": conductance if has_outside else None}


def overlapping_communities(
    network: Network, resolution: float, seed: int, run_anyway: bool
) -> dict[str, Any]:
    if not network.pairs:
        return from_memberships(np.arange(network.size), np.arange(network.size))
    whole = _in_whole_numbers(network)
    seconds = _lfm_seconds(whole) * network.size * SEEDS_PER_VERTEX
    instead = "Filter out the hubs, use Find communities with the Leiden method"
    require_patience(seconds, "Growing the communities", instead, run_anyway)
    graph = networkit_bridge.graph_of(whole)
    with networkit_bridge.repeatable(seed) as networkit:
        expansion = networkit.scd.LFMLocal(graph, resolution)
        cover = networkit.community.LFM(graph, expansion).run().getCover()
    # `getMembers` would go through all vertices for each community.
    member, segment = flattened(list(map(cover.subsetsOf, range(network.size))))
    return from_memberships(segment, member)


def _lfm_seconds(network: Network) -> float:
    """For one community. It tends to have about twice as many members as a neighbor has edges."""
    degree = degrees(network).astype(float)
    members = 2 * (degree**2).sum() / degree.sum()
    return float(members * min(network.size, members * degree.mean()) * SECONDS_PER_CANDIDATE)


def _in_whole_numbers(network: Network) -> Network:
    """Scales the weights so that all their sums are exact.

    The searches keep running sums, whose rounding could make a vertex join and leave for ever.
    """
    require_finite_sum(network)
    if network.weights is None:
        return network
    weights = network.weights.cast(pl.Float64).fill_null(0).to_numpy()
    weights = np.where(network.edges.src == network.edges.dst, 0, weights)
    scaled = np.ldexp(weights, 50 - math.frexp(weights.sum())[1])
    return Network(network.edges, pl.Series(np.maximum(scaled.round(), weights > 0)), network.rules)
