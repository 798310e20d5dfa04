"""Edge scores from the forest fire model (Lindner and others, 2015). O(edges × burn ratio).

NetworKit's version repeats only on one thread, and spends O(vertices) on each fire.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import generator, require_patience
from kiteboxes.runtime.compiled import Array, compiled, prefetch
from kiteboxes.runtime.threads import in_threads

BATCHES = 8
"""Each batch of fires has its own random numbers, so the number of threads changes no result."""
SECONDS_PER_BURN = 1e-7
LOOKAHEAD = 4


def forest_fire(
    network: Network, spread: float, burn_ratio: float, seed: int, run_anyway: bool
) -> pl.Series:
    graph = network.adjacency(numbered=True)
    pairs = int(graph.weights.max(initial=-1)) + 1
    if not pairs:
        return pl.zeros(len(network.edges.src), pl.Float64, eager=True)
    burns, instead = burn_ratio * pairs, "Lower `burn_ratio`, raise `spread_prob`"
    require_patience(burns / spread * SECONDS_PER_BURN, "Burning the edges", instead, run_anyway)
    linked = np.flatnonzero(np.diff(graph.offsets))
    # With its pair's number and its neighbor in one word, an arc costs one cache miss.
    arcs = graph.weights << 32 | graph.neighbors
    settings = linked, pairs, float(spread), burns / BATCHES
    batches = in_threads(
        lambda random: _burn(graph.offsets, arcs.copy(), *settings, random),
        generator(seed).spawn(BATCHES),
    )
    burnt = sum(batches, np.zeros(pairs))
    return pl.Series(burnt / burnt.max()).gather(network.pair_of_edge()).fill_null(0.0)


@compiled
def _burn(
    offsets: Array,
    arcs: Array,
    linked: Array,
    pairs: int,
    spread: float,
    burns: float,
    random: np.random.Generator,
) -> Array:
    """How often each pair burns. It shuffles each vertex's `arcs` in place."""
    burnt = np.zeros(pairs, np.uint32)
    burning, queue = np.zeros(len(offsets), np.uint8), np.empty(len(offsets), np.int64)
    while burns > 0:
        queue[0], done, lit = linked[int(random.random() * len(linked))], 0, 1
        burning[queue[0]] = 1
        while done < lit:
            v = queue[done]
            done += 1
            if done + LOOKAHEAD < lit:
                prefetch(arcs, offsets[queue[done + LOOKAHEAD]])
            spreads = random.random() < spread
            # Shuffling only as far as the fire gets makes a hub cost no more than other vertices.
            for first in range(offsets[v], offsets[v + 1]):
                if not spreads:
                    break
                pick = first + int(random.random() * (offsets[v + 1] - first))
                arc, arcs[pick] = arcs[pick], arcs[first]
                arcs[first], neighbor = arc, arc & 0xFFFFFFFF
                if not burning[neighbor]:
                    burnt[np.uint32(arc >> 32)] += 1
                    burning[neighbor], queue[lit] = 1, neighbor
                    lit += 1
                    spreads = random.random() < spread
        burns -= lit - 1
        for v in queue[:lit]:
            burning[v] = 0
    return burnt
