"""Turning attribute values into colours and sizes, with a legend for each."""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.drawing.labels import distinct_texts
from kiteboxes.state.vega_lite import RAMP
from kiteboxes.widgets.value_text import show_value

# After Paul Tol's colours for colour-blind readers. Each shows on a light page and a dark one.
CATEGORICAL = [
    "#0077bb",
    "#ee7733",
    "#009988",
    "#cc3311",
    "#aa4499",
    "#33bbee",
    "#ddaa33",
    "#7766dd",
    "#999933",
]
OTHER = "#8d96a3"
UNDEFINED = "#c9ced6"
MIXED = "#5f6875"
RAMP_STEPS = 64

Legend = dict[str, Any]


def colors(values: pl.Series, title: str, palette: pl.DataFrame | None) -> tuple[pl.Series, Legend]:
    """A ramp for numbers, unless they are a few whole ones; else a colour per frequent value.

    `palette` is one of `View.palettes`. The values themselves stand in where a snapshot has none.
    """
    if palette is None:
        counts = values.drop_nulls().rename("value").value_counts()
        palette = counts.sort("count", "value", descending=[True, False]).with_row_index("rank")
    if values.dtype.is_float() or (values.dtype.is_numeric() and palette.height > len(CATEGORICAL)):
        span = pl.concat([palette["low"], palette["high"]]) if "low" in palette else values
        share, low, high = _shares(values, span)
        ramp = _ramp().gather((share * (RAMP_STEPS - 1)).round().cast(pl.UInt32))
        return ramp.fill_null(UNDEFINED), {"title": title, "ramp": RAMP, "low": low, "high": high}
    top = palette.head(len(CATEGORICAL))
    # A value keeps the colour that it had before the graph was filtered. Others take those left.
    kept = dict(enumerate(CATEGORICAL))
    left = (color for rank, color in kept.items() if rank not in top["rank"])
    given = pl.Series([kept.get(rank) or next(left) for rank in top["rank"]], dtype=pl.String)
    known = top.select("value", color=given)
    joined = values.to_frame("value").join(known, "value", "left", maintain_order="left")
    others = joined.filter(pl.col("color").is_null())["value"].drop_nulls().n_unique()
    shown = known.filter(pl.col("color").is_in(joined["color"].implode()))
    items = [[color, show_value(value)] for value, color in shown.rows()]
    items += [[OTHER, f"{others:,} other{'s' * (others > 1)}"]] * bool(others)
    items += [[UNDEFINED, "undefined"]] * values.has_nulls()
    rest = pl.when(pl.col("value").is_null()).then(pl.lit(UNDEFINED)).otherwise(pl.lit(OTHER))
    return joined.select(pl.coalesce("color", rest)).to_series(), {"title": title, "items": items}


def sizes(values: pl.Series, title: str, small: float, large: float) -> tuple[pl.Series, Legend]:
    """Diameters whose areas grow evenly from the least value to the greatest."""
    share, low, high = _shares(values, values)
    diameters = (small**2 + share.fill_null(0) * (large**2 - small**2)).sqrt()
    return diameters, {"title": title, "sizes": [small, large], "low": low, "high": high}


def widths(values: pl.Series, title: str, thin: float, thick: float) -> tuple[pl.Series, Legend]:
    share, low, high = _shares(values, values)
    legend = {"title": title, "widths": [thin, thick], "low": low, "high": high}
    return thin + share.fill_null(0) * (thick - thin), legend


def _shares(values: pl.Series, span: pl.Series) -> tuple[pl.Series, str, str]:
    """Each value's place from 0 to 1 between the finite extremes of `span`, and those as text."""
    numbers, span = values.cast(pl.Float64).fill_nan(None), span.cast(pl.Float64)
    finite = span.filter(span.is_finite()).to_numpy()
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    share = ((numbers - low) / (high - low)).fill_nan(0.5).clip(0, 1)
    first, last = distinct_texts([low, high])
    return share, first, last


def _ramp() -> pl.Series:
    stops = np.array([list(bytes.fromhex(color[1:])) for color in RAMP])
    at = np.linspace(0, len(stops) - 1, RAMP_STEPS)
    mixed = np.stack([np.interp(at, range(len(stops)), channel) for channel in stops.T], axis=1)
    return pl.Series(["#" + bytes(step).hex() for step in mixed.round().astype(np.uint8)])
