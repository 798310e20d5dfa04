"""Turning attributes into the numbers that a model reads."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.parts import extremes
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.threads import in_threads

T = TypeVar("T")
Blocks = list[Array]
"""One array for each feature. It has a column for each vertex, and one row for a number, a row for
each element of a vector, or a row for each value of a text."""

COPIES_OF_MATRIX = 3
VALUES_PER_CHUNK, FEWEST_PER_CHUNK = 2**18, 1024
SECONDS_PER_PRODUCT = 1e-10
LARGEST = 1e140
"""Sums of the squares of larger numbers can overflow."""


def summary_type(dtype: pl.DataType) -> pl.DataType:
    """The type of what `summarize` keeps of a feature. It tells numbers, vectors and text apart."""
    if dtype == pl.String:
        return pl.List(pl.String)
    return pl.List(pl.Float64) if isinstance(dtype, pl.List) else pl.Float64()


def require_moderate(column: pl.Series) -> None:
    numbers = column.explode(empty_as_null=False) if isinstance(column.dtype, pl.List) else column
    if numbers.dtype != pl.Float64:
        return
    if abs(extreme := max((end or 0 for end in extremes(numbers)), key=abs)) > LARGEST:
        raise KiteboxesError(
            f"{column.name!r} has the value {extreme:g}, which is too large to learn from. Scale "
            "it down, or filter it out."
        )


def summarize(feature: pl.Series) -> Any:
    """What a model keeps of a feature: the sorted distinct values of text, or else the mean."""
    if feature.dtype == pl.String:
        return feature.unique().sort().to_list()
    if isinstance(feature.dtype, pl.List):
        return (np.einsum("ij->j", vectors(feature)) / len(feature)).tolist()
    return feature.cast(pl.Float64).mean()


def encode(features: Sequence[pl.Series], summaries: Mapping[str, Any]) -> Blocks:
    """Turns features into numbers. Text is one-hot encoded, and undefined values become NaN."""
    blocks = []
    for feature, summary in zip(features, summaries.values(), strict=True):
        if feature.dtype == pl.String:
            _require_room(len(feature), len(summary))
            codes = feature.cast(pl.Enum(summary), strict=False).to_physical().cast(pl.Int64)
            block = (codes.fill_null(-1).to_numpy() == np.arange(len(summary))[:, None]) * 1.0
            block[:, feature.is_null().to_numpy()] = np.nan
        elif isinstance(feature.dtype, pl.List):
            block = vectors(feature, len(summary)).T
        else:
            block = feature.cast(pl.Float64).to_numpy()[None]
        blocks.append(block)
    return blocks


def as_matrix(blocks: Blocks, order: Literal["C", "F"]) -> Array:
    """A row for each vertex, laid out in the order that the estimator reads fastest."""
    _require_room(*(shape := (blocks[0].shape[1], sum(map(len, blocks)))))
    return np.concatenate([block.T for block in blocks], axis=1, out=np.empty(shape, order=order))


def by_chunks(function: Callable[[Array], T], blocks: Blocks) -> list[T]:
    """Calls the function on copies of the stacked blocks, in chunks that fit the CPU cache."""
    step = max(FEWEST_PER_CHUNK, VALUES_PER_CHUNK // sum(map(len, blocks)))
    return in_threads(
        lambda i: function(np.concatenate([block[:, i : i + step] for block in blocks])),
        range(0, max(1, blocks[0].shape[1]), step),
    )


def moments(blocks: Blocks) -> tuple[Array, Array]:
    """The means of the rows and their covariance matrix, which is exactly 0 for a constant row."""
    count, width = blocks[0].shape[1], sum(map(len, blocks))
    require_memory(8 * width**2 * (4 + count / FEWEST_PER_CHUNK), f"Relating {width:,} features")
    expect(width**2 * (count + 10 * width) * SECONDS_PER_PRODUCT)
    first = np.concatenate([block[:, :1] for block in blocks])

    def of_chunk(chunk: Array) -> tuple[int, Array, Array]:
        # Centered first, since sums of raw squares lose small differences between large values.
        chunk -= first
        chunk -= (mean := chunk.mean(axis=1))[:, None]
        return chunk.shape[1], mean, chunk @ chunk.T

    sizes, means, products = zip(*by_chunks(of_chunk, blocks), strict=True)
    mean = np.average(means, axis=0, weights=sizes)
    between = (means - mean).T
    return first[:, 0] + mean, (sum(products) + (between * sizes) @ between.T) / count


def _require_room(height: int, width: int) -> None:
    what = f"A table of {height:,} vertices and {width:,} feature values"
    require_memory(COPIES_OF_MATRIX * 8 * height * width, what)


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
