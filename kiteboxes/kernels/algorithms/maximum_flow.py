"""Maximum flow and minimum cut, by Dinitz's algorithm (1970).

It makes a round for each length of augmenting path, and takes O(vertices^2 × edges) at worst.
NetworKit has only Edmonds-Karp, which searches the graph again for each path.
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.source_and_target import amounts, numbered_arcs, require_exact
from kiteboxes.kernels.graph.ties import tie_tolerance
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.placement import expect

SECONDS_PER_EDGE_AND_ROUND = 2e-8


def maximum_flow(
    edges: Edges,
    both_ways: bool,
    capacities: pl.Series | None,
    what: str,
    source: int,
    target: int,
) -> dict[str, Any]:
    if source == target:
        raise KiteboxesError("The source and the target are the same vertex.")
    count = len(edges.src)
    # Each round takes longer paths. On a grid, their number is about its side.
    expect(count**1.5 * SECONDS_PER_EDGE_AND_ROUND)
    capacity = np.ones(count) if capacities is None else amounts(edges, capacities, what, 0)
    offsets, neighbors, numbers = numbered_arcs(edges, both_ways=True)
    arc = numbers.astype(np.int64)
    slot = np.empty_like(arc)
    slot[arc] = np.arange(len(arc))
    limit = np.r_[capacity, capacity * both_ways][arc]
    flow = np.zeros(len(arc))
    tolerance = tie_tolerance(None if capacities is None else capacities.dtype)
    opposite = np.roll(slot, count)[arc]
    value, level = _dinitz(offsets, neighbors, opposite, limit, flow, source, target, tolerance)
    require_exact(value, capacities, what)
    inside = level >= 0
    leaves, enters = inside[edges.src] > inside[edges.dst], inside[edges.src] < inside[edges.dst]
    flows, cut = pl.Series(flow[slot[:count]]), pl.Series(leaves | (enters & both_ways))
    if capacities is not None:
        flows, cut = (column.set(capacities.is_null(), None) for column in (flows, cut))
    return {"flow": flows, "cut": cut, "side": inside, "value": pl.Series([value])}


@compiled
def _dinitz(
    offsets: Array,
    neighbors: Array,
    opposite: Array,
    limit: Array,
    flow: Array,
    source: int,
    target: int,
    tolerance: float,
) -> tuple[float, Array]:
    """The value of the flow, and for each vertex that can still be reached, its level."""
    size, value = len(offsets) - 1, 0.0
    level, queue = np.empty(size, np.int64), np.empty(size, np.int64)
    trail = np.empty(size, np.int64)
    while True:
        # This search reads only the arcs that have room left, and ends at the target's level.
        level[:] = -1
        level[source], queue[0], head, tail = 0, source, 0, 1
        while head < tail and (level[target] < 0 or level[queue[head]] < level[target] - 1):
            here = queue[head]
            head += 1
            for slot in range(offsets[here], offsets[here + 1]):
                if flow[slot] < limit[slot] and level[neighbors[slot]] < 0:
                    level[neighbors[slot]], queue[tail] = level[here] + 1, neighbors[slot]
                    tail += 1
        if level[target] < 0:
            return value, level
        # Walking back from the target meets only vertices that are on a shortest path.
        cursor, depth = offsets.copy(), 0
        while depth or cursor[target] < offsets[target + 1]:
            here = np.int64(neighbors[opposite[trail[depth - 1]]]) if depth else target
            if here == source:
                amount = np.inf
                for slot in trail[:depth]:
                    amount = min(amount, limit[slot] - flow[slot])
                for slot in trail[:depth]:
                    # The narrowest arcs must end up exactly full, whatever the rounding.
                    rounding = tolerance * max(limit[slot], abs(flow[slot]))
                    full = limit[slot] - flow[slot] - amount <= rounding
                    flow[slot] = limit[slot] if full else flow[slot] + amount
                    flow[opposite[slot]] = 0.0 - flow[slot]
                value, depth = value + amount, 0
            elif cursor[here] == offsets[here + 1]:
                level[here], depth = -2, depth - 1
            else:
                slot = cursor[here]
                inward = opposite[slot]
                if level[neighbors[slot]] == level[here] - 1 and flow[inward] < limit[inward]:
                    trail[depth], depth = inward, depth + 1
                else:
                    cursor[here] += 1
