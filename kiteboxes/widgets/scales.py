"""Turning attribute values into colours and sizes, with a legend for each."""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.widgets.values import show_value

# Paul Tol's and Okabe and Ito's colours, which people with colour blindness can tell apart.
CATEGORICAL = [
    "#0077bb",
    "#ee7733",
    "#009988",
    "#cc3311",
    "#aa4499",
    "#33bbee",
    "#ddaa33",
    "#332288",
    "#999933",
]
VIRIDIS = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"]
OTHER = "#8d96a3"
UNDEFINED = "#c9ced6"
RAMP_STEPS = 64

Legend = dict[str, Any]


def colors(values: pl.Series, title: str) -> tuple[pl.Series, Legend]:
    """A ramp for numbers, unless they are a few whole ones; else a colour per frequent value."""
    few = values.n_unique() <= len(CATEGORICAL) and not values.dtype.is_float()
    if values.dtype.is_numeric() and not few:
        share, low, high = _shares(values)
        ramp = _ramp().gather((share * (RAMP_STEPS - 1)).round().cast(pl.UInt32))
        return ramp.fill_null(UNDEFINED), {
            "title": title,
            "ramp": VIRIDIS,
            "low": low,
            "high": high,
        }
    counts = values.drop_nulls().rename("value").value_counts()
    # Shorter texts first, so that segment 5 comes before segment 10.
    length = pl.col("value").str.len_chars() if values.dtype == pl.String else pl.col("value")
    ordered = counts.sort("count", length, "value", descending=[True, False, False])
    top = ordered["value"].head(len(CATEGORICAL))
    palette = CATEGORICAL[: len(top)]
    known = pl.DataFrame({"value": top, "color": pl.Series(palette, dtype=pl.String)})
    joined = values.to_frame("value").join(known, "value", "left", maintain_order="left")
    rest = pl.when(pl.col("value").is_null()).then(pl.lit(UNDEFINED)).otherwise(pl.lit(OTHER))
    items = [[color, show_value(value)] for value, color in known.rows()]
    items += [[OTHER, f"{counts.height - len(top):,} others"]] * (counts.height > len(top))
    items += [[UNDEFINED, "undefined"]] * values.has_nulls()
    return joined.select(pl.coalesce("color", rest)).to_series(), {"title": title, "items": items}


def sizes(values: pl.Series, title: str, small: float, large: float) -> tuple[pl.Series, Legend]:
    """Diameters whose areas grow evenly from the least value to the greatest."""
    share, low, high = _shares(values)
    diameters = (small**2 + share.fill_null(0) * (large**2 - small**2)).sqrt()
    return diameters, {"title": title, "sizes": [small, large], "low": low, "high": high}


def widths(values: pl.Series, title: str, thin: float, thick: float) -> tuple[pl.Series, Legend]:
    share, low, high = _shares(values)
    legend = {"title": title, "widths": [thin, thick], "low": low, "high": high}
    return thin + share.fill_null(0) * (thick - thin), legend


def _shares(values: pl.Series) -> tuple[pl.Series, str, str]:
    """Each value's place from 0 to 1 between the finite extremes, and those as text."""
    numbers = values.cast(pl.Float64).fill_nan(None)
    finite = numbers.filter(numbers.is_finite()).to_numpy()
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    share = ((numbers - low) / (high - low)).fill_nan(0.5).clip(0, 1)
    return share, _short(low), _short(high)


def _short(number: float) -> str:
    return f"{number:,.0f}" if 100 <= abs(number) < 1e15 else f"{number:.3g}"


def _ramp() -> pl.Series:
    stops = np.array([list(bytes.fromhex(color[1:])) for color in VIRIDIS])
    at = np.linspace(0, len(stops) - 1, RAMP_STEPS)
    mixed = np.stack([np.interp(at, range(len(stops)), channel) for channel in stops.T], axis=1)
    return pl.Series(["#" + bytes(step).hex() for step in mixed.round().astype(np.uint8)])
