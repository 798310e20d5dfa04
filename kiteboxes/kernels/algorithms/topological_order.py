"""Topological order (Kahn, 1962) and greedy coloring. Both take linear time."""

import numpy as np

from kiteboxes.kernels.graph.adjacency import adjacency
from kiteboxes.kernels.graph.network import Network, on_network
from kiteboxes.kernels.graph.partitions import first_members, strong_components
from kiteboxes.runtime.compiled import Array, compiled

MOST_RECOLORINGS = 10


@on_network
def topological_order(network: Network) -> dict[str, Array]:
    """Each strongly connected component is taken as one vertex."""
    edges, size = network.edges, network.size
    component = strong_components(size, edges.src, edges.dst)
    first_member, component = first_members(component), component.astype(np.uint32)
    src, dst = component[edges.src], component[edges.dst]
    between = src != dst
    graph = adjacency(src[between], dst[between], np.empty(0), size)
    levels = np.zeros(size, np.int64)
    _find_levels(graph.offsets, graph.neighbors, np.bincount(dst[between], minlength=size), levels)
    order = np.empty(size, np.int64)
    order[np.lexsort((first_member[component], levels[component]))] = np.arange(size)
    on_cycle = np.bincount(edges.src[~between], minlength=size) > 0
    return {"order": order, "level": levels[component], "on_cycle": on_cycle}


@on_network
def coloring(network: Network) -> Array:
    """Largest degree first, then again by falling color while that saves one (Culberson, 1992)."""
    pairs, size = network.pairs, network.size
    src, dst = (
        np.concatenate(ends, dtype=np.uint32, casting="unsafe")
        for ends in [(pairs.src, pairs.dst), (pairs.dst, pairs.src)]
    )
    graph = adjacency(src, dst, np.empty(0), size)

    def greedy(priority: Array) -> Array:
        colors = np.zeros(size, np.int64)
        order = np.argsort(priority, kind="stable")[::-1].copy()
        _color_in_turn(graph.offsets, graph.neighbors, order, colors)
        return colors

    best = greedy(np.diff(graph.offsets))
    for _ in range(MOST_RECOLORINGS):
        if (again := greedy(best)).max(initial=0) >= best.max(initial=0):
            break
        best = again
    return best


@compiled
def _find_levels(offsets: Array, neighbors: Array, waiting: Array, levels: Array) -> None:
    ready, count = np.empty(len(levels), np.int64), 0
    for v in range(len(levels)):
        ready[count] = v
        count += waiting[v] == 0
    while count:
        count -= 1
        v = ready[count]
        for w in neighbors[offsets[v] : offsets[v + 1]]:
            levels[w] = max(levels[w], levels[v] + 1)
            waiting[w] -= 1
            if waiting[w] == 0:
                ready[count] = w
                count += 1


@compiled
def _color_in_turn(offsets: Array, neighbors: Array, order: Array, colors: Array) -> None:
    barred_for = np.full(len(colors) + 2, -1)
    for v in order:
        for w in neighbors[offsets[v] : offsets[v + 1]]:
            barred_for[colors[w]] = v
        color = 1
        while barred_for[color] == v:
            color += 1
        colors[v] = color
