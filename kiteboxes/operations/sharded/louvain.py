"""The Louvain method on a sharded graph, with the steps and the batches of one machine.

The edges stay in their shards. Each worker has a copy of the vertices' communities and of their
volumes, and commits all shards' proposals to it, so in a round only the proposals travel. The
copies make a checkpoint after each sweep, since a lost one would need all earlier proposals again.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.louvain import singletons
from kiteboxes.kernels.communities.sweeps import Search
from kiteboxes.kernels.graph.network import Rules
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.kernels.programs import louvain as steps
from kiteboxes.kernels.programs.mirrors import DST, SRC
from kiteboxes.metagraph import Table
from kiteboxes.operations.adjacency import NetworkInput
from kiteboxes.operations.checkpoints import checkpoint
from kiteboxes.operations.gather_or_shard import fits_one_worker
from kiteboxes.operations.sharded.graph import ShardedGraph
from kiteboxes.operations.shuffle import exchange
from kiteboxes.operations.tasks import Cluster, Part, Tasks

BYTES_PER_EDGE = 120
"""While a shard is built. An edge is in two shards, and each first sorts it in at both its ends."""
BYTES_PER_VERTEX = 64
"""On every worker: two versions of the communities, the volumes, and what a step makes of them."""
LEFT_AFTER_CALL = 0.93
"""The number of sweeps is not known beforehand, so the progress bar only slows down."""


class ShardedLevel(NamedTuple):
    shards: list[Part]
    volumes: Part
    vertices: int
    arcs: int
    volume: float


def sharded_louvain(
    tasks: Tasks, network: NetworkInput, resolution: float, seed: int
) -> tuple[list[Part], list[Part]]:
    """Each vertex's community, and the modularity."""
    edges, vertices = network.edges, tasks.count(network.edges.source)
    _require_room(tasks, vertices)
    run = _Run(tasks, ShardedGraph(tasks, edges, BYTES_PER_EDGE).shards)
    weights = {steps.WEIGHT: network.weights} if network.weights else {}
    frames = tasks.frames(Table(edges.rows, {SRC: edges.src, DST: edges.dst, **weights}))
    level = run.level(frames, vertices, network.rules, None)
    if level.arcs:
        run.search = Search(resolution / level.volume, generator(seed))
        labels = run.communities(level)
    else:
        labels = tasks.add(singletons, vertices)
    inside = [tasks.add_at(shard.home, steps.inside, shard, labels) for shard in level.shards]
    score = tasks.add_at(0, steps.score, inside, labels, level.volumes)
    return [tasks.add_at(0, steps.segments, labels)], [score]


def _require_room(tasks: Tasks, vertices: int) -> None:
    limit = tasks.domain.worker_memory if isinstance(tasks.domain, Cluster) else 0
    if 0 < limit < (needed := BYTES_PER_VERTEX * vertices):
        raise KiteboxesError(
            f"Every worker keeps the communities of all {vertices:,} vertices, which takes "
            f"{needed / 1e6:,.0f} MB, and a worker has {limit / 1e6:,.0f} MB. Use fewer workers "
            "with more memory each, or filter the graph."
        )


class _Run:
    search: Search

    def __init__(self, tasks: Tasks, shards: int) -> None:
        self.tasks, self.shards, self.left = tasks, shards, 1.0

    def level(
        self, edges: Sequence[Part], vertices: int, rules: Rules, volumes: Part | None
    ) -> ShardedLevel:
        """Shuffles the edges to the shards that own their ends."""
        tasks = self.tasks
        arcs = [tasks.add_at(each.home, steps.arcs_by_run, each, vertices) for each in edges]
        [owned] = tasks.fetch([tasks.add(steps.ranges, arcs, vertices, self.shards)])
        addressed = [tasks.add_at(each.home, steps.address, each, owned) for each in edges]
        shards = []
        for i, pieces in enumerate(exchange(tasks, addressed, len(owned))):
            given = pieces, owned[i], vertices, rules, volumes
            shards.append(tasks.add_at(tasks.home_of(i, len(owned)), steps.build, *given))
        own_volumes = [tasks.add_at(shard.home, steps.volumes_of, shard) for shard in shards]
        volumes = volumes or tasks.add_at(0, np.concatenate, own_volumes)
        measures = [tasks.add_at(shard.home, steps.measure, shard) for shard in shards]
        counts, sums = zip(*tasks.fetch(measures, hold=[*shards, volumes]), strict=True)
        return ShardedLevel(shards, volumes, vertices, sum(counts), sum(sums))

    def communities(self, level: ShardedLevel) -> Part:
        """The way up from this level, and back down to it."""
        tasks = self.tasks
        if fits_one_worker(tasks, level.vertices, level.arcs // 2):
            finished = tasks.add_at(0, steps.finish_alone, level.shards, self.search)
            labels = tasks.item(finished, 0)
            [self.search] = tasks.fetch([tasks.item(finished, 1)], hold=[labels])
            return labels
        grouped = tasks.add_at(0, steps.groups_of, self._moved(level, None))
        groups = tasks.item(grouped, 0)
        [count] = tasks.fetch([tasks.item(grouped, 1)], hold=[groups])
        if count == level.vertices:
            return groups
        coarse_labels = self.communities(self._coarser(level, groups, count))
        return self._moved(level, tasks.add_at(0, np.take, coarse_labels, groups))

    def _coarser(self, level: ShardedLevel, groups: Part, count: int) -> ShardedLevel:
        tasks = self.tasks
        edges = [tasks.add_at(s.home, steps.coarse_edges, s, groups, count) for s in level.shards]
        volumes = tasks.add_at(0, np.bincount, groups, level.volumes)
        tasks.fetch([], hold=edges)
        return self.level(edges, count, Rules(), volumes)

    def _moved(self, level: ShardedLevel, labels: Part | None) -> Part:
        """The labels after local moving. Without any, each vertex starts alone."""
        tasks, penalty = self.tasks, self.search.penalty
        homes = dict.fromkeys(shard.home for shard in level.shards)
        states = {home: tasks.add_at(home, steps.start, labels, level.volumes) for home in homes}

        def rounds(seed: int, numbers: range) -> float:
            gains = []
            for number in numbers:
                proposals = [
                    tasks.add_at(s.home, steps.propose, s, states[s.home], penalty, seed, number)
                    for s in level.shards
                ]
                moves = tasks.add_at(0, np.concatenate, proposals)
                for home in homes:
                    committed = tasks.add_at(home, steps.commit, states[home], penalty, moves)
                    states[home] = tasks.item(committed, 0)
                gains.append(tasks.item(committed, 1))
            gained: float = sum(tasks.fetch(gains, hold=states.values()))
            if len(numbers) > 1:  # A single batch only samples whether a sweep is worth making.
                states.update(zip(homes, checkpoint(tasks, list(states.values())), strict=True))
            self.left *= LEFT_AFTER_CALL
            tasks.progress(1 - self.left)
            return gained

        self.search.sweep(rounds, level.arcs, sampled_from=int(labels is None))
        return tasks.item(states[level.shards[0].home], 0)
