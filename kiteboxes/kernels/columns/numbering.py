"""Numbering distinct keys in ascending order: the step from users' ids to positions.

Polars numbers small inputs. Large ones are first turned into one column of integers, by packing
or by hashing, because `number_integers` is many times faster on those.
"""

from collections.abc import Sequence

import polars as pl

from kiteboxes.kernels.columns.ascending_lookup import gather_ascending
from kiteboxes.kernels.columns.dtypes import is_text
from kiteboxes.kernels.columns.integer_numbering import number_integers
from kiteboxes.kernels.columns.parts import ROW, concat, first_rows
from kiteboxes.kernels.columns.sorting import expect_sorting
from kiteboxes.runtime.sizes import is_large
from kiteboxes.runtime.threads import in_threads

HASHED_AT_ONCE = 1 << 18


def number_keys(
    frames: Sequence[pl.DataFrame], keep_nulls: bool
) -> tuple[pl.DataFrame, list[pl.Series]]:
    """The distinct rows of all frames, sorted, and each frame's rows as positions in them.

    A row with a null has no position, unless `keep_nulls`.
    """
    keys = concat(frames)
    if keep_nulls or not any(column.has_nulls() for column in keys):
        distinct, codes = _number(keys)
    else:
        complete = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        distinct, codes = _number(keys.filter(complete))
        codes = codes.gather(pl.select(pl.when(complete).then(complete.cum_sum() - 1)).to_series())
    pieces, start = [], 0
    for frame in frames:
        pieces.append(codes.slice(start, frame.height))
        start += frame.height
    return distinct, pieces


def blanks_as_null(keys: pl.DataFrame) -> pl.DataFrame:
    texts = (pl.col(key.name) for key in keys if is_text(key.dtype) and _has_empty(key))
    return keys.with_columns(pl.when(t.cast(pl.String) != "").then(t) for t in texts).fill_nan(None)


def _has_empty(texts: pl.Series) -> bool:
    return (texts.cast(pl.String) == "").any()


def _number(keys: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    if is_large(keys.height) and (numbered := _as_integers(keys) or _by_hash(keys)):
        return numbered
    expect_sorting(keys, keys.height)
    distinct = keys.unique().sort(pl.all(), nulls_last=True)
    known = distinct.with_row_index(ROW)
    joined = keys.join(known, keys.columns, "left", nulls_equal=True, maintain_order="left")
    return distinct, joined[ROW]


def _as_integers(keys: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series] | None:
    """For integer columns that fit, side by side, into one integer that sorts the same way."""
    if any(c.has_nulls() or c.dtype not in (pl.Int64, pl.Int32, pl.UInt32) for c in keys):
        return None
    if keys.width == 1:
        values, codes = number_integers(keys.to_series())
        return values.to_frame(), codes
    lows, highs = keys.min().row(0), keys.max().row(0)
    widths = [(high - low).bit_length() for low, high in zip(lows, highs, strict=True)]
    if sum(widths) > 62:
        return None
    units = [1 << sum(widths[i + 1 :]) for i in range(keys.width)]
    fields = list(zip(keys.schema.items(), lows, widths, units, strict=True))
    shifted = [
        (pl.nth(i).cast(pl.Int64) - low) * unit for i, (_, low, _, unit) in enumerate(fields)
    ]
    values, codes = number_integers(
        keys.lazy().select(pl.sum_horizontal(shifted)).collect().to_series()
    )
    distinct = (
        values.to_frame()
        .lazy()
        .select(
            (pl.first() // unit % (1 << width) + low).cast(dtype).alias(name)
            for (name, dtype), low, width, unit in fields
        )
    )
    return distinct.collect(), codes


def _by_hash(keys: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series] | None:
    """Numbers the keys' hashes instead. Gives up if two different keys turn out to share one."""
    starts = range(0, keys.height, HASHED_AT_ONCE)
    pieces = [keys.slice(start, HASHED_AT_ONCE) for start in starts]
    hashed = concat(in_threads(pl.DataFrame.hash_rows, pieces))
    hashes, codes = number_integers(hashed.reinterpret(signed=True))
    expect_sorting(keys, len(hashes))
    rows = first_rows(codes, len(hashes)).sort()  # Text is fetched faster in row order.
    found = keys[rows].with_columns(codes[rows].alias(ROW)).rechunk()
    ordered = found.sort(pl.exclude(ROW), nulls_last=True)
    distinct, ranks = ordered.drop(ROW), first_rows(ordered[ROW], len(hashes))
    final = in_threads(lambda start: ranks[codes.slice(start, HASHED_AT_ONCE)], starts)
    if all(in_threads(lambda piece, own: distinct[own].equals(piece), pieces, final)):
        return distinct, pl.concat(final, rechunk=True)
    return None


def renumber(
    codes: pl.Series, final: Sequence[pl.Series], starts: Sequence[int], dtype: pl.DataType
) -> pl.Series:
    """Turns a partition's own key numbers into global ones, given those of each key range."""
    shifted = [piece.cast(dtype) + start for piece, start in zip(final, starts, strict=True)]
    return gather_ascending(concat(shifted), codes)
