"""Hashes of the content of columns and frames, however they are chunked."""

import polars as pl
import xxhash

from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.threads import over_columns


@frugal
def frame_digest(frame: pl.DataFrame) -> str:
    columns = over_columns(column_digest, frame.get_columns(), frame.height)
    return xxhash.xxh3_128_hexdigest(repr([frame.columns, frame.height, columns]).encode())


def column_digest(column: pl.Series) -> str:
    hashed = xxhash.xxh3_128(repr(column.dtype).encode())
    if column.dtype not in (pl.Int64, pl.Float64, pl.UInt32) or column.has_nulls():
        hashed.update(pl.__version__.encode())  # Its hashes differ between releases.
        plain = column.to_frame("x").with_columns(pl.selectors.categorical().cast(pl.String))
        column = plain.to_series().hash()
    for chunk in column.get_chunks():
        hashed.update(chunk.to_numpy().data)
    return hashed.hexdigest()
