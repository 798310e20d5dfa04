"""Layouts whose distances follow the graph's, and the packing of components side by side.

Pivot MDS is from Brandes and Pich (2006), and Maxent-Stress from Meyerhenke and others (2015).
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms import brandes
from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Network, on_network
from kiteboxes.kernels.graph.partitions import by_falling_size, components
from kiteboxes.kernels.graph.work_estimates import expect, generator
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_KNOWN_DISTANCE = 100
SECONDS_PER_PRODUCT = 3e-10
SHARE_OF_LEAVES = 0.3
"""With more, NetworKit widens the radius to 2 by itself."""


@on_network
def pivot_mds(network: Network, dimensions: int, pivots: int, seed: int) -> pl.Series:
    component = components_of(network)
    points = by_pivots(network, component, dimensions, pivots, seed)
    return packed(network, component, points)


@on_network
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


def components_of(network: Network) -> Array:
    return by_falling_size(components(network.size, network.pairs.src, network.pairs.dst))


def by_pivots(network: Network, component: Array, dimensions: int, pivots: int, seed: int) -> Array:
    """Each component around the origin, scaled so that its edges have their lengths in sum."""
    sizes = np.bincount(component)[component]
    require_memory(16.0 * np.minimum(sizes, pivots).sum(), f"Measuring from {pivots:,} pivots")
    graph, random = network.adjacency(), generator(seed)
    used = np.minimum(sizes, pivots).astype(float)
    expect((used * brandes.visit_costs(graph) + used**2 * SECONDS_PER_PRODUCT).sum())
    members = np.argsort(component, kind="stable")
    points = np.zeros((network.size, dimensions))
    # Components of equal size are worked on together, as the rows of one array.
    for alike in np.split(members, np.flatnonzero(np.diff(sizes[members])) + 1):
        if len(alike) and (size := sizes[alike[0]]) > 1:
            rows = alike.reshape(-1, size)
            found = _projected(_from_pivots(graph, rows, min(pivots, size), random), dimensions)
            points[rows, : found.shape[2]] = found
    pairs = network.pairs
    wanted, drawn = (
        np.bincount(component[pairs.src], lengths, network.size)
        for lengths in (pairs.weights_or_ones, edge_lengths(network, points))
    )
    points *= np.divide(wanted, drawn, out=np.ones(network.size), where=drawn > 0)[component, None]
    return points


def _from_pivots(graph: Adjacency, rows: Array, pivots: int, random: np.random.Generator) -> Array:
    """Distances by component, pivot and vertex. Each pivot is the farthest from those before."""
    found, each = np.empty((len(rows), pivots, rows.shape[1])), np.arange(len(rows))
    nearest = np.full(rows.shape, np.inf)
    chosen = random.integers(rows.shape[1], size=len(rows))
    for pivot in range(pivots):
        found[:, pivot] = brandes.distances(graph, rows[each, chosen])[rows]
        chosen = np.minimum(nearest, found[:, pivot], out=nearest).argmax(axis=1)
    return found


def _projected(distances: Array, dimensions: int) -> Array:
    """Classical scaling. Returns coordinates by component and vertex."""
    distances /= distances.max(axis=(1, 2), keepdims=True)
    centered = np.square(distances, out=distances)
    centered -= centered.mean(axis=1, keepdims=True)
    centered -= centered.mean(axis=2, keepdims=True)
    values, vectors = np.linalg.eigh(centered @ centered.mT)
    values, vectors = values[:, : -dimensions - 1 : -1], vectors[:, :, : -dimensions - 1 : -1]
    # An axis comes out stretched by the square of its true extent.
    stretch = np.maximum(values, 1e-12 * values[:, :1]) ** 0.25
    projected: Array = centered.mT @ (vectors / stretch[:, None])
    return projected


def edge_lengths(network: Network, points: Array) -> Array:
    pairs = network.pairs
    lengths: Array = np.sqrt(sum(np.square(x[pairs.src] - x[pairs.dst]) for x in points.T))
    return lengths


def packed(network: Network, component: Array, points: Array) -> pl.Series:
    """Moves the components into rows, the largest first, a typical edge's length apart."""
    count, dimensions = component.max(initial=-1) + 1, points.shape[1]
    if count:
        gap = edge_lengths(network, points).mean() if network.pairs else 1.0
        low, high = np.full((count, dimensions), np.inf), np.full((count, dimensions), -np.inf)
        for axis in range(dimensions):
            np.minimum.at(low[:, axis], component, points[:, axis])
            np.maximum.at(high[:, axis], component, points[:, axis])
        shift = -(low + high) / 2
        shift[:, :2] = _corners((high - low)[:, :2] + gap) - low[:, :2]
        points = points + shift[component]
        points -= points.mean(axis=0)
    return pl.Series(points, dtype=pl.Array(pl.Float64, dimensions)).arr.to_list()


def _corners(boxes: Array) -> Array:
    """Where to put boxes of these widths and heights, so that they fill a rough square."""
    widths, heights = boxes.T
    before = np.cumsum(widths) - widths
    row_width = max(widths.max(), np.sqrt((widths * heights).sum()))
    _, first, row = np.unique(before // row_width, return_index=True, return_inverse=True)
    row_heights = np.maximum.reduceat(heights, first)
    tops = np.cumsum(row_heights) - row_heights
    return np.column_stack([before - before[first][row], tops[row]])


def _require_room_for_distances(network: Network, radius: int) -> None:
    matrix = network.matrix().astype(bool)
    known = degrees = np.diff(matrix.indptr).astype(float)
    if np.count_nonzero(degrees == 1) > SHARE_OF_LEAVES * network.size:
        radius = max(radius, 2)
    for _ in range(min(radius, network.size) - 1):
        known = np.minimum(matrix @ known + degrees, network.size)
    what = f"Keeping the distances within {radius} hops"
    require_memory(known.sum() * BYTES_PER_KNOWN_DISTANCE, what)
