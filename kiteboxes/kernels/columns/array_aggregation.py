"""Aggregating straight into an array with a place for each group, which needs no hash table.

Each kernel takes the rows, as TARGET and `x`, and the number of groups. It gives one value per
group, or None to leave the work to Polars. NumPy's `ufunc.at` is almost as quick as a compiled loop
here, and has nothing to compile.
"""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
import polars as pl

from kiteboxes.kernels.columns import exact_sums
from kiteboxes.kernels.columns.parts import (
    TARGET,
    as_lists,
    defined_where,
    extremes,
    first_rows,
    gather,
)
from kiteboxes.kernels.graph.adjacency import edge_numbers
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.sizes import is_large
from kiteboxes.runtime.stopping import raise_if_stopped

BATCH = 1 << 16
"""Rows whose positions, once NumPy has widened them, still fit in the processor's cache."""


def count(rows: pl.DataFrame, groups: int) -> pl.Series:
    counts = np.zeros(groups, np.uint32)
    for (targets,) in _batches(rows.select(TARGET)):
        np.add.at(counts, targets, np.uint32(1))
    return defined_where(pl.Series(counts > 0), pl.Series(counts).cast(pl.Int64))


@frugal
def count_all(targets: Sequence[pl.Series], groups: int) -> pl.Series:
    """Like `count`, from partitions in scratch files, which need not be shuffled for it."""
    require_memory(20 * groups, f"Counting for {groups:,} rows")
    counts = np.zeros(groups, np.int64)
    for part in targets:
        for (batch,) in _batches(part.drop_nulls().to_frame()):
            raise_if_stopped()
            np.add.at(counts, batch, 1)
    return defined_where(pl.Series(counts > 0), pl.Series(counts))


def total(rows: pl.DataFrame, groups: int) -> pl.Series | None:
    x = rows["x"]
    if x.dtype == pl.Float64:
        return _float_total(rows, groups)
    low, high = extremes(x.cast(pl.UInt8) if x.dtype == pl.Boolean else x)
    if max(-(low or 0), high or 0) * len(x) >= 2**63:
        return None
    return _fold(np.add, 0, rows, groups, pl.Int64())


def _float_total(rows: pl.DataFrame, groups: int) -> pl.Series | None:
    counts = count(rows, groups)
    largest = cast(int, counts.max() or 0)
    sums = exact_sums.high_and_low(rows["x"].to_numpy(), rows[TARGET].to_numpy(), groups, largest)
    if sums is None:
        return None
    return defined_where(counts.is_not_null(), pl.Series(sums.real + sums.imag))


def minimum(rows: pl.DataFrame, groups: int) -> pl.Series | None:
    return _extreme(np.minimum, rows, groups)


def maximum(rows: pl.DataFrame, groups: int) -> pl.Series | None:
    return _extreme(np.maximum, rows, groups)


def first(rows: pl.DataFrame, groups: int) -> pl.Series:
    return rows["x"].gather(first_rows(rows[TARGET], groups))


def vector(rows: pl.DataFrame, groups: int) -> pl.Series | None:
    # Arrow, which cuts the lists, has no integers of 128 bits. A nested type may hide some.
    dtype = rows["x"].dtype
    if not is_large(rows.height) or dtype.is_nested() or dtype in (pl.Int128, pl.UInt128):
        return None
    offsets, order, _ = edge_numbers(rows[TARGET].to_numpy(), groups)
    lists = as_lists(gather([rows["x"]], 0, pl.Series(order)), offsets)
    return defined_where(pl.Series(offsets[1:] > offsets[:-1]), lists)


def _extreme(ufunc: np.ufunc, rows: pl.DataFrame, groups: int) -> pl.Series | None:
    dtype, sign = rows["x"].dtype, 1 if ufunc is np.minimum else -1
    if dtype.is_float():
        return _fold(ufunc, sign * np.inf, rows, groups, pl.Float64())
    if _fits_int64(dtype):
        return _fold(ufunc, 2**63 - 1 if sign > 0 else -(2**63), rows, groups, pl.Int64())
    return None


def _fits_int64(dtype: pl.DataType) -> bool:
    return dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128, pl.UInt128)


def _fold(
    ufunc: np.ufunc, start: float, rows: pl.DataFrame, groups: int, dtype: pl.DataType
) -> pl.Series:
    folded = np.full(groups, start, np.float64 if dtype == pl.Float64 else np.int64)
    with np.errstate(invalid="ignore", over="ignore"):
        for targets, values in _batches(rows.select(TARGET, "x")):
            ufunc.at(folded, targets, values.astype(folded.dtype, copy=False))
    met = folded != start
    if not met.all():  # A group with rows can end at the starting value too, as a sum of 0 does.
        for (targets,) in _batches(rows.select(TARGET)):
            met[targets] = True
    return defined_where(pl.Series(met), pl.Series(folded))


def _batches(rows: pl.DataFrame) -> Iterator[list[Array]]:
    return ([column.to_numpy() for column in batch] for batch in rows.iter_slices(BATCH))
