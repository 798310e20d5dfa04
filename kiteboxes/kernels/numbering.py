"""Numbering distinct keys in ascending order: the step from users' ids to positions."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.kernels.columns import ROW, concat
from kiteboxes.kernels.integer_numbering import number_integers

COMPILED_FROM = 500_000
"""With fewer keys, Polars is done before Numba has started."""


def number_keys(
    frames: Sequence[pl.DataFrame], keep_nulls: bool
) -> tuple[pl.DataFrame, list[pl.Series]]:
    """The distinct rows of all frames, sorted, and each frame's rows as positions in them.

    A row with a null has no position, unless `keep_nulls`.
    """
    keys = concat(frames)
    if keys.height >= COMPILED_FROM and _are_plain_integers(keys, keep_nulls):
        values, codes = number_integers(keys.to_series())
        distinct = values.to_frame()
    else:
        distinct = (keys if keep_nulls else keys.drop_nulls()).unique()
        distinct = distinct.sort(pl.all(), nulls_last=True)
        codes = keys.join(
            distinct.with_row_index(ROW),
            on=keys.columns,
            how="left",
            nulls_equal=True,
            maintain_order="left",
        )[ROW]
    pieces, start = [], 0
    for frame in frames:
        pieces.append(codes.slice(start, frame.height))
        start += frame.height
    return distinct, pieces


def _are_plain_integers(keys: pl.DataFrame, keep_nulls: bool) -> bool:
    column = keys.to_series()
    return (
        keys.width == 1
        and column.dtype in (pl.Int64, pl.Int32, pl.UInt32)
        and column.null_count() < (1 if keep_nulls else len(column))
    )


def renumber(
    codes: pl.Series, final: Sequence[pl.Series], starts: Sequence[int], dtype: pl.DataType
) -> pl.Series:
    """Turns a partition's own key numbers into global ones, given those of each key range."""
    shifted = [piece.cast(dtype) + start for piece, start in zip(final, starts, strict=True)]
    return concat(shifted).rechunk().gather(codes)
