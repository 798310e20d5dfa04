"""Turning attributes into the matrix that a model reads."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.compiled import Array
from kiteboxes.kernels.limits import require_memory

COPIES_OF_MATRIX = 3
LARGEST = 1e140
"""Sums of the squares of larger numbers can overflow."""


def summary_type(dtype: pl.DataType) -> pl.DataType:
    """The type of what `summarize` keeps of a feature. It tells numbers, vectors and text apart."""
    if dtype == pl.String:
        return pl.List(pl.String)
    return pl.List(pl.Float64) if isinstance(dtype, pl.List) else pl.Float64()


def require_moderate(column: pl.Series) -> None:
    numbers = column.explode(empty_as_null=False) if isinstance(column.dtype, pl.List) else column
    if numbers.dtype == pl.Float64 and len(huge := numbers.filter(numbers.abs() > LARGEST)):
        raise KiteboxesError(
            f"{column.name!r} has the value {huge[0]:g}, which is too large to learn from. Scale "
            "it down, or filter it out."
        )


def summarize(feature: pl.Series) -> Any:
    """The sorted values of a text feature, or else the mean."""
    if feature.dtype == pl.String:
        return feature.unique().sort().to_list()
    if isinstance(feature.dtype, pl.List):
        return vectors(feature).mean(axis=0).tolist()
    return feature.cast(pl.Float64).mean()


def encode(features: Sequence[pl.Series], summaries: Mapping[str, Any]) -> Array:
    """A column for each number, vector element and known text value. Undefined becomes NaN."""
    height = len(features[0])
    widths = [len(s) if isinstance(s, list) else 1 for s in summaries.values()]
    what = f"A table of {height:,} vertices and {sum(widths):,} feature values"
    require_memory(COPIES_OF_MATRIX * 8 * height * sum(widths), what)
    matrix = np.empty((height, sum(widths)), order="F")
    blocks = np.split(matrix, np.cumsum(widths)[:-1], axis=1)
    for feature, summary, block in zip(features, summaries.values(), blocks, strict=True):
        if feature.dtype == pl.String:
            codes = feature.cast(pl.Enum(summary), strict=False).to_physical().cast(pl.Int64)
            block[:] = codes.fill_null(-1).to_numpy()[:, None] == np.arange(len(summary))
            block[feature.is_null().to_numpy()] = np.nan
        elif isinstance(feature.dtype, pl.List):
            block[:] = vectors(feature, len(summary))
        else:
            block[:, 0] = feature.cast(pl.Float64).to_numpy()
    return matrix


def vectors(column: pl.Series, length: int | None = None) -> Array:
    """A row for each vector, which must all have `length` elements, or as many as the first."""
    lengths = column.list.len().drop_nulls()
    wanted = lengths[0] if length is None else length
    if not wanted:
        raise KiteboxesError(f"{column.name!r} has an empty vector.")
    if len(others := lengths.filter(lengths != wanted)):
        raise KiteboxesError(
            f"The vectors in {column.name!r} must all have {wanted} elements, but one has "
            f"{others[0]}."
        )
    return column.cast(pl.List(pl.Float64)).list.to_array(wanted).to_numpy()


def as_vectors(rows: Array) -> pl.Series:
    return pl.Series(np.ascontiguousarray(rows, np.float64)).arr.to_list()
