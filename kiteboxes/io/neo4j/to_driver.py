"""Turning columns into the driver's values, in batches. It takes only Python objects."""

import datetime
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graph_csv.cells import Property
from kiteboxes.io.neo4j import server
from kiteboxes.io.neo4j.from_driver import EPOCH
from kiteboxes.io.tables.schemas import plain_type
from kiteboxes.io.tables.simple_types import as_text
from kiteboxes.kernels.columns.dtypes import cast_exactly
from kiteboxes.runtime import progress

BATCH_BYTES = 4 << 20
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6}


def stored_dtype(dtype: pl.DataType) -> pl.DataType:
    """What Neo4j holds for values of this dtype. What it has no type for is text."""
    dtype = plain_type(dtype)
    if dtype in (pl.Binary, pl.Duration("ns"), pl.List(pl.Duration("ns"))):
        return dtype
    return Property.of(dtype, "neo4j", "vertex").dtype


def values_of(column: pl.Series, name: str) -> list[Any]:
    """Raises for a value of the property `name` that Neo4j cannot hold."""
    dtype = stored_dtype(column.dtype)
    column = column.alias("x").cast(plain_type(column.dtype))
    if dtype == pl.String:
        return as_text(column).to_list()
    column = cast_exactly(column, dtype, name)
    items = column
    if dtype == pl.List:
        items = column.explode(empty_as_null=False, keep_nulls=False)
        if items.has_nulls():
            raise KiteboxesError(
                f"Neo4j cannot hold {name!r}: a list has an undefined item. Fill or remove those."
            )
    if not items.dtype.is_temporal():
        return column.to_list()
    convert = _temporal(items.dtype)
    try:
        values = [None if tick is None else convert(tick) for tick in items.to_physical()]
    except OverflowError:
        raise KiteboxesError(
            f"{name!r} has a date outside the years 1 to 9999, which the driver cannot send."
        ) from None
    if dtype != pl.List:
        return values
    rest = iter(values)
    return [None if n is None else list(itertools.islice(rest, n)) for n in column.list.len()]


def _temporal(dtype: pl.DataType) -> Callable[[int], Any]:
    """The function that makes a value of this dtype from the integer that Polars stores."""
    import pytz
    from neo4j import time

    if dtype == pl.Date:
        return lambda days: time.Date.from_native(EPOCH.date() + datetime.timedelta(days))
    if dtype == pl.Time:
        return time.Time.from_ticks
    assert isinstance(dtype, pl.Datetime | pl.Duration)
    scale = _NANOSECONDS[dtype.time_unit]
    if isinstance(dtype, pl.Duration):
        return lambda ticks: time.Duration(nanoseconds=ticks * scale)
    # The driver crashes the process on the zones of `zoneinfo`, which Polars would give.
    zone = pytz.timezone(dtype.time_zone) if dtype.time_zone else None

    def moment(ticks: int) -> Any:
        seconds, rest = divmod(ticks * scale, 10**9)
        at = EPOCH + datetime.timedelta(seconds=seconds)
        at = pytz.utc.localize(at).astimezone(zone) if zone else at
        return time.DateTime(
            at.year, at.month, at.day, at.hour, at.minute, at.second, rest, at.tzinfo
        )

    return moment


def properties_of(
    rows: pl.DataFrame, columns: Mapping[str, str], *, with_nulls: bool = False
) -> list[dict[str, Any]]:
    """Each row's properties. `columns` has the column for the name of each."""
    values = [values_of(rows[column], name) for name, column in columns.items()]
    names = list(columns)
    return [
        {n: v for n, v in zip(names, row, strict=True) if with_nulls or v is not None}
        for row in (zip(*values, strict=True) if values else [()] * rows.height)
    ]


class Sending:
    """Cuts rows into batches, and tells the job with this token how many have gone."""

    def __init__(self, job: str, total: int) -> None:
        self._job, self._total, self._sent = job, total, 0

    def batches(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        fitting = int(BATCH_BYTES * rows.height // max(1, rows.estimated_size()))
        for batch in rows.iter_slices(max(1, min(server.BATCH_ROWS, fitting))):
            yield batch
            self._sent += batch.height
            detail = f"Sent {self._sent:,} of {self._total:,}"
            progress.deliver(self._job, self._sent / self._total, detail)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
