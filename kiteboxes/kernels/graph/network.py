"""A graph as one algorithm reads it: what direction, weights, loops and parallel edges mean."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
import xxhash

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency
from kiteboxes.kernels.graph.interruptible import in_row_pieces, over_rows
from kiteboxes.kernels.graph.pairs import Pairs as Pairs
from kiteboxes.kernels.graph.pairs import number_pairs, upper_half
from kiteboxes.kernels.graph.sorted_adjacency import Rules as Rules
from kiteboxes.kernels.graph.sorted_adjacency import sorted_adjacency
from kiteboxes.kernels.graph.ties import tie_tolerance
from kiteboxes.runtime import memory_limits
from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.threads import in_threads, thread_count

MOST_VERTICES = 2**31
"""Two positions must fit in one 64-bit key, with a bit to spare."""


@dataclass(frozen=True)
class Edges:
    """An edge bundle as a kernel gets it: whole, in NumPy arrays."""

    src: Array
    """Read-only positions: uint32, or int64 for more than 2^32 vertices."""
    dst: Array
    vertex_count: int
    target_count: int
    """Differs from `vertex_count` only for links between two vertex sets."""

    def degrees(self) -> Array:
        size = self.vertex_count
        return np.bincount(self.src, minlength=size) + np.bincount(self.dst, minlength=size)

    def both_ways(self) -> "Edges":
        """The edges, followed by their flipped copies."""
        return replace(self, src=np.r_[self.src, self.dst], dst=np.r_[self.dst, self.src])


@memory_limits.extent.register
def _(edges: Edges) -> tuple[int, int]:
    return len(edges.src), edges.src.nbytes + edges.dst.nbytes


@dataclass(frozen=True)
class Network:
    """What a kernel gets for the `NetworkInput` that its box passes.

    That one wraps the CSR in the engine's cache. One that a kernel makes sorts its own edges.
    """

    edges: Edges
    weights: pl.Series | None = None
    """An edge whose weight is null or 0 is left out of `pairs`."""
    rules: Rules = field(default_factory=Rules)

    def __post_init__(self) -> None:
        if self.size > MOST_VERTICES:
            raise KiteboxesError(f"It works on at most {MOST_VERTICES:,} vertices.")

    def __reduce__(self) -> tuple[Any, ...]:
        """What follows from the CSR is quicker to make again than to send to another process."""
        return wrapping, (self.edges, self.weights, self.rules, vars(self).get("_csr"))

    @property
    def size(self) -> int:
        return self.edges.vertex_count

    @property
    def tolerance(self) -> float:
        return tie_tolerance(None if self.weights is None else self.weights.dtype)

    @functools.cached_property
    def digest(self) -> bytes:
        """A hash of the content, by which the isolated process knows a graph that it has seen."""
        state = xxhash.xxh3_128(repr((self.size, self.rules, self.weights is None)).encode())
        weights = [] if self.weights is None else [self.weights.cast(pl.Float64).to_numpy()]
        for array in [self.edges.src, self.edges.dst, *weights]:
            state.update(np.ascontiguousarray(array).data)
        return state.digest()

    @functools.cached_property
    def _csr(self) -> Adjacency:
        weights = NO_WEIGHTS
        if self.weights is not None:
            weights = self.weights.cast(pl.Float64).fill_null(0).to_numpy()
        return sorted_adjacency(self.edges.src, self.edges.dst, self.size, weights, self.rules)

    @functools.cached_property
    def _csr_of_pairs(self) -> Adjacency:
        return self._csr if self.rules.directed else upper_half(self._csr)

    @functools.cached_property
    def pairs(self) -> Pairs:
        offsets, neighbors, weights = self._csr_of_pairs
        src = np.repeat(np.arange(self.size), np.diff(offsets))
        return Pairs(src, neighbors.astype(np.int64), None if self.weights is None else weights)

    @functools.cached_property
    def arcs(self) -> Pairs:
        """The `pairs`, followed in an undirected network by their flipped copies."""
        pairs = self.pairs
        if self.rules.directed:
            return pairs
        weights = None if pairs.weights is None else np.tile(pairs.weights, 2)
        return Pairs(np.r_[pairs.src, pairs.dst], np.r_[pairs.dst, pairs.src], weights)

    @functools.cached_property
    def strengths(self) -> Array:
        """For each vertex, the summed weight of the `arcs` that leave it."""
        graph, sums = self._csr, np.diff(self._csr.offsets).astype(np.float64)
        if len(graph.weights):
            over_rows(lambda start, stop: _sum_rows(start, stop, graph, sums), graph.offsets)
        return sums

    def adjacency(self, numbered: bool = False) -> Adjacency:
        """The read-only CSR of `arcs`, with each vertex's neighbors in ascending order.

        If it is `numbered`, each arc has its pair's number as its weight.
        """
        graph = self._csr
        if not numbered:
            return graph
        numbers = np.arange(len(graph.neighbors))
        if not self.rules.directed:
            cursors = np.r_[graph.offsets[:-1], 0]
            for start, stop in in_row_pieces(graph.offsets):
                number_pairs(start, stop, graph, cursors, numbers)
        return graph._replace(weights=read_only(numbers))

    def unweighted(self) -> "Network":
        """The edges that count, without their weights."""
        if self.weights is None:
            return self
        counted, edges = self._counted(), self.edges
        src, dst = read_only(edges.src[counted]), read_only(edges.dst[counted])
        graph = self._csr._replace(weights=read_only(NO_WEIGHTS))
        return wrapping(replace(edges, src=src, dst=dst), None, self.rules, graph)

    def pair_of_edge(self) -> pl.Series:
        """For each edge, the first of `pairs` with the same ends. Null if it is left out."""
        keys, threads = self._keys(), thread_count()
        offsets, dst, _ = map(read_only, self._csr_of_pairs)
        in_threads(lambda share: _locate(offsets, dst, share), np.array_split(keys, threads))
        counted = self._counted()
        return pl.Series(keys) if counted.all() else pl.Series(keys).set(pl.Series(~counted), None)

    def matrix(self) -> Any:
        """A SciPy matrix with the summed weight of the arcs u->v in row u, column v."""
        from scipy.sparse import csr_array

        offsets, neighbors, weights = self.adjacency()
        index = np.int32 if len(neighbors) < 2**31 else np.int64
        values = weights.copy() if len(weights) else np.ones(len(neighbors))
        matrix = csr_array(
            (values, neighbors.astype(index), offsets.astype(index)), (self.size,) * 2
        )
        matrix.sum_duplicates()
        return matrix

    def _keys(self) -> Array:
        src, dst = self.edges.src, self.edges.dst
        if not self.rules.directed:
            src, dst = np.minimum(src, dst), np.maximum(src, dst)
        keys = src.astype(np.int64)
        keys <<= 32
        keys |= dst
        return keys

    def _counted(self) -> Array:
        counted: Array = (self.edges.src != self.edges.dst) | self.rules.loops
        if self.weights is not None:
            counted &= (self.weights != 0).fill_null(False).to_numpy()
        return counted


@frugal
def wrapping(
    edges: Edges, weights: pl.Series | None, rules: Rules, csr: Adjacency | None
) -> Network:
    """A network whose edges are already sorted into this CSR, unless that is None."""
    network = Network(edges, weights, rules)
    if csr is not None:
        vars(network)["_csr"] = Adjacency(*map(read_only, csr))
    return network


@compiled
def _sum_rows(start: int, stop: int, graph: Adjacency, sums: Array) -> None:
    for v in range(start, stop):
        sums[v] = graph.weights[graph.offsets[v] : graph.offsets[v + 1]].sum()


@compiled
def _locate(offsets: Array, dst: Array, keys: Array) -> None:
    """Replaces each key by the first place of its destination among those of its source."""
    for i in range(len(keys)):
        first, wanted = offsets[keys[i] >> 32], keys[i] & 0xFFFFFFFF
        count = offsets[(keys[i] >> 32) + 1] - first
        while count > 1:
            first += (count >> 1) * (dst[first + (count >> 1) - 1] < wanted)
            count -= count >> 1
        keys[i] = first


@memory_limits.extent.register
def _(network: Network) -> tuple[int, int]:
    rows, size = memory_limits.extent([network.edges, network.weights])
    return rows, size + memory_limits.bytes_of(list(vars(network).get("_csr", [])))
