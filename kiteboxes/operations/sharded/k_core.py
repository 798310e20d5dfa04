"""Core numbers of a sharded graph.

Rounds lower all bounds at once, but the innermost cores take dozens to settle. So after a few, the
highest levels that fit one worker are peeled there, and their arcs leave the shards.
"""

import functools

import polars as pl

from kiteboxes.kernels.programs import k_core as kernels
from kiteboxes.kernels.programs.k_core import COUNT, FROM_FINAL, LEVEL, Cores
from kiteboxes.kernels.programs.routing import AT_ENDS, both_ways
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.operations.gather_or_shard import fits_one_worker
from kiteboxes.operations.sharded.graph import ShardedGraph
from kiteboxes.operations.sharded.locality import by_destination, by_neighborhood, patience
from kiteboxes.operations.tasks import Part, Tasks

BYTES_PER_EDGE = 96
FIRST_ROUNDS = 2
WORTHWHILE_SHARE = 1 / 4
"""Rounds wait for as long as one worker can take this share of the edges that are left."""


def sharded_core_numbers(tasks: Tasks, edges: EdgeBundle, parallel: bool) -> list[Part]:
    graph = ShardedGraph(tasks, edges, BYTES_PER_EDGE)
    shards = by_destination(graph, graph.each(both_ways, graph.edges), parallel)
    if not parallel:
        graph.hold(shards := graph.each(kernels.without_repeats, shards))
    bounds, ceiling, rounds = None, kernels.NO_CEILING, FIRST_ROUNDS
    while rounds <= patience(graph):
        bounds, settled = graph.run(Cores(iterations=rounds), shards, bounds)
        if settled:
            return bounds
        share, rounds = 1.0, 2 * rounds
        while share >= WORTHWHILE_SHARE:
            shards = graph.each(kernels.open_arcs, graph.look_up(shards, AT_ENDS, bounds), ceiling)
            sizes = tasks.fetch(graph.each(kernels.level_sizes, shards), hold=shards)
            floor, share = _highest_levels(graph, pl.concat(sizes))
            if share:
                bounds = _peeled(graph, shards, bounds, floor, ceiling)
                ceiling = floor
            if share == 1:
                return bounds
        graph.hold(shards := graph.each(pl.DataFrame.drop, shards, LEVEL, FROM_FINAL))
    shards = by_neighborhood(graph, shards, parallel=True)
    return graph.run(Cores(), shards, bounds)[0]


def _highest_levels(graph: ShardedGraph, sizes: pl.DataFrame) -> tuple[int, float]:
    """The level from which on the edges fit one worker, and their share of all."""
    taken = 0
    for level, count in sizes.group_by(LEVEL).sum().sort(LEVEL, descending=True).iter_rows():
        if not fits_one_worker(graph.tasks, min(graph.layout.rows, taken + count), taken + count):
            return level + 1, taken / int(sizes[COUNT].sum())
        taken += count
    return 1, 1.0


def _peeled(
    graph: ShardedGraph, shards: list[Part], bounds: list[Part], floor: int, ceiling: int
) -> list[Part]:
    """The bounds after one worker has found the vertices from the floor up to the ceiling."""
    edges = graph.each(kernels.edges_from, shards, floor)
    found = graph.tasks.add(kernels.peel_levels, edges, floor, ceiling)
    lower = functools.partial(kernels.lower_bounds, floor, ceiling)
    return graph.at_masters([found], lower, bounds)
