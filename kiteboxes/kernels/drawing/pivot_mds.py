"""A layout whose distances follow the graph's, by Pivot MDS (Brandes and Pich, 2006).

It takes one search per pivot, and O(vertices × pivots^2) for the projection.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.drawing.packing import components_of, edge_lengths, packed
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.many_searches import visit_costs
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.search import distances
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import expect

SECONDS_PER_PRODUCT = 3e-10


def pivot_mds(network: Network, dimensions: int, pivots: int, seed: int) -> pl.Series:
    component = components_of(network)
    points = by_pivots(network, component, dimensions, pivots, seed)
    return packed(network, component, points)


def by_pivots(network: Network, component: Array, dimensions: int, pivots: int, seed: int) -> Array:
    """Each component around the origin, scaled so that its edges have their lengths in sum."""
    sizes = np.bincount(component)[component]
    require_memory(16.0 * np.minimum(sizes, pivots).sum(), f"Measuring from {pivots:,} pivots")
    graph, random = network.adjacency(), generator(seed)
    used = np.minimum(sizes, pivots).astype(float)
    expect((used * visit_costs(graph) + used**2 * SECONDS_PER_PRODUCT).sum())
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
        found[:, pivot] = distances(graph, rows[each, chosen])[rows]
        chosen = np.minimum(nearest, found[:, pivot], out=nearest).argmax(axis=1)
    return found


def _projected(lengths: Array, dimensions: int) -> Array:
    """Classical scaling. Returns coordinates by component and vertex."""
    lengths /= lengths.max(axis=(1, 2), keepdims=True)
    centered = np.square(lengths, out=lengths)
    centered -= centered.mean(axis=1, keepdims=True)
    centered -= centered.mean(axis=2, keepdims=True)
    values, vectors = np.linalg.eigh(centered @ centered.mT)
    values, vectors = values[:, : -dimensions - 1 : -1], vectors[:, :, : -dimensions - 1 : -1]
    # An axis comes out stretched by the square of its true extent.
    stretch = np.maximum(values, 1e-12 * values[:, :1]) ** 0.25
    projected: Array = centered.mT @ (vectors / stretch[:, None])
    return projected
