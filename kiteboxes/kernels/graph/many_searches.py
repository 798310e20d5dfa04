"""Running a search from each of many sources on threads, and forecasting how long that takes."""

import functools
from collections.abc import Callable

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.search import breadth_first, distances
from kiteboxes.kernels.graph.work_estimates import HOUR
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import QUICK_SECONDS
from kiteboxes.runtime.threads import in_threads, thread_count

MOST_BATCHES = 64
STEPS_PER_BATCH = 2_000_000
PILOTS = 16
"""The number of trial searches for a forecast."""
SECONDS_PER_EDGE = 4e-9
SECONDS_PER_VERTEX = 3e-8
SECONDS_PER_HEAP_VERTEX = 2e-7
LONG_PATH = 30
"""If most paths have more hops, a sample's searches share too little to go together."""


def batches(graph: Adjacency, sources: Array, together: int = 1) -> list[Array]:
    """Divides the sources, without parting the groups of `together` that one search starts from.

    The batches do not depend on the number of threads, so sums are always made in the same order.
    """
    groups = -(-len(sources) // together)
    steps = groups * (len(graph.offsets) + len(graph.neighbors))
    count = max(1, min(MOST_BATCHES, groups, 2 * (steps // STEPS_PER_BATCH)))
    return np.split(sources, np.arange(1, count) * groups // count * together)


def summed(run: Callable[[Array], Array], sources: list[Array]) -> Array:
    """The sum of `run` over the batches. It holds only one result per thread at a time."""
    step = thread_count()
    waves = (in_threads(run, sources[i : i + step]) for i in range(0, len(sources), step))
    return functools.reduce(np.add, (sums for wave in waves for sums in wave))


def has_long_paths(graph: Adjacency) -> bool:
    """Whether a search from the largest hub takes many hops to reach a quarter of the vertices."""
    if not graph.size:
        return False
    hops, order = np.full(graph.size, np.inf), np.empty(graph.size, np.uint32)
    rim, reached = np.diff(graph.offsets).argmax(0, keepdims=True), 1
    for _ in range(LONG_PATH):
        rim = order[len(rim) : breadth_first(graph, rim, 1.0, hops, order)].astype(np.int64)
        reached += len(rim)
        if not len(rim) or reached > graph.size / 4:
            return False
    return True


def visit_costs(graph: Adjacency) -> Array:
    """The seconds that a search spends on each vertex that it reaches."""
    visit = SECONDS_PER_HEAP_VERTEX if len(graph.weights) else SECONDS_PER_VERTEX
    return np.diff(graph.offsets) * SECONDS_PER_EDGE + visit


def forecast(
    graph: Adjacency,
    sources: Array,
    together: int = 1,
    visits: Callable[[Array], Array] | None = None,
) -> float:
    """The seconds that the searches from all `sources` take. A short time is only an upper bound.

    If one search starts from several sources `together`, `visits` runs it and returns how often it
    read each vertex's edges.
    """
    costs = visit_costs(graph)
    worst, count = float(len(sources) * costs.sum()), PILOTS if together == 1 else 2
    if worst < (QUICK_SECONDS if len(sources) > 10 * count * together else HOUR):
        return worst  # Trial searches would not be worth their time.
    pilot = visits or (lambda source: distances(graph, source) < np.inf)
    starts = np.random.default_rng(0).integers(max(1, len(sources) - together), size=count)
    spent = in_threads(lambda i: (costs * pilot(sources[i : i + together])).sum(), starts)
    return float(len(sources) / together * np.mean(spent))
