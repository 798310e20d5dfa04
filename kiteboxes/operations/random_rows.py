"""Operations that draw random pairs of rows, from which random edges are made."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from kiteboxes.kernels.columns.random_values import drawn, permuted
from kiteboxes.metagraph import EdgeBundle, Operation, Positions, Scalar, VertexSet, operation
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations.tasks import Results, Tasks
from kiteboxes.runtime.memory_limits import require_memory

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
def random_draws(
    op: Operation, pool: VertexSet, model: VertexSet, factor: float, seed: str, after: Scalar
) -> EdgeBundle:
    """Pairs drawn from `pool` with replacement: `factor` times as many as `model` has rows.

    They are made only once `after` is computed.
    """
    rows = op.vertex_set()
    ends = op.positions("left", rows, pool), op.positions("right", rows, pool)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        count = round(tasks.count(model) * factor)
        return _random_ends(tasks, drawn, ends, count, seed)

    return EdgeBundle(*ends)


@operation()
def random_pairs(op: Operation, left: VertexSet, right: VertexSet, seed: int) -> EdgeBundle:
    """A random one-to-one pairing. The rows that the larger side has to spare are left out."""
    rows = op.vertex_set()
    ends = op.positions("left", rows, left), op.positions("right", rows, right)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        count = min(tasks.count(left), tasks.count(right))
        return _random_ends(tasks, permuted, ends, count, seed)

    return EdgeBundle(*ends)


def _random_ends(
    tasks: Tasks, kernel: Callable[..., Any], ends: Sequence[Positions], count: int, seed: object
) -> Results:
    return {
        end: [
            tasks.add(kernel, span, tasks.count(end.into), int(digest([seed, end.name]), 16))
            for span in tasks.layout_of(count).ranges
        ]
        for end in ends
    }
