"""Comparing keys of different types, and looking rows up by key."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute, Positions
from kiteboxes.operations.aggregation import COUNT, aggregate
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.grouping import group
from kiteboxes.operations.selection import invert, select, take, unless_any
from kiteboxes.operations.tables.spellings import as_written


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


def checked_keys(keys: Attribute, name: str) -> Attribute:
    """The attribute `name` as keys. Computing them fails if one is undefined or repeated."""
    [keys] = as_written([keys])
    groups = group([keys])
    [own] = groups.members
    undefined = select(derive(pl.col("own").is_null(), keys.rows, own=own))
    keys = unless_any(
        keys,
        offending=undefined,
        message=f"The key {name!r} is missing on some vertices, such as those in rows {{}}.",
    )
    return unless_any(
        keys,
        offending=_repeated(groups.keys[0], own),
        message=f"The key {name!r} must be unique, but several vertices have values such as {{}}.",
    )


def _repeated(distinct: Attribute, members: Positions) -> Attribute:
    return take(
        distinct, select(derive(pl.col("n") > 1, distinct.rows, n=aggregate(COUNT, members)))
    )


def look_up(unique: Attribute, wanted: Sequence[Attribute], *, name: str) -> list[Positions]:
    """For each of `wanted`, the row of `unique` that has its value, or null.

    A value that `unique` holds twice is an error, in which it is called `name`.
    """
    groups = group(*([key] for key in comparable(as_written([unique, *wanted]))))
    own, *others = groups.members
    owner = unless_any(
        invert(own),
        offending=_repeated(groups.keys[0], own),
        message=f"{name} must be unique to be matched, but it repeats values such as {{}}.",
    )
    return [take(owner, members) for members in others]
