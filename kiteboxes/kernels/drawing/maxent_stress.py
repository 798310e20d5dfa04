"""NetworKit's Maxent-Stress layout (Meyerhenke and others, 2015).

It holds the distance of every two vertices within a radius. Each round solves a linear system with
an entry for each of those pairs.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.drawing.packing import components_of, packed
from kiteboxes.kernels.drawing.pivot_mds import by_pivots
from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_KNOWN_DISTANCE = 100
SHARE_OF_LEAVES = 0.3
"""If more of the vertices are leaves, NetworKit widens the radius to 2 by itself."""


def maxent_stress(
    network: Network, dimensions: int, radius: int, tolerance: float, seed: int
) -> pl.Series:
    pairs, component = network.pairs, components_of(network)
    _require_room_for_distances(network, radius)
    sizes = np.bincount(component)
    # NetworKit takes one component at a time. Pivots place those of two or three exactly.
    points = by_pivots(network, component, dimensions, 3, seed)
    members = np.argsort(component, kind="stable")
    starts = np.r_[0, np.cumsum(sizes)]
    own_number = np.argsort(members) - starts[component]
    by_component = np.argsort(component[pairs.src], kind="stable")
    edge_starts = np.searchsorted(component[pairs.src[by_component]], np.arange(len(starts)))
    with networkit_bridge.repeatable(seed) as networkit:
        for c in np.flatnonzero(sizes > 3):
            own = by_component[edge_starts[c] : edge_starts[c + 1]]
            ends = own_number[pairs.src[own]], own_number[pairs.dst[own]]
            # Its forces are tuned for lengths near 1.
            unit = 1.0 if pairs.weights is None else pairs.weights[own].mean()
            lengths = None if pairs.weights is None else pairs.weights[own] / unit
            graph = networkit_bridge.build(sizes[c], *ends, lengths, directed=False)
            method = networkit.viz.MaxentStress(graph, dimensions, radius, tolerance=tolerance)
            method.run()
            points[members[starts[c] : starts[c + 1]]] = unit * np.array(method.getCoordinates())
    return packed(network, component, points)


def _require_room_for_distances(network: Network, radius: int) -> None:
    matrix = network.matrix().astype(bool)
    known = degrees = np.diff(matrix.indptr).astype(float)
    if np.count_nonzero(degrees == 1) > SHARE_OF_LEAVES * network.size:
        radius = max(radius, 2)
    for _ in range(min(radius, network.size) - 1):
        known = np.minimum(matrix @ known + degrees, network.size)
    what = f"Keeping the distances within {radius} hops"
    require_memory(known.sum() * BYTES_PER_KNOWN_DISTANCE, what)
