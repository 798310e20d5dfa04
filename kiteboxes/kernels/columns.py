"""Making, cutting and joining the partitions of columns."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import polars as pl

from kiteboxes.kernels.layout import Layout

Piece = TypeVar("Piece", pl.Series, pl.DataFrame)

TARGET = "\0target"
"""The column that holds a row's position in another vertex set. No user's column is so named."""
ROW = "\0row"
"""The column that holds a row's own position."""


def frame_of(names: Sequence[str], columns: Sequence[pl.Series], height: int) -> pl.DataFrame:
    if not names:
        return pl.DataFrame(height=height)
    return pl.DataFrame([column.alias(name) for name, column in zip(names, columns, strict=True)])


def column_of(frame: pl.DataFrame, name: str) -> pl.Series:
    """It loses its name, which Polars would take for a pattern if it is `*` or like `^a$`."""
    return frame.get_column(name).alias("")


def concat(pieces: Sequence[Piece]) -> Piece:
    return pieces[0] if len(pieces) == 1 else pl.concat(pieces)


def piece(column: pl.Series, start: int, length: int, dtype: pl.DataType) -> pl.Series:
    return column.slice(start, length).cast(dtype)


def measure(column: pl.Series) -> tuple[int, pl.DataType, int]:
    return len(column), column.dtype, int(column.estimated_size())


def positions(rows: range, dtype: pl.UInt32 | pl.Int64) -> pl.Series:
    return pl.int_range(rows.start, rows.stop, dtype=dtype, eager=True)


def evaluate(
    frame: pl.DataFrame,
    expression: pl.Expr,
    schema: Mapping[str, pl.DataType],
    scalars: Mapping[str, pl.Series],
) -> pl.Series:
    """One value of `expression` for each row. `scalars` are seen as constant columns."""
    constants = {name: pl.lit(value).first() for name, value in scalars.items()}
    typed = frame.lazy().with_columns(**constants).cast(dict(schema))  # type: ignore[arg-type]
    return typed.with_columns(expression.alias(ROW)).select(ROW).collect().to_series()


def true_positions(mask: pl.Series, start: int, dtype: pl.UInt32 | pl.Int64) -> pl.Series:
    """Several times faster than `arg_true` where the mask is irregular."""
    return keep(positions(range(start, start + len(mask)), dtype), mask)


def keep(column: pl.Series, mask: pl.Series) -> pl.Series:
    return column.filter(mask)


def explode(lists: pl.Series, rows: pl.Series) -> pl.DataFrame:
    frame = pl.DataFrame({"origin": rows, "value": lists})
    return frame.explode("value", empty_as_null=False, keep_nulls=False)


def bounds(column: pl.Series) -> tuple[Any, Any]:
    return column.min(), column.max()


def gather(values: Sequence[pl.Series], start: int, wanted: pl.Series) -> pl.Series:
    """The values at global positions, from consecutive partitions that begin at `start`."""
    return concat(values).rechunk().gather(wanted - start if start else wanted)


def split_by_owner(frame: pl.DataFrame, layout: Layout) -> list[pl.DataFrame]:
    """The rows, in order, that belong to each partition of `layout` by their TARGET.

    TARGET becomes relative to that partition. Rows without one are left out.
    """
    frame = frame.drop_nulls(TARGET)
    if layout.partitions == 1:
        return [frame]
    owner, step = "\0owner", layout.step
    pieces = frame.with_columns(
        (pl.col(TARGET) // step).alias(owner), pl.col(TARGET) % step
    ).partition_by(owner, as_dict=True, include_key=False)
    return [pieces.get((i,), frame.clear()) for i in range(layout.partitions)]


def answer(requests: pl.DataFrame, values: pl.Series) -> pl.DataFrame:
    """The values that another partition asked for, with the rows that they go to as TARGET."""
    return pl.DataFrame({TARGET: requests[ROW], "value": values.gather(requests[TARGET])})


def first_rows(targets: pl.Series, length: int) -> pl.Series:
    """For each position below `length`, the first index at which `targets` holds it, or null."""
    count = len(targets)
    first = np.full(length, count, np.uint32)
    np.minimum.at(first, targets.to_numpy(), np.arange(count, dtype=np.uint32))
    found = pl.Series(first)
    return pl.select(pl.when(found < count).then(found)).to_series()


def place(pieces: Sequence[pl.DataFrame], column: str, length: int) -> pl.Series:
    """A column of `length` with each value at its TARGET and null elsewhere. The first wins."""
    frame = concat(pieces)
    return frame[column].gather(first_rows(frame[TARGET], length))


def random_uniform(rows: range, seed: int) -> pl.Series:
    """Draws number `rows.start` onwards of the seed's stream, so partitioning has no effect."""
    stream = np.random.PCG64(seed).advance(rows.start)
    return pl.Series(np.random.Generator(stream).random(len(rows)))
