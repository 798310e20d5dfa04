"""The weighted mean of the vectors of each vertex's neighbors, in O(edges × dimensions)."""

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.intrinsics import multiply_add, prefetch
from kiteboxes.runtime.threads import in_threads

VALUES_PER_CALL = 1 << 23
VALUES_PER_PREFETCH = 64
"""The processor fetches the rest of so many 32-bit values by itself."""
TOGETHER, EDGES_AHEAD = 8, 24
"""Most of the time is spent waiting for memory, so many rows are asked for at once."""


def neighbor_means(edges: Adjacency, vectors: Array, dtype: np.dtype) -> tuple[Array, Array]:
    """The means, which are added up in 64 bits, and the total weight behind each."""
    means, totals = np.empty((edges.size, vectors.shape[1]), dtype), np.empty(edges.size)
    work = (edges.offsets + np.arange(edges.size + 1)) * vectors.shape[1]
    cuts = np.unique(np.r_[work.searchsorted(range(0, work[-1], VALUES_PER_CALL)), edges.size])
    in_threads(lambda a, b: _average(a, b, edges, vectors, means, totals), cuts, cuts[1:])
    return means, totals


@compiled
def _average(
    start: int, stop: int, edges: Adjacency, vectors: Array, means: Array, totals: Array
) -> None:
    offsets, neighbors, weights = edges
    width, fetched = vectors.shape[1], offsets[start]
    sums = np.empty(width)
    for v in range(start, stop):
        sums[:], total = 0.0, 0.0
        i, end = offsets[v], offsets[v + 1]
        while i < end:
            while fetched < min(i + EDGES_AHEAD, len(neighbors)):
                for k in range(0, width, VALUES_PER_PREFETCH):
                    prefetch(vectors, neighbors[fetched] * width + k)
                fetched += 1
            if end - i < TOGETHER:
                row, weight = neighbors[i], weights[i] if len(weights) else 1.0
                for k in range(width):
                    sums[k] = multiply_add(weight, vectors[row, k], sums[k])
                i, total = i + 1, total + weight
                continue
            a, b, c, d = neighbors[i], neighbors[i + 1], neighbors[i + 2], neighbors[i + 3]
            e, f, g, h = neighbors[i + 4], neighbors[i + 5], neighbors[i + 6], neighbors[i + 7]
            wa = wb = wc = wd = we = wf = wg = wh = 1.0
            if len(weights):
                wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
                we, wf, wg, wh = weights[i + 4], weights[i + 5], weights[i + 6], weights[i + 7]
            for k in range(width):
                x = multiply_add(wa, vectors[a, k], multiply_add(wb, vectors[b, k], sums[k]))
                x = multiply_add(wc, vectors[c, k], multiply_add(wd, vectors[d, k], x))
                x = multiply_add(we, vectors[e, k], multiply_add(wf, vectors[f, k], x))
                sums[k] = multiply_add(wg, vectors[g, k], multiply_add(wh, vectors[h, k], x))
            i, total = i + TOGETHER, total + wa + wb + wc + wd + we + wf + wg + wh
        totals[v], scale = total, 1 / total if total else 0.0
        for k in range(width):
            means[v, k] = sums[k] * scale
