"""The local clustering coefficient (Watts and Strogatz, 1998), from triangles. O(edges^1.5)."""

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.triangles import at_vertices, oriented
from kiteboxes.kernels.graph.network import Network


def clustering_coefficients(network: Network, directed: bool, otherwise: float | None) -> pl.Series:
    graph = oriented(network.edges)
    links = at_vertices(graph, graph.links if directed else np.full_like(graph.links, 2))
    with np.errstate(invalid="ignore"):
        shares = links / (graph.neighbors * (graph.neighbors - 1.0))
    return pl.Series(shares[graph.rank]).fill_nan(otherwise)
