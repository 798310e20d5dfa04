"""Reading timestamps from text, and moving between a zone's clock and the instant."""

import functools
import zoneinfo
from datetime import timedelta

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.sql.calling import where

MICROSECONDS_PER_DAY = 86_400_000_000
MOST_DAYS = 90_000_000
"""The most days before or after 1970. Polars' calendar ends a little further out."""

_DATE = r"^\d{4}(-\d\d?(-\d\d?"
_SECONDS = r":[0-5]?\d(\.\d*)?"
_ZONE = r"[+-]\d\d?(?::?\d\d)?|[A-Z][\w/+:-]*"
_ENDINGS = [" 00:00:00", ":00", ":00:00", "-01 00:00:00", "-01-01 00:00:00"]


def parse_date(text: pl.Series) -> pl.Series:
    """The month and the day may be missing. Whatever follows a space or a T is ignored."""
    valid = where(text.str.contains(_DATE + "([ T](?s:.*))?)?)?$"), text)
    days = valid.str.replace("(?s)[ T].*", "")
    return _completed(days, "%Y-%m-%d", ["-01", "-01-01"], pl.Date())


def parse_timestamp(text: pl.Series, zone: str | None) -> pl.Series:
    """Text without a zone of its own is on the clock of `zone`. None stands for UTC."""
    shape = rf"{_DATE}([ T]\d\d?(:\d\d?({_SECONDS} ?({_ZONE})?)?)?)?)?)?$"
    text = where(text.str.contains(shape), text)
    clock = _clock(text)
    if clock.null_count() == text.null_count():
        return localized(clock, zone)
    written, named = text.str.extract_groups(rf"^(.*?:\d+:\d+[.\d]*) ?({_ZONE})$").struct.unnest()
    instants = _in_utc(_clock(written), named)
    if zone:
        instants = instants.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    return localized(clock, zone).fill_null(instants)


def _clock(text: pl.Series) -> pl.Series:
    spaced = text.str.replace("T", " ", literal=True)
    return _completed(spaced, "%Y-%m-%d %H:%M:%S%.f", _ENDINGS, pl.Datetime("us"))


def _completed(
    text: pl.Series, form: str, endings: list[str], dtype: pl.Date | pl.Datetime
) -> pl.Series:
    """Parses each text as it is, or else with the first of the endings that completes it."""
    found = text.str.strptime(dtype, form, strict=False, cache=False)
    for ending in endings:
        if found.null_count() > text.null_count():
            rest = where(found.is_null(), text) + ending
            found = found.fill_null(rest.str.strptime(dtype, form, strict=False, cache=False))
    return found


def _in_utc(clock: pl.Series, zones: pl.Series) -> pl.Series:
    """Each zone is an offset, such as +09:00, or a name, such as Asia/Tokyo."""
    offsets = zones.str.replace("^(Z|UTC|GMT)$", "+0").str.replace("^(UTC|GMT)", "")
    sign, hours, minutes = offsets.str.extract_groups(r"^(.)(\d\d??):?(\d\d)?$").struct.unnest()
    ahead = (sign + "1").cast(pl.Int64, strict=False) * (
        hours.cast(pl.Int64) * 60 + minutes.cast(pl.Int64).fill_null(0)
    )
    instants = clock - (ahead * 60_000_000).cast(pl.Duration("us"))
    names = zones.filter(ahead.is_null()).drop_nulls().unique()
    for name in names.filter(names.is_in(_zone_names())) if len(names) else []:
        there = localized(where(zones == name, clock), name)
        instants = instants.fill_null(there.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
    return instants


@functools.cache
def _zone_names() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def localized(clock: pl.Series, zone: str | None, ambiguous: pl.Series | None = None) -> pl.Series:
    """The instants at which the zone's clock shows these times. A skipped time moves forward."""
    if zone is None:
        return clock
    choice = "earliest" if ambiguous is None else pl.lit(ambiguous)

    def placed(times: pl.Series) -> pl.Series:
        there = pl.lit(times).dt.replace_time_zone(zone, ambiguous=choice, non_existent="null")  # type: ignore[arg-type]
        return pl.select(there).to_series()

    instants, day = placed(clock), timedelta(days=1)
    if instants.null_count() > clock.null_count():
        return instants.fill_null(placed(clock - day) + day)
    return instants


def shift_calendar(moments: pl.Series, counts: pl.Series, unit: str) -> pl.Series:
    """Adds days (`d`) or months (`mo`). The time on the clock stays."""
    zone = getattr(moments.dtype, "time_zone", None)
    clock = moments.dt.replace_time_zone(None) if zone else moments
    ticks_per_day = 1 if moments.dtype == pl.Date else MICROSECONDS_PER_DAY
    days = counts.cast(pl.Float64) * (1 if unit == "d" else 31)
    _require_in_calendar(clock.to_physical() / ticks_per_day + days)
    if unit == "d":
        shifted = (clock.to_physical() + counts * ticks_per_day).cast(clock.dtype)
    elif counts.n_unique() == 1 and not counts.has_nulls():
        shifted = clock.dt.offset_by(f"{counts[0]}mo")
    else:
        shifted = pl.select(pl.lit(clock).dt.offset_by(pl.lit(counts.cast(pl.String) + "mo")))[:, 0]
    if not zone:
        return shifted
    in_summer = moments.dt.dst_offset().to_physical() != 0
    return localized(shifted, zone, where(in_summer, "earliest", "latest"))


def from_microseconds(counts: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Timestamps or intervals. NaN and infinity become null."""
    days = counts.cast(pl.Float64) / MICROSECONDS_PER_DAY
    _require_in_calendar(days.filter(days.is_finite()))
    return counts.cast(pl.Int64, strict=False).cast(dtype)


def _require_in_calendar(days: pl.Series) -> None:
    if (days.abs() > MOST_DAYS).any():
        raise KiteboxesError(
            "A date, timestamp or interval would be beyond 240,000 years. Check the unit of the "
            "number that it is made from."
        )
