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
    "#7766dd", "#b5446e", "#999933", "#999999",
]  # fmt: skip
"""Okabe and Ito's colours for colour-blind readers, then three more, and grey."""
RAMP = ["#7a4fc9", "#4a6fd0", "#2492a8", "#22a884", "#7ac143", "#e8c51c"]
"""Like viridis, without the ends that vanish on a dark page or on a light one."""
MOST_SVG_ROWS = 10_000
"""SVG follows a change of theme at once. A canvas does when it is next drawn, but is faster."""

_INK, _LINE = "currentColor", "#8c929c"
_TEXT = {"labelColor": _INK, "titleColor": _INK, "labelFontSize": 11, "titleFontSize": 12}
_LOOK = {
    "background": "transparent",
    "font": "system-ui, sans-serif",
    "view": {"continuousWidth": 480, "continuousHeight": 280, "stroke": None},
    "mark": {"color": "#2a86c7"},
    "text": {"color": _INK},
    "rule": {"color": _INK},
    "range": {"category": PALETTE, "ramp": RAMP, "heatmap": RAMP},
    "axis": {
        **_TEXT,
        "gridOpacity": 0.2,
        "gridColor": _LINE,
        "domainColor": _LINE,
        "tickColor": _LINE,
    },
    "legend": _TEXT,
    "header": _TEXT,
    "title": {"anchor": "start", "fontSize": 14, "color": _INK, "subtitleColor": _INK},
}
"""Text takes the colour of the page, so a chart suits a light theme and a dark one."""


def vega_lite(plot: Plot, rows: pl.DataFrame) -> dict[str, Any]:
    """Plain JSON values, to display under `MIME_TYPE`. `rows` is `plot.data`, fetched."""
    embedding = {"embedOptions": {"renderer": "svg" if rows.height <= MOST_SVG_ROWS else "canvas"}}
    document = _merged({"config": _LOOK, "usermeta": embedding}, plot.spec)
    document["$schema"] = "https://vega.github.io/schema/vega-lite/v5.json"
    if plot.caption:
        for text in rows[plot.caption].drop_nulls().head(1):
            note = {"orient": "bottom", "fontSize": 11, "fontWeight": "normal"}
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
