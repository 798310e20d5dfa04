"""Gathering partitioned inputs on one worker, if they fit there."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.metagraph import Attribute, EdgeBundle, Operation
from kiteboxes.operations.tasks import Cluster, Part, Tasks
from kiteboxes.runtime import memory_limits
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import frugal

COPIES_GATHERED = 2
"""A worker holds the partitions of an input, and the whole that it makes of them."""
MEASURED_ROWS = 100_000
"""Measuring costs a round trip to the workers, which smaller inputs are spared."""


def require_room(tasks: Tasks, op: Operation, copies: int) -> None:
    """Refuses inputs that would kill each worker that they are sent to in turn."""
    if not isinstance(tasks.domain, Cluster) or not tasks.domain.worker_memory:
        return
    inputs = [entity for entity in op.cluster_inputs or op.inputs if isinstance(entity, Attribute)]
    large = [a for a in inputs if tasks.count(a.rows) >= MEASURED_ROWS]
    measures = tasks.fetch([tasks.add(parts.measure, p) for a in large for p in tasks.parts(a)])
    needed, limit = copies * sum(size for _, _, size in measures), tasks.domain.worker_memory
    if needed > limit:
        raise KiteboxesError(
            f"It runs on a single worker, which would need at least {needed / 1e6:,.0f} MB for "
            f"its inputs, and a worker has {limit / 1e6:,.0f} MB. Filter or sample the input, "
            "give the workers more memory, or use a box that runs partitioned."
        )


def whole_edges(tasks: Tasks, edges: EdgeBundle) -> Part:
    sizes = tasks.count(edges.source), tasks.count(edges.target)
    return tasks.add(_edges, tasks.parts(edges.src), tasks.parts(edges.dst), *sizes)


@frugal
def whole_array(partitions: Sequence[pl.Series]) -> Array:
    """Copies only a column that is in several pieces."""
    column = parts.concat(partitions)
    if column.n_chunks() > 1:
        what = f"Gathering {len(column):,} edges"
        memory_limits.require_memory(memory_limits.bytes_of(column), what)
    return column.rechunk().to_numpy()


@frugal
def _edges(src: Sequence[pl.Series], dst: Sequence[pl.Series], sources: int, targets: int) -> Edges:
    return Edges(whole_array(src), whole_array(dst), sources, targets)
