"""Shortest distances without an index, by going over all edges until nothing changes.

Where paths are short, as in social networks, that is done before the edges could be sorted. It
gives up after about as long as the indexed search takes to get ready.
"""

import functools

import numpy as np

from kiteboxes.kernels.programs.program import COMPILED_FROM, ShardEdges
from kiteboxes.runtime.compiled import Array, compiled, in_threads, thread_count

MOST_NUMPY_VISITS = 20_000_000
VISITS_PER_SWEEP = 2000
"""What NumPy's calls alone cost, counted as edges."""
MOST_LEVELS = 20
SHORT_PATHS_FROM_DEGREE = 6
"""Sparser graphs, such as road maps, tend to have hundreds of levels."""
UNREACHED = 255


def settle(edges: ShardEdges, distances: Array) -> bool:
    """Lowers `distances`, and returns whether they are final. No length may be negative."""
    size = len(edges.src)
    if size < COMPILED_FROM:
        sweeps = MOST_NUMPY_VISITS // (size + len(distances) + VISITS_PER_SWEEP)
        return not all(_relax(edges, distances) for _ in range(sweeps))
    counts_hops = not len(edges.weights) and not distances[distances < np.inf].any()
    short_paths = size >= SHORT_PATHS_FROM_DEGREE * len(distances)
    return counts_hops and short_paths and _count_hops(edges, distances)


def _relax(edges: ShardEdges, distances: Array) -> bool:
    before, lengths = distances.copy(), edges.weights
    np.minimum.at(distances, edges.dst, before.take(edges.src) + (lengths if len(lengths) else 1))
    return bool((distances < before).any())


def _count_hops(edges: ShardEdges, distances: Array) -> bool:
    """With a byte per vertex, the levels stay in a core's cache."""
    levels = np.where(distances == 0, np.uint8(0), np.uint8(UNREACHED))
    shares = [np.array_split(end, thread_count()) for end in (edges.src, edges.dst)]
    for level in range(MOST_LEVELS):
        if not any(in_threads(functools.partial(_reach_from, level, levels), *shares)):
            np.copyto(distances, levels, where=levels != UNREACHED)
            return True
    return False


@compiled
def _reach_from(level: int, levels: Array, src: Array, dst: Array) -> bool:
    """Threads that reach the same vertex write the same value."""
    reached = False
    for i in range(np.uint64(len(src))):
        # One test that is nearly always false, where two would be hard to predict.
        if np.int64(levels[src[i]]) << 8 | levels[dst[i]] == level << 8 | UNREACHED:
            levels[dst[i]], reached = level + 1, True
    return reached
