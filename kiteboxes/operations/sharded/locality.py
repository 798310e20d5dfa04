"""Putting neighbors into the same shard, for graphs with long paths, such as roads and chains.

A program that follows paths within a shard needs a round each time that a path changes shards. Ids
seldom say who is near whom, so the graph is coarsened until one worker can order it by
breadth-first search, and that order is cut into shards.
"""

from collections.abc import Sequence

from kiteboxes.kernels.programs import coarsening, routing
from kiteboxes.kernels.programs.mirrors import DST
from kiteboxes.kernels.programs.routing import AT_ENDS, KEY
from kiteboxes.operations.gather_or_shard import fits_one_worker
from kiteboxes.operations.sharded.graph import ShardedGraph
from kiteboxes.operations.tasks import Part

FEWEST_ROUNDS, ROUNDS_PER_DEGREE, MOST_ROUNDS = 4, 2, 64
"""Sharding again costs about ten rounds. It seldom helps a dense graph, whose paths are short."""
SAMPLES_PER_SHARD = 256


def patience(graph: ShardedGraph) -> int:
    """How many rounds a program gets before its graph is taken to have long paths."""
    return min(max(FEWEST_ROUNDS, int(ROUNDS_PER_DEGREE * graph.degree)), MOST_ROUNDS)


def by_neighborhood(graph: ShardedGraph, arcs: list[Part], parallel: bool) -> list[Part]:
    """Like `by_destination`, with neighbors mostly in the same shard."""
    return by_destination(graph, graph.look_up(arcs, {KEY: DST}, _order(graph, arcs)), parallel)


def by_destination(graph: ShardedGraph, arcs: Sequence[Part], parallel: bool) -> list[Part]:
    """Balanced shards, each with all arcs into its vertices. Those into hubs are marked SPLIT.

    Vertices go in the order of the arcs' KEY, if they have one. Unless they are `parallel`, equal
    arcs end up in the same shard.
    """
    share = SAMPLES_PER_SHARD * graph.shards / max(graph.hold(arcs), 1)
    samples = graph.tasks.fetch(graph.each(routing.sample, arcs, share))
    division = routing.divide(samples, graph.shards)
    return graph.shuffled(graph.each(routing.address, arcs, division, parallel), graph.shards)


def _order(graph: ShardedGraph, edges: list[Part]) -> list[Part]:
    """For each vertex a KEY, such that the keys of neighbors are mostly close."""
    tasks, count = graph.tasks, graph.hold(edges)
    clusters = graph.positions
    while not fits_one_worker(tasks, count, count):
        centers, _ = graph.run(coarsening.Centers(), edges)
        edges = graph.each(coarsening.contract, graph.look_up(edges, AT_ENDS, centers), False)
        clusters = graph.values_at(clusters, centers)
        graph.hold(clusters)
        count = graph.hold(edges)
    ordered = tasks.add(coarsening.order, edges)
    places = graph.at_masters([ordered], coarsening.places, graph.layout.ranges)
    found = zip(graph.positions, graph.values_at(clusters, places), strict=True)
    keys = [tasks.add(routing.keys, *each) for each in found]
    graph.hold(keys)
    return keys
