"""Turning the driver's values into columns, without changing any."""

import datetime
import itertools
import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from kiteboxes.io.graphs.values import mixed_note

EPOCH = datetime.datetime(1970, 1, 1)
_UTC_EPOCH = EPOCH.replace(tzinfo=datetime.UTC)
_MICROSECOND = datetime.timedelta(microseconds=1)
_PLAIN = {bool: pl.Boolean, int: pl.Int64, float: pl.Float64, str: pl.String, bytes: pl.Binary}


class _NoDtypeError(Exception):
    """No dtype holds all the values exactly."""


def column_of(values: Sequence[Any], name: str, notes: list[str]) -> pl.Series:
    """The values of the property `name`, in which None is undefined."""
    try:
        return _typed(values, name, notes)
    except _NoDtypeError:
        notes.append(mixed_note(name))
        return pl.Series([None if v is None else _text(v) for v in values], dtype=pl.String)


def nanoseconds(value: Any) -> int:
    """For one of the driver's moments, those since 1970. A duration's months are not counted."""
    from neo4j.time import Duration

    if isinstance(value, Duration):
        return int((value.days * 86_400 + value.seconds) * 10**9 + value.nanoseconds)
    since = value.to_native() - (_UTC_EPOCH if value.tzinfo else EPOCH)
    return int(since // _MICROSECOND * 1000 + value.nanosecond % 1000)


def _typed(values: Sequence[Any], name: str, notes: list[str]) -> pl.Series:
    from neo4j import spatial, time, vector

    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pl.Series(values, dtype=pl.Null)
    if kinds == {int, float} and all(type(v) is not int or float(v) == v for v in values):
        return pl.Series(_each(float, values), dtype=pl.Float64)
    kind, *others = kinds
    if others:
        raise _NoDtypeError
    if kind in _PLAIN:
        return pl.Series(values, dtype=_PLAIN[kind])
    if kind is list:
        return _lists(values, name, notes)
    if kind is vector.Vector:
        return _lists(_each(kind.to_native, values), name, notes)
    if issubclass(kind, spatial.Point):
        is_on_earth = kind is spatial.WGS84Point
        order = "latitude and longitude" if is_on_earth else "coordinates"
        notes.append(f"The points in {name!r} are read as lists of their {order}.")
        points = _each(lambda p: [p[1], p[0], *p[2:]] if is_on_earth else list(p), values)
        return pl.Series(points, dtype=pl.List(pl.Float64))
    if kind is time.Date:
        return pl.Series(_each(kind.to_native, values), dtype=pl.Date)
    defined = [value for value in values if value is not None]
    if kind is time.Time and not any(value.tzinfo for value in defined):
        return pl.Series(_each(lambda value: value.ticks, values), dtype=pl.Int64).cast(pl.Time)
    if kind is time.Duration and not any(value.months for value in defined):
        ticks, unit = _ticks(values)
        return ticks.cast(pl.Duration(unit))
    if kind is time.DateTime and len({value.tzinfo is None for value in defined}) == 1:
        ticks, unit = _ticks(values)
        return ticks.cast(pl.Datetime(unit, _zone(defined, name, notes)))
    raise _NoDtypeError


def _each(convert: Any, values: Sequence[Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _ticks(values: Sequence[Any]) -> tuple[pl.Series, Any]:
    """Microseconds reach much further than nanoseconds, so they are preferred."""
    ticks, unit = _each(nanoseconds, values), "ns"
    if not any(tick and tick % 1000 for tick in ticks):
        ticks, unit = _each(lambda tick: tick // 1000, ticks), "us"
    if any(tick and abs(tick) >= 2**63 for tick in ticks):
        raise _NoDtypeError
    return pl.Series(ticks, dtype=pl.Int64), unit


def _zone(moments: Sequence[Any], name: str, notes: list[str]) -> str | None:
    if moments[0].tzinfo is None:
        return None
    zone, *others = {getattr(moment.tzinfo, "zone", None) for moment in moments}
    if zone and not others:
        return str(zone)
    notes.append(f"The moments in {name!r} have offsets or several zones, and are read in UTC.")
    return "UTC"


def _lists(values: Sequence[Any], name: str, notes: list[str]) -> pl.Series:
    import pyarrow

    items = _typed([item for value in values for item in value or ()], name, notes)
    lists = pyarrow.LargeListArray.from_arrays(
        list(itertools.accumulate((len(value or ()) for value in values), initial=0)),
        items.to_arrow(),
        mask=pyarrow.array([value is None for value in values], pyarrow.bool_()),
    )
    return pl.Series(lists)


def _text(value: Any) -> str:
    """ISO 8601 for times, hexadecimal for bytes, and JSON for the rest."""
    plain = _plain(value)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _plain(value: Any) -> Any:
    if hasattr(value, "iso_format"):
        return value.iso_format()
    if hasattr(value, "srid"):
        return {"srid": value.srid, **dict(zip("xyz", value, strict=False))}
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "to_native"):
        return value.to_native()
    return value if isinstance(value, str | int | float | None) else str(value)
