"""The choice between gathering a graph on one worker, which is faster, and leaving it in shards.

    op = stoppable(core_numbers, network)
    cores = op.attribute("cores", graph.vertices, pl.Int64)
    shard_if_large(op, network.edges, lambda tasks: {cores: sharded_cores(tasks, network)})

Sizes are known only when the operation runs, so that is when it chooses.
"""

import math
from collections.abc import Callable

from kiteboxes.metagraph import EdgeBundle, Operation
from kiteboxes.operations.adjacency import without_csr
from kiteboxes.operations.tasks import Cluster, Results, Tasks

PLACEMENT = "one worker, or sharded"
BYTES_PER_EDGE, BYTES_PER_VERTEX = 64, 64
"""The gathered edges, their copies on the way to the isolated process, a CSR and its algorithm."""
WORKER_SHARE = 0.5
"""A worker also holds its partitions of other columns."""
MOST_GATHERED_BYTES = math.inf
"""A further bound, in every domain. Tests lower it to force the sharded path."""


def shard_if_large(op: Operation, edges: EdgeBundle, sharded: Callable[[Tasks], Results]) -> None:
    """Gives an operation on whole inputs a second lowering, for graphs that no worker can hold."""
    gathered = op.lowering
    op.placement = PLACEMENT
    op.inputs = list(dict.fromkeys([*op.inputs, *Operation("edges", edges).inputs]))
    # The shared CSR is on one worker, and would be built before the choice is made.
    op.cluster_inputs = without_csr(op.inputs)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        fits = fits_one_worker(tasks, tasks.count(edges.source), tasks.count(edges.rows))
        return gathered(tasks) if fits else sharded(tasks)


def fits_one_worker(tasks: Tasks, vertices: int, edges: int) -> bool:
    """Whether a graph of this size may be gathered. An empty one always may."""
    room = MOST_GATHERED_BYTES
    if isinstance(tasks.domain, Cluster):
        memory = tasks.domain.worker_memory or tasks.domain.memory / tasks.domain.workers
        room = min(room, WORKER_SHARE * memory)
    return vertices * BYTES_PER_VERTEX + edges * BYTES_PER_EDGE <= room
