"""Measures made of shortest distances: closeness and its kin, and diameters."""

from typing import Literal

import numpy as np

from kiteboxes.kernels import networkit_graph
from kiteboxes.kernels.algorithms import searches
from kiteboxes.kernels.algorithms.effort import Sampling
from kiteboxes.kernels.algorithms.network import Network, on_network
from kiteboxes.kernels.compiled import Array

Measure = Literal["Harmonic", "Lin", "Average distance", "Closeness", "Harmonic Closeness"]

NETWORKIT_SLOWER_BY = 4


@on_network
def closeness(network: Network, measure: Measure, limit: float | None, sampling: Sampling) -> Array:
    """From the distances towards each vertex."""
    graph, sources = network.adjacency(), sampling.sources(network.size)
    horizon = np.inf if limit is None else float(limit)
    sampling.require_patience(searches.reach_forecast(graph, sources, horizon))
    others = max(1, network.size - 1)
    sampled_others = np.maximum(1, len(sources) - np.bincount(sources, minlength=network.size))
    count, total, harmonic = (
        sums * (others / sampled_others) for sums in searches.reach(graph, sources, horizon)[:3]
    )
    formulas = {
        "Harmonic": lambda: harmonic,
        "Harmonic Closeness": lambda: harmonic / others,
        "Average distance": lambda: total / count,
        "Closeness": lambda: count / total * count / others,
        "Lin": lambda: (count + 1) ** 2 / total,
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(count > 0, formulas[measure](), float(measure == "Lin"))


@on_network
def closeness_estimate(network: Network, sampling: Sampling) -> Array:
    """By Cohen and others (2014): each vertex gets its own sample of those that it reaches."""
    if not network.pairs:
        return np.zeros(network.size)
    sources = sampling.sources(network.size)
    sampling.require_patience(NETWORKIT_SLOWER_BY * searches.forecast(network.adjacency(), sources))
    with networkit_graph.repeatable(sampling.seed) as networkit:
        # Undirected, NetworKit would need the graph to be connected.
        graph = network.arcs.networkit(network.size, directed=True)
        return np.array(networkit.centrality.ApproxCloseness(graph, len(sources)).run().scores())


@on_network
def diameter_bounds(network: Network, max_error: float) -> dict[str, int | None]:
    if not network.size:
        return {"lower": None, "upper": None}
    distance = networkit_graph.load().distance
    method = distance.Diameter(
        network.networkit(), distance.DiameterAlgo.ESTIMATED_RANGE, max_error
    )
    lower, upper = method.run().getDiameter()
    return {"lower": lower, "upper": upper}


@on_network
def effective_diameter(network: Network, ratio: float, sampling: Sampling) -> float | None:
    graph = network.adjacency()
    linked = np.flatnonzero(np.diff(graph.offsets))
    if not len(linked):
        return None
    sources = linked[sampling.sources(len(linked))]
    sampling.require_patience(searches.forecast(graph, sources))
    return float(searches.radii(graph, sources, ratio).mean())
