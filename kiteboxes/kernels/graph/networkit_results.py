"""What the kernels over NetworKit share: reading its results, and checking what they give it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array


def for_each(method: Callable[..., Any], *arguments: Array, dtype: type = float) -> Array:
    """Calls a method for each row. Many of NetworKit's results have no accessor for them all."""
    return np.fromiter(map(method, *(each.tolist() for each in arguments)), dtype)


def on_edges(network: Network, of_pairs: Array) -> pl.Series:
    """Each edge's value, from that of its pair. It is null for loops and edges without weight."""
    return pl.Series(of_pairs).gather(network.pair_of_edge())


def marked(size: int, vertices: Any) -> Array:
    marks = np.zeros(size, np.bool_)
    marks[np.fromiter(vertices, np.int64)] = True
    return marks


def degrees(network: Network) -> Array:
    """The number of `pairs` at each vertex, whatever their direction and weight."""
    pairs, size = network.pairs, network.size
    return np.bincount(pairs.src, minlength=size) + np.bincount(pairs.dst, minlength=size)


def require_finite_sum(network: Network) -> None:
    """Sums of weights must stay far from the largest float, which NetworKit takes for infinity."""
    if network.weights is not None and float(network.weights.cast(pl.Float64).sum()) > 1e300:
        raise KiteboxesError("The weights are too large to add up. Scale them down.")
