"""Checksums of columns, which do not depend on how the rows are partitioned."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from zlib_ng import zlib_ng

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.threads import over_columns, shares

BATCH = 1 << 18
_ONES = 0xFFFFFFFF


class Fingerprint(NamedTuple):
    """CRCs of the values and of the null flags. Those of consecutive partitions combine."""

    values: int = 0
    nulls: int = 0
    size: int = 0
    rows: int = 0


class Diverged(KiteboxesError):
    """A partition that a worker lost was computed again, and came out differently."""


def fingerprint(column: pl.Series, dtype: pl.DataType) -> Fingerprint:
    """The fingerprint of the column when it is cast to that type."""
    pieces = [column[share] for share in shares(len(column))]
    return combined(over_columns(lambda piece: _of_rows(piece, dtype), pieces, len(pieces[0])))


def _of_rows(column: pl.Series, dtype: pl.DataType) -> Fingerprint:
    values = nulls = size = 0
    for start in range(0, len(column), BATCH):
        batch = column.slice(start, BATCH)
        words = _words(batch.cast(dtype, wrap_numerical=True))
        values, size = _crc(words.data, values), size + words.nbytes
        if batch.has_nulls():
            nulls = _crc(batch.is_null().to_numpy().data, nulls)
        else:
            nulls = zlib_ng.crc32_combine(nulls, 0, len(batch))
    return Fingerprint(values, nulls, size, len(column))


def combined(parts: Iterable[Fingerprint]) -> Fingerprint:
    whole = Fingerprint()
    for part in parts:
        whole = Fingerprint(
            zlib_ng.crc32_combine(whole.values, part.values, part.size),
            zlib_ng.crc32_combine(whole.nulls, part.nulls, part.rows),
            whole.size + part.size,
            whole.rows + part.rows,
        )
    return whole


@frugal
def verified(column: pl.Series, dtype: pl.DataType, expected: Fingerprint) -> pl.Series:
    if fingerprint(column, dtype) != expected:
        raise Diverged("A lost result came out differently when it was computed again. Run again.")
    return column


def _crc(data: memoryview, start: int) -> int:
    """Without zlib's inversions, so that the CRC of any number of zeros is zero."""
    return zlib_ng.crc32(data, start ^ _ONES) ^ _ONES


def _words(column: pl.Series) -> Array:
    """A number of fixed width for each value."""
    if column.dtype == pl.Boolean and (trues := column.sum()) in (0, len(column)):
        return np.full(len(column), bool(trues))  # Most masks are so, and unpacking bits is slow.
    if column.dtype in (pl.Boolean, pl.UInt8, pl.UInt32, pl.Int32, pl.Int64, pl.Float64):
        return (column.fill_null(strategy="zero") if column.has_nulls() else column).to_numpy()
    return (column.cast(pl.String) if column.dtype == pl.Categorical else column).hash().to_numpy()
