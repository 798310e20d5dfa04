"""The Vega-Lite of the standard charts. Their data has fixed column names, so any title works."""

import contextlib
from typing import Any

import polars as pl

Spec = dict[str, Any]
WIDTH = 520
LABELS_THAT_FIT = 41


def title(name: str) -> str:
    """Vega-Lite pastes titles into expressions without escaping them."""
    return " ".join(name.replace('"', "\N{FULLWIDTH QUOTATION MARK}").replace("\\", "/").split())


def measure(dtype: pl.DataType) -> Any:
    """Vega-Lite's type for a column."""
    if dtype.is_numeric():
        return "quantitative"
    return "temporal" if dtype in (pl.Date, pl.Datetime) else "ordinal"


def _altair() -> Any:
    """Imports Altair, and waits for pandas and Arrow if another thread is importing them.

    Altair looks for them in `sys.modules`, and fails if it finds them half imported.
    """
    import altair
    import pyarrow  # noqa: F401

    with contextlib.suppress(ModuleNotFoundError):
        import pandas  # noqa: F401
    return altair


def _chart() -> Any:
    """Layers made from one such chart leave their data to the top level."""
    alt = _altair()
    return alt.Chart(alt.NamedData(name="rows"))


def _without_data(chart: Any) -> Spec:
    spec = chart.to_dict(validate=False) | {"width": WIDTH}
    return {k: v for k, v in spec.items() if k not in ("$schema", "config", "data", "datasets")}


def bars(x: str, y: str, color: str | None = None, *, most: int, log_y: bool = False) -> Spec:
    # Options go by keyword, since each of Altair's chained setters takes a millisecond.
    alt = _altair()
    slanted = alt.Axis(labelAngle=-50, labelOverlap=most > LABELS_THAT_FIT)
    channels = [alt.X("x:O", title=title(x), sort=None, axis=slanted), alt.Y("y:Q", title=title(y))]
    if log_y:
        powers = alt.Axis(values=[0, *(10**i for i in range(13))], format=",.0f")
        channels[1] = alt.Y("y:Q", title=title(y), scale=alt.Scale(type="symlog"), axis=powers)
    if color is not None:
        order = alt.EncodingSortField("color order", "min")
        channels.append(alt.Color("color:N", title=title(color), sort=order))
        tooltips = [alt.Tooltip(each.shorthand, title=each["title"]) for each in channels]
        channels += [alt.Order("color order:Q"), tooltips]
    # Without `invalid`, a bar with no height would lose its place on the axis too.
    return _without_data(_chart().mark_bar(tooltip=True, invalid=None).encode(*channels))


def line(x: str, y: str, dtype: pl.DataType) -> Spec:
    alt = _altair()
    scale = alt.Scale(zero=False, nice=False) if dtype.is_numeric() else alt.Undefined
    axis = alt.Axis(labelOverlap=True)
    base = _chart().encode(alt.X("x", type=measure(dtype), title=title(x), scale=scale, axis=axis))
    band = base.mark_area(opacity=0.2).encode(alt.Y("low:Q", title=title(y)), alt.Y2("high"))
    mean = base.encode(alt.Y("y:Q", title=title(y)))
    # The dots show a value that has no neighbor to draw a line to.
    return _without_data(alt.layer(band, mean.mark_line(), mean.mark_circle(size=12, tooltip=True)))


def points(x: str, y: str, label: str | None) -> Spec:
    alt = _altair()
    scale = alt.Scale(zero=False)
    axes = [alt.X("x:Q", title=title(x), scale=scale), alt.Y("y:Q", title=title(y), scale=scale)]
    tips = [alt.Tooltip("label:N", title=title(label))] if label else []
    tips += [alt.Tooltip(axis.shorthand, title=axis["title"]) for axis in axes]
    shade = alt.Scale(type="log", domain=[1, 1000], range=[0.6, 1], clamp=True)
    stronger = alt.Opacity("count:Q", title="Rows", scale=shade, legend=None)
    base = _chart().encode(*axes)
    dots = base.mark_circle(size=28).encode(stronger, [*tips, alt.Tooltip("count:Q", title="Rows")])
    if not label:
        return _without_data(dots)
    names = base.mark_text(dy=-9, fontSize=10).encode(alt.Text("name:N"))
    return _without_data(dots + names.transform_filter("isValid(datum.name)"))


def roc() -> Spec:
    alt = _altair()
    base = _chart()
    curve = base.mark_line(tooltip=True).encode(
        alt.X("fpr:Q", title="False positive rate"),
        alt.Y("tpr:Q", title="True positive rate"),
        alt.Order("tpr:Q"),
    )
    chance = base.mark_line(color="#999", strokeDash=[4, 4], strokeWidth=1)
    return _without_data(chance.encode(x="fpr:Q", y="fpr:Q") + curve)
