"""Operations that random edges are made of."""

import polars as pl

from kiteboxes.kernels.limits import require_memory
from kiteboxes.kernels.permutation import permuted
from kiteboxes.metagraph import EdgeBundle, Operation, Scalar, VertexSet, operation
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations.tasks import Results, Tasks

BYTES_PER_EDGE = 48


@operation()
def affordable_degree(op: Operation, vertices: VertexSet, degree: float) -> Scalar:
    """`degree`, or an error if that many edges for each vertex could not fit."""
    checked = op.scalar("degree", pl.Float64)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        edges = tasks.count(vertices) * degree
        machines = 1 if tasks.domain.name == "local" else tasks.domain.workers
        require_memory(edges * BYTES_PER_EDGE / machines, f"Making about {edges:,.0f} edges")
        return {checked: [tasks.add(pl.Series, [degree])]}

    return checked


@operation()
def scaled_rows(op: Operation, model: VertexSet, factor: float, after: Scalar) -> VertexSet:
    """`factor` times as many new rows as `model` has, made only once `after` is computed."""
    rows = op.vertex_set()
    op.lowers(lambda tasks: {rows: round(tasks.count(model) * factor)})
    return rows


@operation()
def random_pairs(op: Operation, left: VertexSet, right: VertexSet, seed: int) -> EdgeBundle:
    """A random one-to-one pairing. The rows that the larger side has to spare are left out."""
    rows = op.vertex_set()
    ends = op.positions("left", rows, left), op.positions("right", rows, right)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        ranges = tasks.layout_of(min(tasks.count(left), tasks.count(right))).ranges
        seeds = [int(digest([seed, end.name]), 16) for end in ends]
        return {
            end: [tasks.add(permuted, span, tasks.count(end.into), state) for span in ranges]
            for end, state in zip(ends, seeds, strict=True)
        }

    return EdgeBundle(*ends)
