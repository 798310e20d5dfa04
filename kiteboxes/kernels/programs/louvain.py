"""The tasks of Louvain on a sharded graph. None changes its arguments, since Dask may run it again.

A shard has the whole rows of a range of vertices, so it can propose their moves by itself. Edges
travel as frames with SRC, DST and perhaps a WEIGHT, once for each level.
"""

import copy
from collections.abc import Sequence

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.louvain import modularity, one_pass, singletons
from kiteboxes.kernels.columns.parts import concat
from kiteboxes.kernels.communities import local_moving
from kiteboxes.kernels.communities.coarsening import coarser
from kiteboxes.kernels.communities.levels import Level, level_of, renumber, weight_inside
from kiteboxes.kernels.communities.local_moving import LONGEST_RUN, Communities
from kiteboxes.kernels.communities.sweeps import Search
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.graph.segments import by_falling_size
from kiteboxes.kernels.graph.sorted_adjacency import Rules, sorted_adjacency
from kiteboxes.kernels.programs.mirrors import DST, SHARD, SRC, split_by_shard
from kiteboxes.runtime.compiled import Array

WEIGHT = "weight"


def arcs_by_run(edges: pl.DataFrame, vertices: int) -> Array:
    arcs = np.zeros(-(-vertices // LONGEST_RUN), np.int64)
    for piece in in_pieces(edges.height):
        for end in edges[piece].select(SRC, DST):
            arcs += np.bincount(end.to_numpy() // LONGEST_RUN, minlength=len(arcs))
    return arcs


def ranges(arcs: Sequence[Array], vertices: int, shards: int) -> list[range]:
    """Up to so many ranges of whole runs, with about equal numbers of arcs and vertices."""
    work = np.cumsum(sum(arcs) + LONGEST_RUN)
    starts = np.unique(np.searchsorted(work, np.arange(shards) * work[-1] / shards)) * LONGEST_RUN
    return list(map(range, starts, [*starts[1:], vertices]))


def address(edges: pl.DataFrame, owned: Sequence[range]) -> list[pl.DataFrame]:
    """For each range, the edges with an end in it."""
    sizes = [-(-len(rows) // LONGEST_RUN) for rows in owned]
    owners, addressed = np.repeat(np.arange(len(owned), dtype=np.uint32), sizes), []
    for piece in in_pieces(edges.height):
        some = edges[piece]
        a, b = (pl.Series(SHARD, owners[some[e].to_numpy() // LONGEST_RUN]) for e in (SRC, DST))
        addressed += [some.with_columns(a), some.with_columns(b).filter(a != b)]
    return split_by_shard(concat(addressed), len(owned))


def build(
    pieces: Sequence[pl.DataFrame], rows: range, vertices: int, rules: Rules, volumes: Array | None
) -> Level:
    """The `rows` of the CSR that one machine would make."""
    edges, weights = concat(pieces), NO_WEIGHTS
    if WEIGHT in edges:
        weights = edges[WEIGHT].cast(pl.Float64).fill_null(0).to_numpy()
    whole = sorted_adjacency(edges[SRC].to_numpy(), edges[DST].to_numpy(), vertices, weights, rules)
    offsets = whole.offsets[rows.start : rows.stop + 1]
    arcs = slice(offsets[0], offsets[-1])
    own = Adjacency(offsets - offsets[0], whole.neighbors[arcs].copy(), whole.weights[arcs].copy())
    if volumes is not None:
        volumes = volumes[rows.start : rows.stop].copy()
    return level_of(own, volumes, rows.start)


def measure(shard: Level) -> tuple[int, float]:
    return len(shard.neighbors), float(shard.volumes.sum())


def volumes_of(shard: Level) -> Array:
    return shard.volumes


def start(labels: Array | None, volumes: Array) -> Communities:
    own = singletons(len(volumes)) if labels is None else labels.copy()
    return local_moving.communities_of(own, volumes)


def propose(shard: Level, state: Communities, penalty: float, seed: int, number: int) -> Array:
    batch = local_moving.batches(len(state.labels), seed)[number]
    return local_moving.propose(_as_built(shard), state, penalty, batch)


def commit(state: Communities, penalty: float, moves: Array) -> tuple[Communities, float]:
    state = Communities(*map(np.copy, state))
    return state, local_moving.commit(state, penalty, moves)


def groups_of(labels: Array) -> tuple[Array, int]:
    groups = labels.copy()
    return groups, renumber(groups)


def coarse_edges(shard: Level, groups: Array, count: int) -> pl.DataFrame:
    """The shard's share of the edges between groups. Each counts at its lower group."""
    offsets, dst, weights, _, _ = coarser(_as_built(shard), groups, count)
    src = np.repeat(singletons(count), np.diff(offsets))
    lower = src < dst
    return pl.DataFrame({SRC: src[lower], DST: dst[lower], WEIGHT: weights[lower]})


def finish_alone(shards: Sequence[Level], search: Search) -> tuple[Array, Search]:
    """The communities of a level that fits one worker, and the search as it is afterwards."""
    offsets = np.cumsum(np.concatenate([[0], *(np.diff(shard.offsets) for shard in shards)]))
    neighbors, weights, volumes = map(np.concatenate, list(zip(*shards, strict=True))[1:4])
    level, search = level_of(Adjacency(offsets, neighbors, weights), volumes), copy.deepcopy(search)
    return one_pass(level, singletons(len(volumes)), search), search


def inside(shard: Level, labels: Array) -> float:
    return weight_inside(_as_built(shard), labels)


def score(inside: Sequence[float], labels: Array, volumes: Array) -> pl.Series:
    found = modularity(sum(inside), labels, volumes) if volumes.any() else None
    return pl.Series([found], dtype=pl.Float64)


def segments(labels: Array) -> pl.Series:
    return pl.Series(by_falling_size(labels.astype(np.int64)))


def _as_built(shard: Level) -> Level:
    """A shard that was spilled comes back writable, for which Numba would compile again."""
    return level_of(Adjacency(*shard[:3]), shard.volumes, shard.first)
