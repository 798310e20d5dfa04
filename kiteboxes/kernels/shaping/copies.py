"""Repeating and moving rows."""

import numpy as np
import polars as pl

from kiteboxes.kernels.limits import require_memory

BYTES_PER_COPY = 40


def shift(positions: pl.Series, start: int, dtype: pl.DataType) -> pl.Series:
    return positions.cast(dtype) + start if start else positions


def repeat(times: pl.Series, rows: pl.Series) -> pl.DataFrame:
    """Each of `rows` as often as `times` says, which has no nulls, and each copy's number."""
    total = times.cast(pl.Float64).sum()
    require_memory(float(total) * BYTES_PER_COPY, f"Making {total:,.0f} copies")
    counts = times.cast(pl.Int64).to_numpy()
    starts = np.cumsum(counts)
    starts -= counts
    index = np.arange(int(total))
    index -= np.repeat(starts, counts)
    return pl.DataFrame({"origin": np.repeat(rows.to_numpy(), counts), "index": index})
