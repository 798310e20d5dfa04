"""Strongly connected components, by SciPy's form of Pearce's algorithm (2005). O(edges)."""

import numpy as np

from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.segments import by_falling_size
from kiteboxes.runtime.compiled import Array


def strongly_connected_components(edges: Edges) -> Array:
    return by_falling_size(strong_components(edges.vertex_count, edges.src, edges.dst))


def strong_components(size: int, src: Array, dst: Array) -> Array:
    """Each vertex's component. They are numbered from 0 without gaps, in no stated order."""
    from scipy.sparse import csgraph, csr_array

    if not len(src):
        return np.arange(size)
    matrix = csr_array(
        (np.ones(len(src)), (src.astype(np.int32), dst.astype(np.int32))), (size,) * 2
    )
    labels: Array = csgraph.connected_components(matrix, connection="strong")[1].astype(np.int64)
    return labels
