"""Permanence (Chakraborty and others, 2014), by NetworKit. It costs about a count of triangles."""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import for_each


def permanence(network: Network, segments: pl.Series) -> pl.Series:
    if not network.pairs:
        return pl.repeat(None, network.size, dtype=pl.Float64, eager=True)
    networkit = networkit_bridge.load()
    partition = networkit.Partition(network.size, segments.to_list())
    measure = networkit.centrality.PermanenceCentrality(
        networkit_bridge.graph_of(network), partition
    )
    measure.run()
    return pl.Series(for_each(measure.getPermanence, np.arange(network.size))).fill_nan(None)
