"""Operations that make one column, partition by partition."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.kernels.columns import correlation, parts, random_draws
from kiteboxes.metagraph import (
    Attribute,
    Entity,
    Operation,
    Positions,
    Scalar,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations.tasks import Results, Tasks
from kiteboxes.runtime.memory_limits import require_memory


@operation()
def ordinals(op: Operation, size: int) -> Attribute:
    """0, 1, 2, ... on `size` new rows."""
    values = op.attribute("values", op.vertex_set(), pl.Int64)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        if tasks.domain.name == "local":
            require_memory(8 * size, f"Making {size:,} vertices")
        ranges = tasks.layout_of(size).ranges
        return {values: [tasks.add(parts.positions, rows, pl.Int64()) for rows in ranges]}

    return values


@operation()
def random_normal(op: Operation, rows: VertexSet, seed: int, stream: str) -> Attribute:
    """Standard normal. Different `stream`s of one seed are independent."""
    values, state = op.attribute("values", rows, pl.Float64), int(digest([seed, stream]), 16)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        ranges = tasks.layout(rows).ranges
        return {values: [tasks.add(random_draws.standard_normal, r, state) for r in ranges]}

    return values


@operation()
def shifted(
    op: Operation, positions: Positions, before: Sequence[VertexSet], into: VertexSet
) -> Positions:
    """The same positions in `into`, where their rows come after those of `before`."""
    moved = op.positions("moved", positions.rows, into)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        start, dtype = sum(map(tasks.count, before)), tasks.layout(into).dtype
        return {moved: [tasks.add(parts.shift, p, start, dtype) for p in tasks.parts(positions)]}

    return moved


@operation()
def correlate(op: Operation, a: Attribute, b: Attribute, names: tuple[str, str]) -> Scalar:
    """Pearson's correlation over the rows that have both. Errors call the two by `names`."""
    value = op.scalar("value", pl.Float64)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        moments = [tasks.add(correlation.moments, f) for f in tasks.frames(Table.of(a=a, b=b))]
        return {value: [tasks.add(correlation.correlate, moments, names)]}

    return value


@operation()
def require(op: Operation, entities: list[Entity]) -> Scalar:
    """A receipt that can be had only once all the entities are computed."""
    receipt = op.scalar("receipt", pl.String)
    op.has_effect = True
    op.lowers(lambda tasks: {receipt: [tasks.add(pl.Series, ["Computed the input."])]})
    return receipt
