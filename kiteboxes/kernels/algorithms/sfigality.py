"""Sfigality, by NetworKit: the share of a vertex's neighbors that have a higher degree.

It takes O(edges).
"""

import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network


def sfigality(network: Network) -> pl.Series:
    # In an undirected graph NetworKit would add a loop to the degree only once.
    graph = networkit_bridge.build(network.size, network.arcs.src, network.arcs.dst, directed=True)
    method = networkit_bridge.load().centrality.Sfigality(graph)
    return pl.Series(method.run().scores(), dtype=pl.Float64).fill_nan(None)
