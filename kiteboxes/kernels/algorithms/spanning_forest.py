"""A minimum or maximum spanning forest, by Kruskal's algorithm (1956). O(edges log edges)."""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.union_find import smallest_connected
from kiteboxes.kernels.graph.work_estimates import generator


def spanning_forest(edges: Edges, weights: pl.Series | None, maximal: bool, seed: int) -> pl.Series:
    """1 on the chosen edges, and null on the others."""
    order = generator(seed).permutation(len(edges.src))
    if weights is not None:
        shuffled = pl.DataFrame({"edge": order, "weight": weights.gather(order)}).drop_nulls()
        order = shuffled.sort("weight", descending=maximal, maintain_order=True)["edge"].to_numpy()
    joins = np.empty(len(order), np.bool_)
    smallest_connected(edges.vertex_count, edges.src[order], edges.dst[order], joins)
    return pl.Series(np.bincount(order[joins], minlength=len(edges.src))).replace(0, None)
