"""Whether a vertex program's edges stay where they are, or move to their targets' masters.

Staying is free, but each shard then mirrors most vertices twice, as sources and as targets. After
one shuffle the partial results no longer travel, which about halves the traffic of each round. The
choice is made once, before the first round, so a lost worker's rounds are repeated exactly.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.kernels.programs.mirrors import DST, SHARD, SRC, split_by_shard
from kiteboxes.kernels.programs.program import Program
from kiteboxes.metagraph import Table
from kiteboxes.operations.shuffle import exchange
from kiteboxes.operations.tasks import Cluster, Part, Tasks
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import frugal

COLUMN_BYTES = 8
"""What the two ends of an edge take, and each of its attributes."""
SPLITTING_SECONDS = 40e-9
"""The processor's time for moving one edge to another shard."""
MOST_IMBALANCE = 1.5
"""The edges stay if moving them would give a shard more than this times the mean."""
USUAL_ROUNDS = 30
"""Assumed of a program that runs until it settles."""
SAMPLED_VERTICES, SAMPLED_EDGES = 2000, 10_000


def moved_if_it_pays(
    tasks: Tasks, program: Program, edges: Table, vertices: Layout, shards: list[list[Part]]
) -> list[list[Part]]:
    """The pieces of each shard: those that are given, or the same edges divided by target."""
    by_target = Layout(vertices.rows, len(shards))
    if program.converges_in_shard or not _pays(tasks, program, edges, vertices, shards):
        return shards
    split = [tasks.add(_split, frame, by_target) for frames in shards for frame in frames]
    return exchange(tasks, split, len(shards))


def _pays(
    tasks: Tasks, program: Program, edges: Table, vertices: Layout, shards: list[list[Part]]
) -> bool:
    cluster, count = tasks.domain, tasks.count(edges.rows)
    if not isinstance(cluster, Cluster) or min(len(shards), len(cluster.addresses), count) < 2:
        return False
    workers, bandwidth = len(cluster.addresses), cluster.bandwidth(tasks.watcher)
    remote = 1 - 1 / workers
    sending = remote * COLUMN_BYTES * (len(edges.columns) - 1) / (workers * bandwidth)
    cost = count * (sending + SPLITTING_SECONDS / tasks.domain.workers)
    if (rounds := program.iterations) is None:
        rounds = min(USUAL_ROUNDS, program.most_rounds(vertices.rows) or USUAL_ROUNDS)
    # Everything passes through the links of the workers that have masters.
    per_mirror = rounds * program.value_bytes / (min(workers, vertices.partitions) * bandwidth)
    if 2 * remote * vertices.rows * len(shards) * per_mirror <= cost:
        return False  # Even the most mirrors that there can be would not repay it.
    return _mirrors_saved(tasks, program, vertices, shards) * per_mirror > cost


def _mirrors_saved(
    tasks: Tasks, program: Program, vertices: Layout, shards: list[list[Part]]
) -> int:
    """How many fewer mirrors would be away from their masters, by a sample of the vertices."""
    stride, by_target = vertices.rows // SAMPLED_VERTICES | 1, Layout(vertices.rows, len(shards))
    calls = [
        tasks.add(_sample, frame, shard, stride, by_target)
        for shard, frames in enumerate(shards)
        for frame in frames
    ]
    samples, loads = zip(*tasks.fetch(calls), strict=True)
    if (load := np.sum(loads, axis=0)).max() > MOST_IMBALANCE * load.mean():
        return 0
    sample = pl.concat(samples)

    def away(shard: str) -> int:
        mirrors = sample.unique(["vertex", shard, *([] if program.both_ways else ["end"])])
        owners, places = mirrors["vertex"].to_numpy() // vertices.step, mirrors[shard].to_numpy()
        differ = _homes(tasks, vertices.partitions)[owners] != _homes(tasks, len(shards))[places]
        return int(differ.sum()) * (1 + program.both_ways)

    return (away("staying") - away("moved")) * stride


def _homes(tasks: Tasks, count: int) -> Array:
    return np.array([tasks.home_of(number, count) for number in range(count)])


@frugal
def _sample(
    edges: pl.DataFrame, shard: int, stride: int, by_target: Layout
) -> tuple[pl.DataFrame, Array]:
    """Where the sampled vertices would have mirrors, and about how many edges each shard gets."""
    moved = pl.col(DST) // by_target.step
    mirrors = pl.concat(
        edges.lazy()
        .filter(pl.col(end) % stride == 0)
        .select(vertex=end, moved=moved)
        .unique()
        .with_columns(end=pl.lit(end), staying=shard)
        for end in (SRC, DST)
    )
    every = edges.height // SAMPLED_EDGES + 1
    targets = edges[DST].gather_every(every).to_numpy() // by_target.step
    return mirrors.collect(), every * np.bincount(targets, minlength=by_target.partitions)


def _split(edges: pl.DataFrame, by_target: Layout) -> list[pl.DataFrame]:
    marked = edges.with_columns((edges[DST] // by_target.step).alias(SHARD))
    return split_by_shard(marked, by_target.partitions)
