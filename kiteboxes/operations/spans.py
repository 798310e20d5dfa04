"""The primitive that turns each row into a span of whole numbers, and the join built on it."""

from dataclasses import dataclass
from typing import cast

import polars as pl

from kiteboxes.kernels.columns import spans as kernels
from kiteboxes.metagraph import (
    Attribute,
    EdgeBundle,
    Operation,
    Positions,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.operations.aggregation import tally
from kiteboxes.operations.grouping import sort
from kiteboxes.operations.rows import own_positions, random_uniform
from kiteboxes.operations.selection import invert, take
from kiteboxes.operations.tasks import Results, Tasks


@dataclass(frozen=True)
class Sample:
    chance: float
    seed: int


@operation()
def spans(
    op: Operation,
    start: Attribute | None,
    length: Attribute,
    noun: str,
    into: VertexSet | None = None,
    sample: Sample | None = None,
) -> tuple[Positions, Attribute]:
    """For each row, `length` new rows: the row they came from, and the numbers from `start` on.

    Without `start` they begin at 0. A null length is 0, and none is negative. The numbers are
    positions if `into` is given. A result that cannot fit is refused with its count of `noun`.
    With `sample`, each new row is made only by chance.
    """
    table = Table.of(start=start, length=length) if start else Table.of(length=length)
    kernel, settings = kernels.list_spans, []
    if sample and sample.chance < 1:
        uniform = random_uniform(table.rows, sample.seed, "spans")
        op.inputs.append(uniform)
        table = table.with_columns({"uniform": uniform})
        kernel, settings = kernels.sample_spans, [sample.chance]  # type: ignore[assignment]
    rows = op.vertex_set()
    origin = op.positions("origin", rows, table.rows)
    number = op.positions("number", rows, into) if into else op.attribute("number", rows, pl.Int64)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        shares = zip(tasks.frames(table), tasks.layout(table.rows).ranges, strict=True)
        frames = [tasks.add(kernel, frame, own.start, noun, *settings) for frame, own in shares]
        return tasks.unpack(frames, Table.of(origin=origin, number=number))

    return origin, number


def matches(
    left: Positions, right: Positions, noun: str, sample: Sample | None = None
) -> EdgeBundle:
    """Like `join`, but the pairs are made wherever their left rows are, so a hub is shared out."""
    return EdgeBundle(*matched(left, right, own_positions(right.rows), noun, sample))


def matched(
    left: Positions, right: Positions, values: Positions, noun: str, sample: Sample | None = None
) -> tuple[Positions, Positions]:
    """For each of `matches`: its left row, and the value on its right row."""
    order = sort([right], [False])
    start, length = take(invert(take(right, order)), left), take(tally(right), left)
    origin, place = spans(start, length, noun, order.rows, sample)
    return origin, take(take(values, order), cast(Positions, place))
