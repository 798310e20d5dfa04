"""Columns as R's vectors, in a file that base R reads and writes with `readBin` and `writeBin`.

A vector is its class, its time zone, the positions of its undefined values, and an array. An array
is its length and its items; texts are an array of bytes, with a zero after each. A list's array has
its lengths, and is followed by the vector of all its items. `r_vectors.R` is the other side.
"""

from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.conversion import to_text

EXACT_INTEGERS = 2**53
"""Below this, a double tells every integer from the next."""
_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_ITEMS = {"logical": "i4", "integer": "i4", "list": "i4"}
_TEXTS = ("character", "factor", "digits", "integer64")

Originals = dict[pl.DataType, list[pl.DataFrame]]
"""For each type, the columns that R holds only roughly: what was `sent`, and the `original`."""


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.originals: Originals = {}

    def texts(self, texts: Sequence[str] | pl.Series) -> None:
        column = pl.Series("", texts, pl.String).fill_null("")
        if column.str.contains("\0", literal=True).any():
            raise ValueError("R's text cannot hold the character with code 0. Replace it first.")
        self.array([len(column)], "i4")
        self.array(np.frombuffer((column + "\0").str.join("").item().encode(), "u1"), "u1")

    def array(self, values: Any, item: str) -> None:
        if len(values) >= 2**31:
            raise ValueError("It has over 2 GB of text, or over 2 billion values.")
        self._file.write(np.int32(len(values)).tobytes())
        self._file.write(np.ascontiguousarray(values, item).data)

    def vector(self, column: pl.Series) -> None:
        column = column.alias("")
        if isinstance(column.dtype, pl.Array):
            column = column.arr.to_list()
        kind, sent = _for_r(column)
        self.texts([kind, getattr(column.dtype, "time_zone", None) or "UTC"])
        self.array(column.is_null().arg_true().to_numpy() + 1, "i4")
        if kind in _TEXTS:
            self.texts(sent)
        else:
            self.array(sent.fill_null(0).to_numpy(), _ITEMS.get(kind, "f8"))
        if kind == "list":
            self.vector(column.filter(sent > 0).explode())
        elif column.dtype in (pl.Datetime, pl.Duration, pl.Time, pl.Struct):
            self._keep_if_rounded(kind, sent, column)

    def _keep_if_rounded(self, kind: str, sent: pl.Series, column: pl.Series) -> None:
        if kind == "character" or not _from_r(kind, "UTC", sent, column.dtype).equals(column):
            pairs = pl.DataFrame({"sent": sent, "original": column})
            self.originals.setdefault(column.dtype, []).append(pairs)


def _for_r(column: pl.Series) -> tuple[str, pl.Series]:
    """R's class for the column, and the values that R keeps under that class."""
    dtype = column.dtype
    if dtype == pl.List:
        return "list", column.list.len()
    if dtype in (pl.Boolean, pl.Null):
        return "logical", column.cast(pl.Int32)
    if dtype.is_float():  # One of the NaNs is R's NA.
        return "double", column.cast(pl.Float64).fill_nan(float("nan"))
    if dtype.is_integer():
        ends: list[Any] = [column.min(), column.max()]
        largest = max(abs(end or 0) for end in ends)
        if dtype in (pl.Int8, pl.Int16, pl.Int32, pl.UInt8, pl.UInt16) and largest < 2**31:
            return "integer", column  # The least 32-bit integer is R's NA.
        if largest < EXACT_INTEGERS:
            return "double", column.cast(pl.Float64)
        return "integer64" if largest < 2**63 else "digits", column.cast(pl.String)
    if dtype.is_decimal():
        doubles = column.cast(pl.String).cast(pl.Float64)
        is_exact = to_text(doubles).cast(dtype, strict=False).equals(column)
        return ("double", doubles) if is_exact else ("digits", column.cast(pl.String))
    if dtype == pl.Date:
        return "Date", column.to_physical()
    if dtype.is_temporal():
        ticks, per_second = column.to_physical(), _PER_SECOND[getattr(dtype, "time_unit", "ns")]
        seconds = ticks // per_second + ticks % per_second / per_second
        return "POSIXct" if dtype == pl.Datetime else "difftime", seconds
    if dtype == pl.Binary:
        return "character", column.bin.encode("hex")
    if dtype in (pl.Categorical, pl.Enum):
        return "factor", column.cast(pl.String)
    return "character", to_text(column)


