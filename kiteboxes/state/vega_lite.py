"""A plot and its fetched rows, as one complete Vega-Lite document."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl
import polars.selectors as cs

from kiteboxes.state.results import Plot

MIME_TYPE = "application/vnd.vegalite.v5+json"
"""The newest that JupyterLab 4 draws. It ships Vega-Lite 5.6."""

PALETTE = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
    "#332288", "#882255", "#999933", "#999999",
]  # fmt: skip
"""Okabe and Ito's colours for colour-blind readers, then three of Paul Tol's, and grey."""

_TEXT = {"labelColor": "#444", "titleColor": "#222", "labelFontSize": 11, "titleFontSize": 12}
_LOOK = {
    "background": "white",
    "font": "system-ui, sans-serif",
    "view": {"continuousWidth": 480, "continuousHeight": 280, "stroke": None},
    "mark": {"color": PALETTE[0]},
    "range": {"category": PALETTE, "ramp": {"scheme": "viridis"}, "heatmap": {"scheme": "viridis"}},
    "axis": {**_TEXT, "gridColor": "#ececec", "domainColor": "#aaa", "tickColor": "#aaa"},
    "legend": _TEXT,
    "title": {"anchor": "start", "fontSize": 14},
}


def vega_lite(plot: Plot, rows: pl.DataFrame) -> dict[str, Any]:
    """Plain JSON values, to display under `MIME_TYPE`. `rows` is `plot.data`, fetched."""
    document = _merged({"config": _LOOK}, plot.spec)
    document["$schema"] = "https://vega.github.io/schema/vega-lite/v5.json"
    if plot.caption:
        for text in rows[plot.caption].drop_nulls().head(1):
            note = {"orient": "bottom", "fontSize": 11, "fontWeight": "normal", "color": "#666"}
            document.setdefault("title", {"text": text, **note})
        rows = rows.drop(plot.caption)
    # Browsers read a time without a zone as local, so it is shown as written. A bare date is not.
    plain = rows.with_columns(
        cs.date().dt.strftime("%Y-%m-%dT00:00:00"),
        cs.datetime().dt.strftime("%Y-%m-%dT%H:%M:%S%.3f"),
        cs.decimal().cast(pl.Float64),
        cs.duration().dt.total_seconds(fractional=True),
        cs.binary().bin.encode("hex"),
    )
    document.setdefault("data", {"values": json.loads(plain.write_json())})
    return document


def _merged(defaults: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**defaults, **chosen}
    for key in defaults.keys() & chosen.keys():
        if isinstance(defaults[key], Mapping) and isinstance(chosen[key], Mapping):
            merged[key] = _merged(defaults[key], chosen[key])
    return merged
