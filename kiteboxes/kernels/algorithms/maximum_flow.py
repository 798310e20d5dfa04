"""Maximum flow and minimum cut, by Dinitz's algorithm (1970).

It makes a round for each length of augmenting path, and takes O(vertices^2 × edges) at worst.
NetworKit has only Edmonds-Karp, which searches the graph again for each path. That takes a minute
on a road graph of a million edges, where this takes half a second.
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.source_and_target import amounts, require_exact
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.placement import expect

SECONDS_PER_EDGE_AND_ROUND = 2e-8


def maximum_flow(network: Network, what: str, source: int, target: int) -> dict[str, Any]:
    """The network's weights are the capacities. `what` names them in messages."""
    if source == target:
        raise KiteboxesError("The source and the target are the same vertex.")
    edges, capacities, both_ways = network.edges, network.weights, not network.rules.directed
    count = len(edges.src)
    # Each round takes longer paths. On a grid, their number is about its side.
    expect(count**1.5 * SECONDS_PER_EDGE_AND_ROUND)
    capacity = np.ones(count) if capacities is None else amounts(edges, capacities, what, 0)
    arcs = edges.both_ways()
    graph = adjacency(arcs.src, arcs.dst, network.size, np.arange(2 * count))
    arc, slot, flow = graph.weights, np.empty(2 * count, np.int64), np.zeros(2 * count)
    slot[arc] = np.arange(2 * count)
    limit, opposite = np.r_[capacity, capacity * both_ways][arc], np.roll(slot, count)[arc]
    value, level = _dinitz(graph, opposite, limit, flow, source, target, network.tolerance)
    require_exact(value, capacities, what)
    inside = level >= 0
    leaves, enters = inside[edges.src] > inside[edges.dst], inside[edges.src] < inside[edges.dst]
    flows, cut = pl.Series(flow[slot[:count]]), pl.Series(leaves | (enters & both_ways))
    if capacities is not None:
        flows, cut = (column.set(capacities.is_null(), None) for column in (flows, cut))
    return {"flow": flows, "cut": cut, "side": inside, "value": pl.Series([value])}


@compiled
def _dinitz(
    graph: Adjacency,
    opposite: Array,
    limit: Array,
    flow: Array,
    source: int,
    target: int,
    tolerance: float,
) -> tuple[float, Array]:
    """The value of the flow, and for each vertex that can still be reached, its level."""
    offsets, neighbors, _ = graph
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
