"""Weakly connected components: union-find within each shard, smallest labels between shards.

A shard reads its edges once, in near-linear time, and keeps only its own components.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.union_find import smallest_connected
from kiteboxes.kernels.programs.mirrors import renumber
from kiteboxes.kernels.programs.program import MIRROR, VALUE, Program, ShardEdges, State, Step
from kiteboxes.runtime.compiled import Array


@dataclass(frozen=True)
class Components(Program):
    """Labels each vertex with the smallest position in its component."""

    joint_mirrors = True
    converges_in_shard = True
    reads_in_batches = True

    def index(self, edges: ShardEdges) -> Array:
        return smallest_connected(edges.sources, edges.src, edges.dst)

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return State(pl.DataFrame({VALUE: np.arange(rows.start, rows.stop)}), len(rows))

    def gather(self, index: Array, mirrors: pl.DataFrame) -> pl.DataFrame:
        labels = mirrors[VALUE].to_numpy()
        smallest = labels.copy()
        np.minimum.at(smallest, index, labels)
        smallest = smallest.take(index)
        lowered = np.flatnonzero(smallest < labels)
        return pl.DataFrame({MIRROR: lowered.astype(np.uint32), VALUE: smallest[lowered]})

    def apply(self, step: Step) -> State:
        labels, (where, partials) = step.values.to_numpy(writable=True), step.joined()
        offered = partials[VALUE].to_numpy()
        if len(step.inbox) == 1:
            labels[where] = offered
            return State(pl.DataFrame({VALUE: labels}), 0)
        # Two labels that met at one vertex are merged at all vertices here. Otherwise a label
        # would advance by one shard's component per round, and a road map would take thousands.
        distinct, (own, others) = renumber([labels, offered])
        merged = distinct[smallest_connected(len(distinct), own[where], others)[own]]
        return State(pl.DataFrame({VALUE: merged}), int(np.count_nonzero(merged != labels)))
