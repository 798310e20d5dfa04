"""Weakly connected components: union-find within each shard, smallest labels between shards.

A shard reads its edges once, in near-linear time, and keeps only its own components.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.kernels.programs.mirrors import renumber
from kiteboxes.kernels.programs.program import (
    COMPILED_FROM,
    MIRROR,
    VALUE,
    Inbox,
    Program,
    Round,
    ShardEdges,
    State,
)
from kiteboxes.runtime.compiled import Array, compiled, read_only


@dataclass(frozen=True)
class Components(Program):
    """Labels each vertex with the smallest position in its component."""

    joint_mirrors = True

    @property
    def converges_in_shard(self) -> bool:
        return True

    def index(self, edges: ShardEdges) -> Array:
        return _roots(edges.src, edges.dst, edges.sources)

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return State(pl.DataFrame({VALUE: np.arange(rows.start, rows.stop)}), len(rows))

    def gather(self, index: Array, mirrors: pl.DataFrame) -> pl.DataFrame:
        labels = mirrors[VALUE].to_numpy()
        smallest = labels.copy()
        np.minimum.at(smallest, index, labels)
        smallest = smallest.take(index)
        lowered = np.flatnonzero(smallest < labels)
        return pl.DataFrame({MIRROR: lowered.astype(np.uint32), VALUE: smallest[lowered]})

    def apply(
        self, rows: range, constants: pl.DataFrame, state: State, inbox: Inbox, now: Round
    ) -> State:
        labels = state.columns[VALUE].to_numpy(writable=True)
        where = np.concatenate([where for where, _ in inbox])
        offered = np.concatenate([partial[VALUE].to_numpy() for _, partial in inbox])
        if len(inbox) == 1:
            labels[where] = offered
            return State(pl.DataFrame({VALUE: labels}), 0)
        # Two labels that met at one vertex are merged at all vertices here. Otherwise a label
        # would advance by one shard's component per round, and a road map would take thousands.
        distinct, (own, others) = renumber([labels, offered], now.vertices)
        merged = distinct[_roots(own[where], others, len(distinct))[own]]
        return State(pl.DataFrame({VALUE: merged}), int(np.count_nonzero(merged != labels)))


def _roots(src: Array, dst: Array, vertices: int) -> Array:
    """For each vertex, the smallest one that it is connected to."""
    parents = np.arange(vertices, dtype=np.uint32)
    unite = _unite if len(src) >= COMPILED_FROM else _hook_and_jump
    unite(read_only(src), read_only(dst), parents)
    return parents


def _hook_and_jump(src: Array, dst: Array, parents: Array) -> None:
    """Each pass hangs every root under its smallest neighbor, and then flattens the trees."""
    while len(src):
        np.minimum.at(parents, np.maximum(src, dst), np.minimum(src, dst))
        while not np.array_equal(above := parents.take(parents), parents):
            parents[:] = above
        src, dst = parents.take(src), parents.take(dst)
        src, dst = src[src != dst], dst[src != dst]


@compiled
def _unite(src: Array, dst: Array, parents: Array) -> None:
    """Rem's algorithm with splicing (Patwary et al., SEA 2010). No parent exceeds its child."""
    for i in range(len(src)):
        a, b = src[i], dst[i]
        while parents[a] != parents[b]:
            if parents[a] < parents[b]:
                a, b = b, a
            above = parents[a]
            parents[a] = parents[b]
            a = above
    for v in range(len(parents)):
        parents[v] = parents[parents[v]]
