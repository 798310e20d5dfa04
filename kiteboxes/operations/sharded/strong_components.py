"""Strongly connected components of a sharded graph.

Each phase splits the graph into classes that no component crosses. A class that fits one worker is
finished there, beside the others, and only larger ones go into the next phase.

Along long paths a phase is slow to settle. It then merges the vertices that it already knows to
share a component, or shards again if those are few.
"""

from dataclasses import replace

import numpy as np

from kiteboxes.kernels.columns.parts import concat
from kiteboxes.kernels.programs import strong_components as kernels
from kiteboxes.kernels.programs.coarsening import contract
from kiteboxes.kernels.programs.routing import AT_ENDS, both_ways
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.operations.adjacency import NetworkInput
from kiteboxes.operations.gather_or_shard import fits_one_worker
from kiteboxes.operations.sharded.graph import ShardedGraph
from kiteboxes.operations.sharded.locality import by_neighborhood, patience
from kiteboxes.operations.tasks import Part, Tasks
from kiteboxes.runtime.compiled import Array

BYTES_PER_EDGE = 64
LEFT_BY_MERGING = 2 / 3
"""Merging is worth a new phase if it leaves at most this share of the edges."""


def sharded_strong_components(tasks: Tasks, bundle: EdgeBundle, directed: bool) -> list[Part]:
    graph = ShardedGraph(tasks, bundle, BYTES_PER_EDGE)
    labels = _labels(graph, graph.edges if directed else graph.each(both_ways, graph.edges))
    tallies = [
        tasks.add(kernels.tally, *each) for each in zip(labels, graph.positions, strict=True)
    ]
    keys = graph.at_masters(tallies, kernels.keys_of_labels, graph.layout.ranges)
    return graph.values_at(labels, keys)


def sharded_is_acyclic(tasks: Tasks, network: NetworkInput) -> bool:
    """With a component for each vertex, only a loop could be a cycle."""
    graph = ShardedGraph(tasks, network.edges, BYTES_PER_EDGE, network.weights)
    if network.rules.loops and any(tasks.fetch(graph.each(kernels.has_loop, graph.edges))):
        return False
    labels = zip(_labels(graph, graph.edges), graph.positions, strict=True)
    return all(tasks.fetch([tasks.add(np.array_equal, *each) for each in labels]))


def _labels(graph: ShardedGraph, edges: list[Part]) -> list[Part]:
    """For each vertex, the one member that stands for its component."""
    tasks, labels, ranges = graph.tasks, graph.positions, graph.layout.ranges
    random = np.random.default_rng(0)
    mergers: list[list[Part]] = []

    def labelled(labels: list[Part], reach: list[Part], factor: int) -> list[Part]:
        known = zip(labels, reach, ranges, strict=True)
        return [tasks.add(kernels.label_settled, *each, factor) for each in known]

    def solved(labels: list[Part], groups: list[Part]) -> list[Part]:
        return graph.at_masters(graph.each(kernels.solve, groups), kernels.label_solved, labels)

    while count := graph.hold(edges):
        if fits_one_worker(tasks, count, count):
            labels = solved(labels, [tasks.add(concat, edges)])
            break
        program = kernels.Reach(factor=int(random.integers(2**32)) | 1)
        reach, settled = graph.run(replace(program, iterations=patience(graph)), edges)
        if not settled:
            graph.hold(pivots := labelled(graph.positions, reach, program.factor))
            merged = graph.each(contract, graph.look_up(edges, AT_ENDS, pivots), True)
            if graph.hold(merged) <= LEFT_BY_MERGING * count:
                edges, mergers = merged, [pivots, *mergers]
                continue
            del merged
            edges = by_neighborhood(graph, edges, parallel=False)
            reach, _ = graph.run(program, edges, reach)
        labels = labelled(labels, reach, program.factor)
        edges = graph.each(kernels.within_classes, graph.look_up(edges, AT_ENDS, reach))
        sizes = tasks.fetch(graph.each(kernels.bucket_sizes, edges), hold=[*edges, *labels])
        groups = _groups(tasks, np.sum(sizes, axis=0))
        if count := int(groups.max()) + 1:
            gathered = graph.shuffled(graph.each(kernels.in_groups, edges, groups), count)
            labels = solved(labels, gathered)
        edges = graph.each(kernels.without_group, edges, groups)
    for pivots in mergers:
        graph.hold(labels := graph.values_at(pivots, labels))
    return labels


def _groups(tasks: Tasks, sizes: Array) -> Array:
    """Packs the buckets into groups that each fit one worker. One that cannot gets -1."""

    def fits(edges: int) -> bool:
        return fits_one_worker(tasks, edges, edges)

    groups, group, filled = np.full(len(sizes), -1, np.int32), 0, 0
    for bucket in np.flatnonzero(sizes):
        if fits(size := int(sizes[bucket])):
            if not fits(filled + size):
                group, filled = group + 1, 0
            groups[bucket], filled = group, filled + size
    return groups
