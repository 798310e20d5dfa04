"""A topological order by levels, after Kahn (1962), in nearly linear time."""

import numpy as np

from kiteboxes.kernels.algorithms.strongly_connected_components import strong_components
from kiteboxes.kernels.graph.adjacency import adjacency
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.segments import first_members
from kiteboxes.runtime.compiled import Array, compiled


def topological_order(edges: Edges) -> dict[str, Array]:
    """Each strongly connected component is taken as one vertex."""
    size = edges.vertex_count
    component = strong_components(size, edges.src, edges.dst)
    first_member, component = first_members(component), component.astype(np.uint32)
    src, dst = component[edges.src], component[edges.dst]
    between = src != dst
    graph = adjacency(src[between], dst[between], size)
    levels = np.zeros(size, np.int64)
    _find_levels(graph.offsets, graph.neighbors, np.bincount(dst[between], minlength=size), levels)
    order = np.empty(size, np.int64)
    order[np.lexsort((first_member[component], levels[component]))] = np.arange(size)
    on_cycle = np.bincount(edges.src[~between], minlength=size) > 0
    return {"order": order, "level": levels[component], "on_cycle": on_cycle}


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
