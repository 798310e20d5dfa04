"""Making, cutting and joining the partitions of columns."""

from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import VIEW_BYTES, bytes_of, require_memory
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.threads import BATCH, collected, in_shares

Piece = TypeVar("Piece", pl.Series, pl.DataFrame)

TARGET = "\0target"
"""The column that holds a row's position in another vertex set. No user's column is so named."""
ROW = "\0row"
"""The column that holds a row's own position."""

BYTES_PER_ELEMENT = 8
CONSTANT_CHUNK = 1 << 18
RECHUNKED_FROM = 1 / 32
"""Fetching this share of a column's rows repays copying it into one chunk first."""


def _require_values(count: int, size: float = BYTES_PER_ELEMENT) -> None:
    require_memory(count * size, f"Making {count:,} values")


@frugal
def frame_of(names: Sequence[str], columns: Sequence[pl.Series], height: int) -> pl.DataFrame:
    if not names:
        return pl.DataFrame(height=height)
    return pl.DataFrame([column.alias(name) for name, column in zip(names, columns, strict=True)])


@frugal
def column_of(frame: pl.DataFrame, name: str) -> pl.Series:
    """It loses its name, which Polars would take for a pattern if it is `*` or like `^a$`."""
    return frame.get_column(name).alias("")


@frugal
def with_column(frame: pl.DataFrame, name: str, column: pl.Series) -> pl.DataFrame:
    """Unlike `with_columns`, it does not copy the others to match their chunks."""
    return pl.DataFrame([*frame, column.alias(name)])


