"""A graph as one algorithm reads it: what direction, weights, loops and parallel edges mean."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency, adjacency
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
class Rules:
    directed: bool = False
    loops: bool = False
    """Whether loops stay."""
    parallel: bool = False
    """Whether parallel edges stay apart."""
    adds_up: bool = True
    """Whether the weights of merged edges add up, as strengths do. If not, the least counts."""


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


@frugal
@dataclass(frozen=True)
class Network:
    """What a kernel gets for the `NetworkInput` that its box passes."""

    edges: Edges
    weights: pl.Series | None = None
    """An edge whose weight is null or 0 is left out of `pairs`."""
    rules: Rules = Rules()

    def __post_init__(self) -> None:
        if self.size > MOST_VERTICES:
            raise KiteboxesError(f"It works on at most {MOST_VERTICES:,} vertices.")

    def __reduce__(self) -> tuple[Any, ...]:
        """The cached arrays are quicker to make again than to send to another process."""
        return Network, (self.edges, self.weights, self.rules)

    @property
    def size(self) -> int:
        return self.edges.vertex_count

    @property
    def tolerance(self) -> float:
        return tie_tolerance(None if self.weights is None else self.weights.dtype)

    @functools.cached_property
    def pairs(self) -> Pairs:
        keys, counted = self._keys(), self._counted()
        weights = None if self.weights is None else self.weights.cast(pl.Float64).to_numpy()
        if not counted.all():
            keys, weights = keys[counted], None if weights is None else weights[counted]
        if weights is None:
            keys.sort()
        else:
            order = pl.Series(keys).arg_sort().to_numpy()
            keys, weights = keys[order], weights[order]
        if not self.rules.parallel and len(keys):
            first = np.r_[True, keys[1:] != keys[:-1]]
            keys = keys[first]
            if weights is not None:
                merge = np.add if self.rules.adds_up else np.minimum
                weights = merge.reduceat(weights, np.flatnonzero(first))
        return Pairs(keys >> 32, keys & 0xFFFFFFFF, weights)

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
        pairs = self.pairs
        ends = [pairs.src] if self.rules.directed else [pairs.src, pairs.dst]
        return sum((np.bincount(e, pairs.weights, self.size) for e in ends), np.zeros(self.size))

    def adjacency(self, numbered: bool = False) -> Adjacency:
        """The CSR of `arcs`. If it is `numbered`, each arc has its pair's number as its weight."""
        pairs, copies = self.pairs, 1 if self.rules.directed else 2
        carried = np.arange(len(pairs)) if numbered else pairs.weights
        src, dst = (
            np.concatenate(ends[-copies:], dtype=np.uint32, casting="unsafe")
            for ends in [(pairs.dst, pairs.src), (pairs.src, pairs.dst)]
        )
        carried = NO_WEIGHTS if carried is None else np.tile(carried, copies)
        return adjacency(src, dst, self.size, carried)

    def unweighted(self) -> "Network":
        """The edges that count, without their weights."""
        if self.weights is None:
            return self
        counted, edges = self._counted(), self.edges
        src, dst = read_only(edges.src[counted]), read_only(edges.dst[counted])
        return Network(replace(edges, src=src, dst=dst), None, self.rules)

    def pair_of_edge(self) -> pl.Series:
        """For each edge, the first of `pairs` with the same ends. Null if it is left out."""
        keys, pairs, threads = self._keys(), self.pairs, thread_count()
        offsets = np.r_[0, np.cumsum(np.bincount(pairs.src, minlength=self.size))]
        dst = read_only(pairs.dst.astype(np.uint32))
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
    return memory_limits.extent([network.edges, network.weights])
