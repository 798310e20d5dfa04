"""Primitives that make rows: from nothing, from literals, or from other rows laid end to end."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import parts, random_values
from kiteboxes.metagraph import (
    Attribute,
    DType,
    EdgeBundle,
    Entity,
    Operation,
    Positions,
    Scalar,
    Table,
    VertexSet,
    ancestry,
    operation,
)
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations.tasks import Results, Tasks
from kiteboxes.runtime.memory_limits import require_memory

A = TypeVar("A", bound=Attribute)


@operation()
def new_rows(op: Operation, size: int) -> VertexSet:
    """A new vertex set of this size."""
    rows = op.vertex_set()
    op.lowers(lambda tasks: {rows: size})
    return rows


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
def no_edges(op: Operation, source: VertexSet, target: VertexSet) -> EdgeBundle:
    """An empty edge bundle between two vertex sets."""
    rows = op.vertex_set()
    ends = op.positions("src", rows, source), op.positions("dst", rows, target)
    op.lowers(lambda tasks: {end: [tasks.add(pl.Series)] for end in ends})
    return EdgeBundle(*ends)


@operation()
def literal_table(op: Operation, frame: pl.DataFrame) -> Table:
    """A small table that is part of the recipe."""
    table = op.table(frame.schema)
    op.repeats = True
    op.lowers(
        lambda tasks: (
            {table.rows: frame.height} | tasks.unpack([tasks.add(pl.DataFrame, frame)], table)
        )
    )
    return table


@operation()
def literal(op: Operation, value: Any, dtype: DType) -> Scalar:
    """A constant."""
    scalar = op.scalar("value", dtype)
    op.repeats = True
    op.lowers(lambda tasks: {scalar: [tasks.add(pl.Series, "", [value], dtype)]})
    return scalar


@operation()
def count(op: Operation, rows: VertexSet) -> Scalar:
    """The number of rows."""
    size = op.scalar("count", pl.Int64)
    op.repeats = True
    op.lowers(lambda tasks: {size: [tasks.add(pl.Series, [tasks.count(rows)])]})
    return size


@operation()
def require(op: Operation, entities: list[Entity]) -> Scalar:
    """A receipt that can be had only once all the entities are computed."""
    receipt = op.scalar("receipt", pl.String)
    op.has_effect = True
    op.lowers(lambda tasks: {receipt: [tasks.add(pl.Series, ["Computed the input."])]})
    return receipt


@operation()
def own_positions(op: Operation, rows: VertexSet) -> Positions:
    """0, 1, 2, ..."""
    positions = op.positions("positions", rows, rows)
    op.repeats = True
    op.lowers(lambda tasks: {positions: tasks.positions(rows)})
    return positions


def random_uniform(rows: VertexSet, seed: int, stream: str) -> Attribute:
    """Uniform on [0, 1). Different `stream`s of one seed are independent."""
    return _random(random_values.uniform, rows, seed, stream)


def random_normal(rows: VertexSet, seed: int, stream: str) -> Attribute:
    """Like `random_uniform`, from the standard normal distribution."""
    return _random(random_values.standard_normal, rows, seed, stream)


def random_streams(entities: Iterable[Entity]) -> set[str]:
    """The streams that were drawn from on the way to these entities."""
    draws: list[Any] = [op.arguments for op in ancestry(entities).values() if op.name == "_random"]
    return {stream for _, [*_, stream], _ in draws}


@operation()
def _random(
    op: Operation, draw: Callable[[range, int], pl.Series], rows: VertexSet, seed: int, stream: str
) -> Attribute:
    values, state = op.attribute("values", rows, pl.Float64), int(digest([seed, stream]), 16)
    op.repeats = draw is random_values.uniform  # Logarithms can differ between processors.
    op.lowers(
        lambda tasks: {values: [tasks.add(draw, own, state) for own in tasks.layout(rows).ranges]}
    )
    return values


@operation()
def slice_rows(op: Operation, rows: VertexSet, start: int, length: int) -> Positions:
    """The positions of at most `length` rows from `start`."""
    kept = op.positions("kept", op.vertex_set(), rows)
    op.repeats = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        span, dtype = range(tasks.count(rows))[start : start + length], tasks.layout(rows).dtype
        shares = [span[r.start : r.stop] for r in tasks.layout_of(len(span)).ranges]
        return {kept: [tasks.add(parts.positions, share, dtype) for share in shares]}

    return kept


@operation()
def concat_rows(op: Operation, sets: Sequence[VertexSet]) -> VertexSet:
    """The rows of each set in turn."""
    rows = op.vertex_set()
    op.lowers(lambda tasks: {rows: sum(map(tasks.count, sets))})
    return rows


def positions_in_concat(sets: Sequence[VertexSet], index: int) -> Positions:
    """Where the rows of `sets[index]` are in `concat_rows(sets)`."""
    return shifted(own_positions(sets[index]), sets[:index], concat_rows(sets))


@operation()
def shifted(
    op: Operation, positions: Positions, before: Sequence[VertexSet], into: VertexSet
) -> Positions:
    """The same positions in `into`, where their rows come after those of `before`."""
    moved = op.positions("moved", positions.rows, into)
    op.repeats = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        start, dtype = sum(map(tasks.count, before)), tasks.layout(into).dtype
        return {moved: [tasks.add(parts.shift, p, start, dtype) for p in tasks.parts(positions)]}

    return moved


def concat(attributes: Sequence[A]) -> A:
    """The values of each attribute in turn, on `concat_rows` of their rows."""
    kinds = {(a.dtype, a.into if isinstance(a, Positions) else None) for a in attributes}
    if len(kinds) > 1:
        types = ", ".join(str(attribute.dtype) for attribute in attributes)
        raise KiteboxesError(f"Columns of different types cannot be combined: {types}.")
    return cast(A, _concat(attributes, concat_rows([a.rows for a in attributes])))


@operation()
def _concat(op: Operation, attributes: Sequence[Attribute], rows: VertexSet) -> Attribute:
    joined = op.like("values", rows, attributes[0])
    op.repeats = True
    op.lowers(lambda tasks: {joined: [part for a in attributes for part in tasks.parts(a)]})
    return joined


@operation()
def explode(op: Operation, lists: Attribute) -> tuple[Positions, Attribute]:
    """One new row per list element, in order: the row that it came from, and the element."""
    assert isinstance(lists.dtype, pl.List)
    rows = op.vertex_set()
    origin = op.positions("origin", rows, lists.rows)
    value = op.attribute("value", rows, lists.dtype.inner)
    op.repeats = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        pairs = zip(tasks.parts(lists), tasks.positions(lists.rows), strict=True)
        frames = [tasks.add(parts.explode, *pair) for pair in pairs]
        return tasks.unpack(frames, Table.of(origin=origin, value=value))

    return origin, value
