"""Triangle counts and clustering coefficients of a sharded graph."""

import functools
from collections.abc import Callable

import polars as pl

from kiteboxes.kernels.programs import triangles as kernels
from kiteboxes.kernels.programs.routing import AT_ENDS
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.operations.sharded.graph import ShardedGraph
from kiteboxes.operations.tasks import Part, Tasks

BYTES_PER_EDGE = 64


def sharded_triangle_counts(tasks: Tasks, edges: EdgeBundle) -> list[Part]:
    return _from_triangles(tasks, edges, False, kernels.counts)


def sharded_clustering(
    tasks: Tasks, edges: EdgeBundle, directed: bool, otherwise: float | None
) -> list[Part]:
    finish = functools.partial(kernels.coefficients, otherwise)
    return _from_triangles(tasks, edges, directed, finish)


def _from_triangles(
    tasks: Tasks, edges: EdgeBundle, directed: bool, finish: Callable[..., pl.Series]
) -> list[Part]:
    """The blocks go round a ring, one step a round, so each borrows only one other at a time."""
    graph = ShardedGraph(tasks, edges, BYTES_PER_EDGE)
    ranges, count = graph.layout.ranges, graph.shards
    classes = graph.at_masters(
        graph.each(kernels.count_ends, graph.edges), kernels.classify, ranges
    )
    ranked = graph.look_up(graph.edges, AT_ENDS, classes)
    pairs = graph.each(kernels.point_up, ranked, directed, count)
    blocks = graph.each(kernels.build_block, graph.shuffled(pairs, count), directed)
    for home, block in enumerate(blocks):
        block.home = home
    tasks.fetch([], hold=blocks)
    sums: list[Part | None] = [None] * count
    for step in range(count):
        lent = [tasks.add_at(block.home, kernels.lend, block) for block in blocks]
        added = [
            tasks.add_at(i, kernels.multiply, blocks[i], lent[(i + step) % count], sums[i])
            for i in range(count)
        ]
        tasks.fetch([], hold=added)
        sums = [*added]
        tasks.progress((step + 1) / count)
    reports = [tasks.add_at(i, kernels.report, blocks[i], sums[i]) for i in range(count)]
    return graph.at_masters(reports, finish, ranges)
