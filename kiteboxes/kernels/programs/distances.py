"""Shortest distances from many sources, as a vertex program.

In a round, each shard follows its own edges as far as they go. `shard_distances` has the algorithms
for that, and their costs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.conversion import EXACT_IN_FLOAT
from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.programs import shard_distances
from kiteboxes.kernels.programs.program import MIRROR, VALUE, Program, ShardEdges, State, Step
from kiteboxes.runtime.compiled import Array


class Index(NamedTuple):
    edges: Adjacency
    hops: int | None
    """How many hops one `gather` makes. With None, it goes on until no distance falls."""


@dataclass(frozen=True)
class Distances(Program):
    """Starts from the input `start`. Infinity stands for no start, and for no edge.

    A vertex is "fresh" if its distance fell in the last round, so its edges must be read again.
    """

    integers: bool = False
    tolerance: float = 0.0
    """The share of its lengths by which a cycle may be negative through rounding alone."""

    scattered = (VALUE, "fresh")
    joint_mirrors = True
    ignores_positions = True

    @property
    def converges_in_shard(self) -> bool:
        return self.iterations is None

    def needs_one_shard(self) -> pl.Expr | None:
        # A negative cycle through several shards would show only after a round per vertex.
        return pl.col("weight") < 0 if self.converges_in_shard else None

    def index(self, edges: ShardEdges) -> Index:
        # Hops can be counted across shards only if each round makes one.
        hops = self.iterations if edges.alone or self.iterations is None else 1
        return Index(adjacency(edges.src, edges.dst, edges.sources, edges.weights), hops)

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        starts = constants["start"].to_numpy()
        return _state(starts, starts < np.inf)

    def gather(self, index: Index, mirrors: pl.DataFrame) -> pl.DataFrame:
        before = mirrors[VALUE].to_numpy()
        distances, fresh = before.copy(), mirrors["fresh"].arg_true().to_numpy()
        if index.hops is not None:
            shard_distances.some_hops(index.edges, distances, fresh, index.hops)
        elif len(fresh):
            shard_distances.all_hops(index.edges, distances, fresh, self.tolerance)
        lowered = np.flatnonzero(distances < before)
        return pl.DataFrame({MIRROR: lowered.astype(np.uint32), VALUE: distances[lowered]})

    def apply(self, step: Step) -> State:
        before = step.values.to_numpy()
        distances = before.copy()
        for where, partial in step.inbox:
            np.minimum.at(distances, where, partial[VALUE].to_numpy())
        state = _state(distances, distances < before)
        # A single shard has made all its hops in one `gather`.
        return state._replace(changed=0) if len(step.inbox) == 1 else state

    def finish(self, state: State) -> pl.Series:
        found = state.columns.select(pl.when(pl.col(VALUE) < np.inf).then(VALUE)).to_series()
        if self.integers and (found.abs() >= EXACT_IN_FLOAT).any():
            raise KiteboxesError(
                "A distance reaches 2^53, beyond which it would not be exact. Use smaller "
                "numbers, or convert the lengths or the starting distances to floating point."
            )
        return found


def _state(distances: Array, fresh: Array) -> State:
    return State(pl.DataFrame({VALUE: distances, "fresh": fresh}), int(np.count_nonzero(fresh)))
