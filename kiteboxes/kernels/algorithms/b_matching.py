"""A b-matching of at least half the best weight, by NetworKit's b-Suitor (Khan and others, 2016).

It finds what taking the edges greedily would. A vertex costs its degree times its capacity squared.
"""

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.segments import flattened
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

SECONDS_PER_STEP = 1e-9


def b_matching(network: Network, capacities: pl.Series, run_anyway: bool) -> pl.Series:
    wanted = capacities.cast(pl.Float64).fill_nan(None).fill_null(0)
    if len(odd := wanted.filter((wanted < 0) | (wanted != wanted.floor()))):
        raise KiteboxesError(
            f"A capacity must be a whole number from 0, but one is {odd[0]:g}. Derive another."
        )
    edges, degree = network.edges, network.edges.degrees()
    room = np.minimum(wanted.to_numpy(), degree)
    instead = "Lower the capacities of the hubs"
    require_patience(degree @ room**2 * SECONDS_PER_STEP, "The matching", instead, run_anyway)
    src, dst = edges.src, edges.dst
    usable = (src != dst) & (room[src] > 0) & (room[dst] > 0)
    if network.weights is None:
        best_first = np.flatnonzero(usable)
    else:
        gains = pl.DataFrame({"gain": network.weights}).with_row_index("edge")
        ranked = gains.filter(usable, pl.col("gain") > 0)
        best_first = ranked.sort("gain", descending=True, maintain_order=True)["edge"].to_numpy()
    chosen = np.zeros(len(src), np.bool_)
    if not len(best_first):
        return pl.Series(chosen)
    # Of parallel edges only the best stays. NetworKit builds a graph sooner from sorted edges.
    keys = pl.Series("key", _keys(src[best_first], dst[best_first]))
    links = keys.to_frame().with_row_index("rank").sort("key", maintain_order=True)
    links = links.filter(pl.col("key").ne_missing(pl.col("key").shift()))
    key, rank = links["key"].to_numpy(), links["rank"].to_numpy()
    # Ranks in place of weights leave NetworKit no ties to break.
    graph = networkit_bridge.build(
        network.size, key >> 32, key & 0xFFFFFFFF, len(keys) - rank, directed=False
    )
    limits = room.clip(1).astype(int).tolist()
    suitors = networkit_bridge.load().matching.BSuitorMatcher(graph, limits).run()
    own, other = flattened(suitors.getBMatching().getMatches())
    chosen[best_first[rank[np.searchsorted(key, _keys(own, other)[own < other])]]] = True
    return pl.Series(chosen)


def _keys(a: Array, b: Array) -> Array:
    keys: Array = np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)
    return keys
