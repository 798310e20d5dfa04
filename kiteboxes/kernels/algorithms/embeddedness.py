"""The number of neighbors that each edge's ends share, from triangles. O(edges^1.5)."""

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.triangles import at_pairs, oriented
from kiteboxes.kernels.graph.network import Network


def embeddedness(network: Network) -> pl.Series:
    graph = oriented(network.edges, with_slots=True)
    common = np.r_[at_pairs(graph), 0][graph.slot_of_edge]
    loops = np.flatnonzero(graph.slot_of_edge < 0)
    common[loops] = graph.neighbors[graph.rank[network.edges.src[loops]]]
    return pl.Series(common)
