"""Core numbers of a sharded graph."""

from kiteboxes.kernels.programs import routing
from kiteboxes.kernels.programs.k_core import Cores
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.operations.sharded.graph import ShardedGraph
from kiteboxes.operations.sharded.locality import by_destination, settle
from kiteboxes.operations.tasks import Part, Tasks

BYTES_PER_EDGE = 96


def sharded_core_numbers(tasks: Tasks, edges: EdgeBundle, parallel: bool) -> list[Part]:
    graph = ShardedGraph(tasks, edges, BYTES_PER_EDGE)
    shards = by_destination(graph, graph.each(routing.both_ways, graph.edges), parallel)
    return settle(graph, Cores(parallel=parallel), shards, parallel)[0]
