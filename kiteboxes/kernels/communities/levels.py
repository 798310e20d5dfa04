"""One level of a hierarchy of ever coarser graphs, and what all steps on a level need."""

from typing import NamedTuple

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.runtime.compiled import Array, compiled, prefetch, read_only

WORK_PER_ARC = 4
"""An arc costs these steps as much as this many cost a plain pass, so threads pay sooner."""
ROWS_AHEAD = 16


class Level(NamedTuple):
    """An undirected graph as a CSR. Loops count in the volumes, and are otherwise ignored."""

    offsets: Array
    neighbors: Array
    weights: Array
    """Empty if all are 1. Coarser levels keep their dtype."""
    volumes: Array
    """One for each row."""
    first: int = 0
    """The vertex of the first row. A shard has only a range of the rows."""


def level_of(graph: Adjacency, volumes: Array | None = None, first: int = 0) -> Level:
    """By default, a vertex's volume is the summed weight of its row."""
    offsets, neighbors, weights = map(read_only, graph)
    if volumes is None:
        volumes = np.diff(offsets).astype(np.float64)
        if len(weights):
            linked = np.flatnonzero(volumes)
            volumes[linked] = np.add.reduceat(weights, offsets[linked])
    return Level(offsets, neighbors, weights, read_only(volumes), first)


def rows_by_group(level: Level, groups: Array, count: int, order: Array) -> tuple[Adjacency, Array]:
    """Each group's rows, in the given order, and the offsets that their arcs would have.

    `groups` has the group of each row.
    """
    arcs = np.zeros(count + 1, np.int64)
    _count_arcs(level, groups, arcs)
    return adjacency(groups.take(order), order, count), np.cumsum(arcs, out=arcs)


def weight_inside(level: Level, labels: Array) -> float:
    """The summed weight of the arcs within communities."""
    inside = np.empty(len(level.volumes))
    over_rows(lambda start, stop: _weigh_inside(start, stop, level, labels, inside), level.offsets)
    return float(inside.sum())


@compiled
def renumber(labels: Array) -> int:
    """Closes the gaps between labels in place, keeping their order. Returns how many there are."""
    numbers, count = np.zeros(len(labels), np.uint32), 0
    for label in labels:
        numbers[label] = 1
    for label in range(len(labels)):
        numbers[label], count = count, count + numbers[label]
    for v in range(len(labels)):
        labels[v] = numbers[labels[v]]
    return count


@compiled
def fetch_ahead(level: Level, rows: Array, i: int, labels: Array) -> None:
    """Prefetches for the rows after `rows[i]`: offsets, nearer arcs, and the nearest's labels."""
    offsets, neighbors, weights, _, _ = level
    last = len(rows) - 1
    prefetch(offsets, rows[min(i + ROWS_AHEAD, last)])
    start = offsets[rows[min(i + ROWS_AHEAD // 2, last)]]
    prefetch(neighbors, start)
    prefetch(neighbors, start + 12)
    prefetch(weights, start * (len(weights) > 0))
    row = rows[min(i + ROWS_AHEAD // 4, last)]
    for e in range(offsets[row], min(offsets[row + 1], offsets[row] + 32)):
        prefetch(labels, neighbors[np.uint64(e)])


@compiled
def _count_arcs(level: Level, groups: Array, arcs: Array) -> None:
    for row in range(len(groups)):
        arcs[groups[row] + 1] += level.offsets[row + 1] - level.offsets[row]


@compiled
def _weigh_inside(start: int, stop: int, level: Level, labels: Array, inside: Array) -> None:
    offsets, neighbors, weights, _, first = level
    for row in range(start, stop):
        total, own = 0.0, labels[first + row]
        for e in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += (weights[e] if len(weights) else 1.0) * (labels[neighbors[e]] == own)
        inside[row] = total
