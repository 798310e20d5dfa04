"""Edge scores from the forest fire model (Lindner and others, 2015). O(edges × burn ratio).

NetworKit's version repeats only on one thread, and spends O(vertices) on each fire.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import generator, require_patience
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.threads import in_threads

BATCHES = 8
"""Each batch of fires has its own random numbers, so the number of threads changes no result."""
SECONDS_PER_BURN = 1e-7


def forest_fire(
    network: Network, spread: float, burn_ratio: float, seed: int, run_anyway: bool
) -> pl.Series:
    if not network.pairs:
        return pl.zeros(len(network.edges.src), pl.Float64, eager=True)
    burns, instead = burn_ratio * len(network.pairs), "Lower `burn_ratio`, raise `spread_prob`"
    require_patience(burns / spread * SECONDS_PER_BURN, "Burning the edges", instead, run_anyway)
    graph = network.adjacency(numbered=True)
    linked = np.flatnonzero(np.diff(graph.offsets))
    batches = in_threads(
        lambda random: _burn(graph, linked, float(spread), burns / BATCHES, random),
        generator(seed).spawn(BATCHES),
    )
    burnt = np.bincount(graph.weights, sum(batches, np.zeros(len(graph.neighbors))))
    return pl.Series(burnt / burnt.max()).gather(network.pair_of_edge()).fill_null(0.0)


@compiled
def _burn(
    graph: Adjacency, linked: Array, spread: float, burns: float, random: np.random.Generator
) -> Array:
    offsets, neighbors, _ = graph
    burnt = np.zeros(len(neighbors), np.uint32)
    burning, queue = np.zeros(len(offsets), np.uint8), np.empty(len(offsets), np.int64)
    slots = np.arange(len(neighbors))
    while burns > 0:
        queue[0], done, lit = linked[int(random.random() * len(linked))], 0, 1
        burning[queue[0]] = 1
        while done < lit:
            v = queue[done]
            done += 1
            spreads = random.random() < spread
            # Shuffling only as far as the fire gets makes a hub cost no more than other vertices.
            for first in range(offsets[v], offsets[v + 1]):
                if not spreads:
                    break
                pick = first + int(random.random() * (offsets[v + 1] - first))
                e, slots[pick] = slots[pick], slots[first]
                slots[first] = e
                if not burning[neighbors[e]]:
                    burnt[e] += 1
                    burning[neighbors[e]], queue[lit] = 1, neighbors[e]
                    lit += 1
                    spreads = random.random() < spread
        burns -= lit - 1
        for v in queue[:lit]:
            burning[v] = 0
    return burnt
