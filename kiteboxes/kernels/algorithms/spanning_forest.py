"""A minimum or maximum spanning forest, by NetworKit's Kruskal (1956). O(edges log edges)."""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.runtime.compiled import Array


def spanning_forest(edges: Edges, weights: pl.Series | None, maximal: bool, seed: int) -> pl.Series:
    """1 on the chosen edges, and null on the others."""
    counts = edges.src != edges.dst
    if weights is not None:
        counts &= weights.is_not_null().to_numpy()
    usable = np.flatnonzero(counts)
    # NetworKit builds a graph sooner from edges in the order of their lower ends.
    lower = np.minimum(edges.src, edges.dst)[usable].astype(np.int64)
    usable = np.sort(lower << 32 | usable) & 0xFFFFFFFF
    gains = None if weights is None else _as_floats(weights)[usable] * (1 if maximal else -1)
    # A `Network` would merge parallel edges and leave out weights of 0.
    ends = edges.src[usable], edges.dst[usable]
    graph = networkit_bridge.build(edges.vertex_count, *ends, gains, directed=False, indexed=True)
    # It draws for ties before it starts its threads.
    with networkit_bridge.repeatable(seed, in_parallel=True) as networkit:
        marks = networkit.graph.RandomMaximumSpanningForest(graph).run().getAttribute(True)
    chosen = usable[np.frombuffer(bytes(marks), np.bool_)]
    return pl.Series(np.bincount(chosen, minlength=len(edges.src))).replace(0, None)


def _as_floats(weights: pl.Series) -> Array:
    if weights.dtype.is_integer() and (weights.cast(pl.Float64).abs() >= 2**53).any():
        weights = weights.rank("dense")  # As floats, some of them would be equal.
    return weights.cast(pl.Float64).to_numpy()
