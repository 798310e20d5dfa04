"""Sampling a graph by random walks with restarts, as in LynxKite. It takes O(edges + steps).

All walks take each step together, and none has over 200 steps.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import edge_numbers
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_WALK = 80
_NEVER = np.iinfo(np.int64).max


def first_visits(
    edges: Edges, start_points: int, walks_each: int, abortion: float, seed: int
) -> dict[str, pl.Series]:
    """The first step at each vertex, and the first that leaves by each edge."""
    random, size = np.random.default_rng(seed), edges.vertex_count
    starts = random.choice(size, min(start_points, size), replace=False)
    walks = len(starts) * walks_each
    require_memory(walks * BYTES_PER_WALK, f"Taking {walks:,} walks")
    outgoing = edge_numbers(edges.src, size)
    degree = np.diff(outgoing.offsets)

    lengths = np.minimum(random.geometric(abortion, walks), int(2 / abortion))
    end = np.cumsum(lengths)
    here, step = np.repeat(starts, walks_each), end - lengths
    reached, traversed = np.full(size, _NEVER), np.full(len(edges.src), _NEVER)
    while len(here):
        np.minimum.at(reached, here, step)
        going = (step + 1 < end) & (degree[here] > 0)
        here, step, end = here[going], step[going], end[going]
        edge = outgoing.neighbors[outgoing.offsets[here] + random.integers(degree[here])]
        np.minimum.at(traversed, edge, step)
        here, step = edges.dst[edge], step + 1
    firsts = {"vertices": reached, "edges": traversed}
    return {name: pl.Series(first).replace(_NEVER, None) for name, first in firsts.items()}
