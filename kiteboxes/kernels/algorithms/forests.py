"""Spanning forests (Kruskal, 1956), and the edges and vertices that hold a graph together."""

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.effort import generator
from kiteboxes.kernels.algorithms.groups import joined_in_turn
from kiteboxes.kernels.algorithms.network import Network, on_network
from kiteboxes.kernels.compiled import Array, compiled
from kiteboxes.kernels.edges import Edges


def spanning_forest(edges: Edges, weights: pl.Series | None, maximal: bool, seed: int) -> pl.Series:
    """1 on the chosen edges, and null on the others."""
    order = generator(seed).permutation(len(edges.src))
    if weights is not None:
        if weights.dtype.is_float() and weights.is_nan().any():
            raise KiteboxesError("A weight is NaN, which has no order. Filter out those edges.")
        shuffled = pl.DataFrame({"edge": order, "weight": weights.gather(order)}).drop_nulls()
        order = shuffled.sort("weight", descending=maximal, maintain_order=True)["edge"].to_numpy()
    _, joins = joined_in_turn(edges.vertex_count, edges.src[order], edges.dst[order])
    return (
        pl.Series(dtype=pl.Int64)
        .extend_constant(None, len(edges.src))
        .scatter(np.sort(order[joins]), 1)
    )


@on_network
def bridges(network: Network) -> pl.Series:
    return pl.Series(_weak_points(network)[0]).gather(network.pair_of_edge()).fill_null(False)


@on_network
def articulation_points(network: Network) -> Array:
    return _weak_points(network)[1]


def _weak_points(network: Network) -> tuple[Array, Array]:
    """Among the pairs and the vertices, by one depth-first search (Hopcroft and Tarjan, 1973)."""
    marks = np.zeros(len(network.pairs), np.bool_), np.zeros(network.size, np.bool_)
    _mark_weak_points(*network.adjacency(np.arange(len(network.pairs))), *marks)
    return marks


@compiled
def _mark_weak_points(
    offsets: Array, neighbors: Array, pairs: Array, bridges: Array, points: Array
) -> None:
    size = len(points)
    depth, highest = np.full(size, -1), np.full(size, -1)
    path, cursor = np.full(size, -1), offsets.copy()
    for root in range(size):
        if depth[root] >= 0:
            continue
        depth[root] = highest[root] = top = branches = 0
        path[0] = root
        while top >= 0:
            v = path[top]
            # A vertex on the path has its cursor just past the edge that leads on.
            arrival = pairs[cursor[path[top - 1]] - 1] if top else -1.0
            if cursor[v] < offsets[v + 1]:
                w, pair = neighbors[cursor[v]], pairs[cursor[v]]
                cursor[v] += 1
                if depth[w] < 0:
                    top += 1
                    path[top], depth[w], highest[w] = w, top, top
                elif pair != arrival:
                    highest[v] = min(highest[v], depth[w])
                continue
            top -= 1
            if top >= 0:
                parent = path[top]
                highest[parent] = min(highest[parent], highest[v])
                bridges[int(arrival)] = highest[v] > top
                points[parent] |= highest[v] >= top
                branches += top == 0
        points[root] = branches > 1
