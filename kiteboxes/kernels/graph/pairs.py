"""The edges of a sorted CSR as a list, in which an undirected edge stands once."""

from dataclasses import dataclass

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.runtime.compiled import Array, compiled


@dataclass(frozen=True)
class Pairs:
    """The edges that count, sorted by their ends. An undirected one has its lower end first."""

    src: Array
    dst: Array
    weights: Array | None

    def __len__(self) -> int:
        return len(self.src)

    @property
    def weights_or_ones(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights


def upper_half(graph: Adjacency) -> Adjacency:
    """Each edge of an undirected CSR only at its lower end."""
    offsets = np.zeros(graph.size + 1, np.int64)
    over_rows(lambda start, stop: _count_upper(start, stop, graph, offsets[1:]), graph.offsets)
    np.cumsum(offsets, out=offsets)
    half = Adjacency(offsets, np.empty(offsets[-1], np.uint32), np.empty(len(graph.weights) // 2))
    over_rows(lambda start, stop: _copy_upper(start, stop, graph, half), graph.offsets)
    return half


@compiled
def _count_upper(start: int, stop: int, graph: Adjacency, counts: Array) -> None:
    offsets, neighbors, _ = graph
    for v in range(start, stop):
        own, halves = neighbors[offsets[v] : offsets[v + 1]], np.int64(0)
        for i in range(len(own)):
            halves += np.int64(own[i] > v) + np.int64(own[i] >= v)
        counts[v] = halves // 2


@compiled
def _copy_upper(start: int, stop: int, graph: Adjacency, half: Adjacency) -> None:
    offsets, neighbors, weights = graph
    for v in range(start, stop):
        i = offsets[v + 1] - 1
        for slot in range(half.offsets[v + 1] - 1, half.offsets[v] - 1, -1):
            half.neighbors[slot] = neighbors[i]
            if len(weights):
                half.weights[slot] = weights[i]
            i -= 2 if neighbors[i] == v else 1


@compiled
def number_pairs(start: int, stop: int, graph: Adjacency, cursors: Array, numbers: Array) -> None:
    """Gives both arcs of each undirected edge its number. Call it for all rows, in order.

    `cursors` begins as the offsets. Its last entry counts the pairs, and begins as 0.
    """
    offsets, neighbors, _ = graph
    pair = cursors[-1]
    for v in range(start, stop):
        while cursors[v] < offsets[v + 1]:
            slot = cursors[v]
            cursors[v] += 1
            numbers[slot] = numbers[cursors[neighbors[slot]]] = pair
            cursors[neighbors[slot]] += 1
            pair += 1
    cursors[-1] = pair
