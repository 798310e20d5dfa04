"""Placing the layouts of a graph's components side by side."""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.segments import by_falling_size
from kiteboxes.kernels.graph.union_find import components
from kiteboxes.runtime.compiled import Array


def components_of(network: Network) -> Array:
    return by_falling_size(components(network.size, network.pairs.src, network.pairs.dst))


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
