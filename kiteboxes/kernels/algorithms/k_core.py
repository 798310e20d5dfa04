"""Core numbers, by peeling off the vertices of lowest degree (Matula and Beck, 1983). O(edges)."""

import numpy as np

from kiteboxes.kernels.graph import interruptible
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.queues import look_ahead
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.stopping import raise_if_stopped


def core_numbers(graph: Adjacency) -> Array:
    return peeled(graph)[0].astype(np.int64)


def peeled(graph: Adjacency) -> tuple[Array, Array]:
    """Core numbers, and an order in which no vertex has more later neighbors than its number."""
    degrees = np.diff(graph.offsets).astype(np.uint32)
    return degrees, peel(graph, degrees)


def peel(graph: Adjacency, degrees: Array) -> Array:
    """Lowers each degree to the level at which its vertex leaves, and returns their order."""
    order, left = np.empty(len(degrees) + 1, np.uint32), np.arange(len(degrees), dtype=np.uint32)
    state = len(left), 0, 0, -1
    while state[1] < len(left):
        raise_if_stopped()
        steps = interruptible.EDGES_PER_CALL
        state = _peel(graph.offsets, graph.neighbors, degrees, left, order, state, steps)
    return order[:-1]


@compiled
def _peel(
    offsets: Array,
    neighbors: Array,
    degrees: Array,
    left: Array,
    order: Array,
    state: tuple[int, int, int, int],
    steps: int,
) -> tuple[int, int, int, int]:
    """Each level scans the vertices that are `left`, so one is scanned at most degree + 1 times."""
    count, done, queued, level = state
    while steps > 0 and done < len(left):
        if done == queued:
            level, kept, lowest = level + 1, 0, 1 << 32
            for v in left[:count]:
                order[queued] = left[kept] = v
                queued += degrees[v] == level
                kept += degrees[v] > level
                lowest = min(lowest, degrees[v] if degrees[v] >= level else lowest)
            steps, count, level = steps - count, kept, max(level, lowest - 1)
            continue
        look_ahead(offsets, neighbors, degrees, order, done, queued)
        v = order[done]
        done += 1
        for w in neighbors[offsets[v] : offsets[v + 1]]:
            degree, order[queued] = degrees[w], w
            degrees[w] = degree - (degree > level)
            queued += degree == level + 1
        steps -= 1 + offsets[v + 1] - offsets[v]
    return count, done, queued, level