class Reader:
    def __init__(self, file: IO[bytes], originals: Originals) -> None:
        self._file, self._originals = file, originals

    def array(self, item: str) -> Any:
        length = int(np.frombuffer(self._file.read(4), "i4")[0])
        return np.frombuffer(self._file.read(length * np.dtype(item).itemsize), item)

    def texts(self) -> pl.Series:
        joined = pl.Series([self.array("u1").tobytes().decode()])
        return joined.str.split("\0").explode().head(-1)

    def vector(self, dtype: Any) -> pl.Series:
        """The next vector, as `dtype`. Raises ValueError or Polars' errors if it does not fit."""
        kind, zone = self.texts()
        undefined = self.array("i4") - 1
        sent = self.texts() if kind in _TEXTS else pl.Series(self.array(_ITEMS.get(kind, "f8")))
        if kind == "list":
            return self._lists(sent, undefined, dtype)
        if len(undefined) == len(sent):
            return pl.Series(dtype=dtype).clear(len(sent))
        sent = sent.scatter(undefined, None)
        known = [p for p in self._originals.get(dtype, []) if p["sent"].dtype == sent.dtype]
        for pairs in known:
            if pairs["sent"].equals(sent):
                return pairs["original"]
        return _restored(kind, zone, sent, dtype, known)

    def _lists(self, lengths: pl.Series, undefined: Any, dtype: Any) -> pl.Series:
        import pyarrow

        if dtype not in (pl.List, pl.Array):
            raise ValueError("It is a list. Use unlist(), or declare a list.")
        offsets = np.concatenate([[0], np.cumsum(lengths.to_numpy(), dtype=np.int64)])
        mask = np.zeros(len(lengths), bool)
        mask[undefined] = True
        items = self.vector(dtype.inner).rechunk().to_arrow()
        lists = pyarrow.LargeListArray.from_arrays(offsets, items, mask=pyarrow.array(mask))
        return pl.Series(lists).cast(dtype)


def _restored(
    kind: str, zone: str, sent: pl.Series, dtype: pl.DataType, known: list[pl.DataFrame]
) -> pl.Series:
    """A value that R rounded and gave back as it was is the original again."""
    if not known:
        return _from_r(kind, zone, sent, dtype)
    found = sent.to_frame("sent").join(
        pl.concat(known).unique(), "sent", "left", maintain_order="left"
    )
    if found.height > len(sent):
        raise ValueError(
            "R cannot tell some of its values apart, and they were moved. Round them first."
        )
    original = found["original"]
    new = _from_r(kind, zone, sent.set(original.is_not_null(), None), dtype)
    return original.zip_with(original.is_not_null(), new)


def _from_r(kind: str, zone: str, sent: pl.Series, dtype: Any) -> pl.Series:
    unit: Any = "ms" if getattr(dtype, "time_unit", "") == "ms" else "us"
    if kind == "logical":
        sent = sent.cast(pl.Boolean)
    elif kind == "Date":
        sent = sent.fill_nan(None).floor().cast(pl.Int32).cast(pl.Date)
    elif kind == "POSIXct":
        own = getattr(dtype, "time_zone", None)
        sent = _ticks(sent, unit).cast(pl.Datetime(unit, "UTC")).dt.convert_time_zone(own or zone)
        sent = sent if own or dtype == pl.String else sent.dt.replace_time_zone(None)
    elif kind == "difftime" and dtype == pl.Time:
        return (_ticks(sent, "us") * 1000).cast(pl.Time)
    elif kind == "difftime":
        sent = _ticks(sent, unit).cast(pl.Duration(unit))
    return _declared(sent, dtype)


def _declared(values: pl.Series, dtype: Any) -> pl.Series:
    if dtype == pl.String:
        return to_text(values)
    if values.dtype == pl.String and dtype == pl.Binary:
        return values.str.decode("hex")
    if values.dtype == pl.String and dtype == pl.Struct:
        return values.str.json_decode(dtype)
    if values.dtype == pl.String and dtype == pl.Boolean:
        raise ValueError("It is text. Use as.logical().")
    # Polars would take a number for days or microseconds, and the other way round.
    if values.dtype != pl.String and (
        values.dtype.is_temporal() != dtype.is_temporal()
        or (values.dtype == pl.Duration) != (dtype == pl.Duration)
    ):
        raise ValueError(f"It holds {values.dtype.base_type()} values. Convert them in the code.")
    if values.dtype == pl.Date and getattr(dtype, "time_zone", None):
        return values.cast(pl.Datetime(dtype.time_unit)).dt.replace_time_zone(dtype.time_zone)
    if values.dtype.is_float() and not dtype.is_float():
        values = values.fill_nan(None)
        if dtype.is_integer() and (values != values.floor()).any():
            raise ValueError("It has fractions.")
        if dtype.is_integer() and (values.abs() >= EXACT_INTEGERS).any():
            raise ValueError("From 2^53 on, doubles are rounded. Use bit64's integer64, or text.")
        if dtype.is_decimal():
            values = to_text(values)
    return values.cast(dtype)


def _ticks(seconds: pl.Series, unit: str) -> pl.Series:
    """Whole seconds are scaled as integers, since a product of doubles would be rounded."""
    seconds = seconds.fill_nan(None)
    whole, per_second = seconds.floor(), _PER_SECOND[unit]
    fraction = ((seconds - whole) * per_second).round().cast(pl.Int64)
    if (whole.abs() >= 2**63 // per_second).any():
        raise ValueError("It has times that are infinite, or too far away.")
    return whole.cast(pl.Int64) * per_second + fraction