@frugal
def typed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Positions are stored narrower than their declared type."""
    if frame.schema == schema:
        return frame
    widened = sum(own != schema[name] for name, own in frame.schema.items())
    _require_values(widened * frame.height)
    return frame.cast(schema)


@frugal
def concat(pieces: Sequence[Piece]) -> Piece:
    return pieces[0] if len(pieces) == 1 else pl.concat(pieces)


@frugal
def piece(column: pl.Series, start: int, length: int, dtype: pl.DataType) -> pl.Series:
    _require_values(length * (column.dtype != dtype))
    return column.slice(start, length).cast(dtype)


@frugal
def measure(column: pl.Series) -> tuple[int, pl.DataType, int]:
    return len(column), column.dtype, int(column.estimated_size())


@frugal
def positions(rows: range, dtype: pl.DataType) -> pl.Series:
    _require_values(len(rows), 4 if dtype == pl.UInt32 else 8)
    return pl.int_range(rows.start, rows.stop, dtype=cast(pl.Int64, dtype), eager=True)


def shift(positions: pl.Series, start: int, dtype: pl.DataType) -> pl.Series:
    return positions.cast(dtype) + start if start else positions


def repeated(value: pl.Series, length: int) -> pl.Series:
    """One value on all rows. Its chunks share their memory."""
    whole, rest = divmod(length, CONSTANT_CHUNK)
    _require_values(CONSTANT_CHUNK, _bytes_copied(value))
    chunk = value.new_from_index(0, CONSTANT_CHUNK)
    return concat([*[chunk] * whole, chunk[:rest]])


@frugal
def true_positions(mask: pl.Series, start: int, dtype: pl.UInt32 | pl.Int64) -> pl.Series:
    """Several times faster than `arg_true` where the mask is irregular."""
    return keep(positions(range(start, start + len(mask)), dtype), mask)


@frugal
def keep(column: pl.Series, mask: pl.Series) -> pl.Series:
    """Given a mask in chunks of its own, Polars would copy the column to match them."""
    kept = int(mask.sum())
    nested = column.dtype.is_nested()  # The rows that are kept may be the long ones.
    _require_values(kept, _bytes_copied(column) / max(1, kept if nested else len(column)))
    return in_shares(lambda values, wanted: values.filter(wanted.rechunk()), column, mask)


def with_room_for_vectors(column: pl.Series, length: int) -> pl.Series:
    """The column, or an error if a vector of that length for each row could not fit."""
    elements = len(column) * length
    require_memory(2 * elements * BYTES_PER_ELEMENT, f"Making {elements:,} vector elements")
    return column


@frugal
def explode(lists: pl.Series, rows: pl.Series) -> pl.DataFrame:
    _require_values(int(lists.list.len().cast(pl.Int64).sum()), 4 * BYTES_PER_ELEMENT)
    frame = pl.DataFrame({"origin": rows, "value": lists})
    return frame.explode("value", empty_as_null=False, keep_nulls=False)


@frugal
def extremes(column: pl.Series) -> tuple[Any, Any]:
    """The least and the greatest value, in one pass. NaN is skipped."""
    both = column.to_frame("x").lazy().select(low=pl.min("x"), high=pl.max("x"))
    low, high = collected(both, len(column)).row(0)
    return low, high


@frugal
def gather(values: Sequence[pl.Series], start: int, wanted: pl.Series) -> pl.Series:
    """The values at global positions, from consecutive partitions that begin at `start`."""
    _require_values(len(wanted) * bool(start))
    column, wanted = concat(values), wanted - start if start else wanted
    rechunks = column.n_chunks() > 1 and len(wanted) >= RECHUNKED_FROM * len(column)
    size, what = _copy_of(column, wanted)
    require_memory(size + rechunks * _bytes_copied(column), f"Copying {what}")
    return in_shares((column.rechunk() if rechunks else column).gather, wanted)


def _bytes_copied(column: pl.Series) -> float:
    """By a copy of the column. Text takes a fixed size, since its characters are shared."""
    if column.dtype in (pl.String, pl.Binary):
        return VIEW_BYTES * len(column)
    return bytes_of(column)


def _copy_of(column: pl.Series, wanted: pl.Series) -> tuple[float, str]:
    """The bytes of the wanted values, and what to call them."""
    values = f"{len(wanted):,} values"
    if isinstance(column.dtype, pl.Struct):
        return sum(_copy_of(field, wanted)[0] for field in column.struct.unnest()), values
    if not isinstance(column.dtype, pl.List):
        return len(wanted) * _bytes_copied(column) / max(1, len(column)), values
    lengths = column.list.len().cast(pl.Int64).rechunk()  # A long list may be wanted many times.
    starts = range(0, len(wanted), BATCH)
    elements = sum(int(lengths.gather(wanted.slice(start, BATCH)).sum()) for start in starts)
    size: float = BYTES_PER_ELEMENT
    if not column.dtype.inner.is_numeric():
        size = VIEW_BYTES + bytes_of(column) / max(1, int(lengths.sum()))
    return elements * size + len(wanted) * BYTES_PER_ELEMENT, f"{elements:,} vector elements"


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
    return pl.DataFrame({TARGET: requests[ROW], "value": gather([values], 0, requests[TARGET])})


def first_rows(targets: pl.Series, length: int) -> pl.Series:
    """For each position below `length`, the first index at which `targets` holds it, or null."""
    count = len(targets)
    first = np.full(length + 1, count, np.uint32)  # Nulls have a spare place at the end.
    for start in range(0, count, BATCH):
        batch = targets.slice(start, BATCH).cast(pl.UInt32).fill_null(length).to_numpy()
        np.minimum.at(first, batch, np.arange(start, start + len(batch), dtype=np.uint32))
    found = pl.Series(first[:length])
    return defined_where(found < count, found)


def defined_where(defined: pl.Series, values: pl.Series) -> pl.Series:
    """The values, with null wherever `defined` is false."""
    return values if defined.all() else pl.select(pl.when(defined).then(values)).to_series()


def as_lists(elements: pl.Series, offsets: Array) -> pl.Series:
    """Cuts the elements into lists without copying them. The last offset is their number."""
    import pyarrow

    values = elements.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    return pl.Series(pyarrow.LargeListArray.from_arrays(pl.Series(offsets).to_arrow(), values))


def place(pieces: Sequence[pl.DataFrame], column: str, length: int) -> pl.Series:
    """A column of `length` with each value at its TARGET and null elsewhere. The first wins."""
    frame = concat(pieces)
    return gather([frame[column]], 0, first_rows(frame[TARGET], length))
