"""Matching rows of different vertex sets: by position, and by the values of keys."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels import grouped
from kiteboxes.metagraph import Attribute, EdgeBundle, Operation, Positions, Table, operation
from kiteboxes.operations.aggregation import tally
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.grouping import group
from kiteboxes.operations.selection import invert, select, take, unless_any
from kiteboxes.operations.shuffle import rows_to_targets
from kiteboxes.operations.tasks import Results, Tasks


@operation()
def join(op: Operation, left: Positions, right: Positions) -> EdgeBundle:
    """An edge from each left row to each right row that points at the same position.

    They are ordered by that position, then left row, then right row.
    """
    assert left.into == right.into
    rows = op.vertex_set()
    pairs = EdgeBundle(
        op.positions("left", rows, left.rows), op.positions("right", rows, right.rows)
    )

    @op.lowers
    def _(tasks: Tasks) -> Results:
        sizes = map(len, tasks.layout(left.into).ranges)
        sides = zip(rows_to_targets(tasks, left), rows_to_targets(tasks, right), sizes, strict=True)
        frames = [tasks.add(grouped.pair_up, *side) for side in sides]
        return tasks.unpack(frames, Table.of(left=pairs.src, right=pairs.dst))

    return pairs


def as_text(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """The text that a key is matched by. The float 1.0 is `1`, so that it matches the integer."""
    if dtype.is_nested():
        raise KiteboxesError(f"A value of type {dtype} cannot be matched with one of another type.")
    if not dtype.is_float():
        return value.cast(pl.String)
    whole = pl.when(value == value.floor()).then(value.cast(pl.Int128, strict=False))
    return pl.coalesce(whole.cast(pl.String), value.cast(pl.String))


def comparable(keys: Sequence[Attribute]) -> list[Attribute]:
    """The keys in one type: their own if they share it, a wide integer, or else text."""
    dtypes = {key.dtype for key in keys}
    if len(dtypes) == 1:
        return list(keys)
    key = pl.col("key")
    if all(dtype.is_integer() for dtype in dtypes):
        wide = pl.Int128 if dtypes & {pl.UInt64(), pl.Int128()} else pl.Int64
        return [k if k.dtype == wide else derive(key.cast(wide), k.rows, key=k) for k in keys]
    return [
        k if k.dtype == pl.String else derive(as_text(key, k.dtype), k.rows, key=k) for k in keys
    ]


def look_up(unique: Attribute, wanted: Sequence[Attribute], *, name: str) -> list[Positions]:
    """For each of `wanted`, the row of `unique` that has its value, or null.

    A value that `unique` holds twice is an error, in which it is called `name`.
    """
    groups = group(*([key] for key in comparable([unique, *wanted])))
    own, *others = groups.members
    repeated = select(derive(pl.col("n") > 1, own.into, n=tally(own)))
    owner = unless_any(
        invert(own),
        offending=take(groups.keys[0], repeated),
        message=f"{name} must be unique to be matched, but it repeats values such as {{}}.",
    )
    return [take(owner, members) for members in others]
