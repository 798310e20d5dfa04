"""Spanning forests (Kruskal, 1956), and the edges and vertices that hold a graph together."""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import adjacency
from kiteboxes.kernels.graph.edges import Edges
from kiteboxes.kernels.graph.network import Network, on_network
from kiteboxes.kernels.graph.partitions import joined_in_turn
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array, compiled


def spanning_forest(edges: Edges, weights: pl.Series | None, maximal: bool, seed: int) -> pl.Series:
    """1 on the chosen edges, and null on the others."""
    order = generator(seed).permutation(len(edges.src))
    if weights is not None:
        shuffled = pl.DataFrame({"edge": order, "weight": weights.gather(order)}).drop_nulls()
        order = shuffled.sort("weight", descending=maximal, maintain_order=True)["edge"].to_numpy()
    _, joins = joined_in_turn(edges.vertex_count, edges.src[order], edges.dst[order])
    return (
        pl.Series(dtype=pl.Int64)
        .extend_constant(None, len(edges.src))
        .scatter(np.sort(order[joins]), 1)
    )


@on_network
def bridges(network: Network) -> Array:
    src, dst = network.edges.src, network.edges.dst
    across, _ = _weak_points(network)
    marks: Array = (across.take(src) == dst) | (across.take(dst) == src)
    return marks


@on_network
def articulation_points(network: Network) -> Array:
    return _weak_points(network)[1]


def _weak_points(network: Network) -> tuple[Array, Array]:
    """By one depth-first search (Hopcroft and Tarjan, 1973).

    For each vertex: where the bridge that it was reached by starts, or -1, and whether it is an
    articulation point.
    """
    src, dst, size = network.edges.src, network.edges.dst, network.size
    graph = adjacency(np.r_[src, dst], np.r_[dst, src], np.empty(0), size)
    marks = np.full(size, -1, np.int32), np.zeros(size, np.bool_)
    _mark_weak_points(graph.offsets, graph.neighbors, network.rules.parallel, *marks)
    return marks


@compiled
def _mark_weak_points(
    offsets: Array, neighbors: Array, parallel: bool, across: Array, points: Array
) -> None:
    size = len(points)
    depth = np.full(size, -1, np.int32)
    # By depth on the path: the vertex, its next edge, and the least depth that its subtree touches.
    path, cursor, highest = (
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
    )
    for root in range(size):
        if depth[root] >= 0:
            continue
        depth[root] = highest[0] = top = branches = 0
        path[0], cursor[0] = root, offsets[root]
        while True:
            v, slot = path[top], cursor[top]
            if slot < offsets[v + 1]:
                w, cursor[top] = neighbors[slot], slot + 1
                if depth[w] < 0:
                    top += 1
                    path[top], cursor[top], depth[w], highest[top] = w, offsets[w], top, top
                elif depth[w] != top - 1:
                    highest[top] = min(highest[top], depth[w])
                continue
            if not top:
                break
            top -= 1
            parent, reach = path[top], highest[top + 1]
            highest[top] = min(highest[top], reach)
            points[parent] |= reach >= top
            branches += top == 0
            if reach > top:
                links = 0
                for w in neighbors[offsets[v] : offsets[v + 1]]:
                    links += w == parent
                across[v] = -1 if parallel and links > 1 else parent
        points[root] = branches > 1
