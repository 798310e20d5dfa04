"""Distances between two sets of vertices, by NetworKit, with one search for each source."""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.top_closeness import search_seconds
from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.networkit_results import require_finite_sum
from kiteboxes.kernels.graph.source_and_target import require_exact
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.memory_limits import require_memory

UNREACHABLE = np.finfo(np.float64).max
BYTES_PER_PAIR = 64
DISTANCES_AT_ONCE = 1 << 24


def distance_table(
    network: Network, sources: pl.Series, targets: pl.Series, run_anyway: bool
) -> pl.DataFrame:
    require_finite_sum(network)
    count = len(sources) * len(targets)
    require_memory(count * BYTES_PER_PAIR, f"A table of up to {count:,} distances")
    seconds = len(sources) * search_seconds(network)
    require_patience(seconds, "One search for each source", "Choose fewer `sources`", run_anyway)
    starts, ends = sources.to_numpy(), targets.to_numpy()
    distances = np.empty((len(starts), len(ends)))
    graph, batch = _graph(network), DISTANCES_AT_ONCE // (network.size + 1) + 1
    for first in range(0, len(starts), batch):
        search = networkit_bridge.load().distance.SPSP(graph, starts[first:][:batch].tolist())
        distances[first:][:batch] = np.asarray(search.run().getDistances(asarray=True))[:, ends]
    row, column = np.nonzero((distances < UNREACHABLE) & (starts[:, None] != ends))
    found = distances[row, column]
    require_exact(found.max(initial=0), network.weights, "The length of a path")
    whole = network.weights is None or network.weights.dtype.is_integer()
    distance = found.astype(np.int64) if whole else found
    return pl.DataFrame({"src": starts[row], "dst": ends[column], "distance": distance})


def _graph(network: Network) -> Any:
    """The network's `pairs` would lack the edges of length 0."""
    edges, lengths = network.edges, network.weights
    if lengths is None or not (lengths == 0).any():
        return networkit_bridge.graph_of(network)
    kept = lengths.is_not_null().to_numpy() & (edges.src != edges.dst)
    known = edges.src[kept], edges.dst[kept], lengths.to_numpy()[kept]
    return networkit_bridge.build(network.size, *known, directed=network.rules.directed)
