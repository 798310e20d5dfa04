"""Strongly connected components of a sharded graph.

Each phase splits the graph into classes that no component crosses. A class that fits one worker is
finished there, beside the others, and only larger ones go into the next phase.
"""

import numpy as np

from kiteboxes.kernels.programs import strong_components as kernels
from kiteboxes.kernels.programs.routing import AT_ENDS, both_ways
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.operations.gather_or_shard import fits_one_worker
from kiteboxes.operations.sharded.graph import ShardedGraph
from kiteboxes.operations.sharded.locality import settle
from kiteboxes.operations.tasks import Part, Tasks
from kiteboxes.runtime.compiled import Array

BYTES_PER_EDGE = 64


def sharded_strong_components(tasks: Tasks, bundle: EdgeBundle, directed: bool) -> list[Part]:
    graph = ShardedGraph(tasks, bundle, BYTES_PER_EDGE)
    edges, labels, ranges = graph.edges, graph.positions, graph.layout.ranges
    if not directed:
        edges = graph.each(both_ways, edges)
    random = np.random.default_rng(0)
    while graph.hold(edges):
        factor = int(random.integers(2**32)) | 1
        reach, edges = settle(graph, kernels.Reach(factor=factor), edges)
        known = zip(labels, reach, ranges, strict=True)
        labels = [tasks.add(kernels.label_settled, *each, factor) for each in known]
        edges = graph.each(kernels.within_classes, graph.look_up(edges, AT_ENDS, reach))
        sizes = tasks.fetch(graph.each(kernels.bucket_sizes, edges), hold=[*edges, *labels])
        groups = _groups(tasks, np.sum(sizes, axis=0))
        if count := int(groups.max()) + 1:
            gathered = graph.shuffled(graph.each(kernels.in_groups, edges, groups), count)
            labels = graph.at_masters(
                graph.each(kernels.solve, gathered), kernels.label_solved, labels
            )
        edges = graph.each(kernels.without_group, edges, groups)
    tallies = [
        tasks.add(kernels.tally, *each) for each in zip(labels, graph.positions, strict=True)
    ]
    return graph.values_at(labels, graph.at_masters(tallies, kernels.keys_of_labels, ranges))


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
