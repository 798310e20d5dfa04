"""Measures made of shortest distances: closeness and its kin."""

from typing import Literal

import numpy as np

from kiteboxes.kernels.algorithms import brandes
from kiteboxes.kernels.graph.network import Network, on_network
from kiteboxes.kernels.graph.work_estimates import Sampling, generator
from kiteboxes.runtime.compiled import Array

Measure = Literal["Harmonic", "Lin", "Average distance", "Closeness", "Harmonic Closeness"]


@on_network
def closeness(network: Network, measure: Measure, limit: float | None, sampling: Sampling) -> Array:
    """From the distances towards each vertex."""
    graph, sources = network.adjacency(), sampling.sources(network.size)
    horizon = np.inf if limit is None else limit * (1 + network.tolerance)
    others = max(1, network.size - 1)
    sampled_others = np.maximum(1, len(sources) - np.bincount(sources, minlength=network.size))
    count, total, harmonic = (
        sums * (others / sampled_others) for sums in brandes.reach(graph, sampling, horizon)[:3]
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
def inverse_average_distance(network: Network, sampling: Sampling) -> Array:
    """From the distances towards each vertex, in a sample of its own (Cohen and others, 2014)."""
    graph = network.adjacency()
    sample = sampling.sources(network.size)
    sampling.require_patience(brandes.forecast(graph, sample))
    order = generator(sampling.seed).permutation(network.size)
    # One more, since a vertex can be in its own sample.
    count, total = brandes.first_to_reach(graph, order, len(sample) + 1)
    scores: Array = np.divide(count, total, out=np.zeros(network.size), where=count > 0)
    return scores
