"""A view as shapes: every place, size, colour and label, for the browser and for pictures alike."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.engine import Engine, Job
from kiteboxes.metagraph.identity import digest
from kiteboxes.state import View
from kiteboxes.widgets.building_blocks import asset
from kiteboxes.widgets.drawing import scales

WIDTH, HEIGHT = 820, 440
"""The frame that a scene is fitted into, in pixels."""
LETTER_WIDTH, LINE_HEIGHT = 7, 15
LABEL_SPACING = 1.3
"""Labels keep this much apart, since they sit on vertices of different sizes."""
ALL_LABELS_ZOOM = 64
LABELS_AT_ONCE = 100
LONGEST_LABEL = 28
EDGE_COLOR = "#7c8796"
MAP_LIMIT = 85.0
SMALLEST_MAP = 12.0
"""In degrees: a closer view would show nothing of the outline."""


@dataclass
class Scene:
    id: str
    """Equal for scenes that differ only in pinned places."""
    vertices: pl.DataFrame
    """key, handle, x, y, size, color, label, label_zoom (from which its label shows), found, kind.

    `kind` is `vertex`, `segment`, or for the labels of a grid `column` or `row`.
    """
    edges: pl.DataFrame
    """src, dst, width, color, link."""
    caption: str
    directed: bool
    movable: bool
    legend: list[scales.Legend] = field(default_factory=list)
    map: tuple[float, float, float] | None = None
    """The scale, x and y that put the world's outline under the vertices."""

    @property
    def edge_opacity(self) -> float:
        return round(min(0.7, max(0.06, 9 / math.sqrt(self.edges.height + 1))), 2)

    @property
    def tick_gap(self) -> float:
        """How far the labels of a grid are from its outermost buckets' centers, in pixels."""
        return float(self.vertices["size"].to_numpy().max(initial=0)) / 2 + 10

    @property
    def upright_below(self) -> float:
        """The zoom below which the labels under a grid are turned, since they would overlap."""
        columns = self.vertices.filter(kind="column").sort("x")
        width = (pl.col("label").str.len_chars() + 1) * LETTER_WIDTH
        needed = (width + width.shift()) / 2 / pl.col("x").diff()
        return float(columns.select(needed.max()).item() or 0)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "vertices": self.vertices.drop("key").to_dict(as_series=False),
            "edges": self.edges.to_dict(as_series=False),
            "edgeOpacity": self.edge_opacity,
            "tickGap": self.tick_gap,
            "uprightBelow": self.upright_below,
            "caption": self.caption,
            "directed": self.directed,
            "movable": self.movable,
            "legend": self.legend,
            "map": self.map and {"transform": self.map, "outline": asset("world.txt")},
            "frame": [WIDTH, HEIGHT],
        }


def build_scene(view: View, engine: Engine, job: Job) -> Scene:
    vertices, edges = engine.frames([view.vertices, view.edges], job)
    totals = [engine.count(rows, job) for rows in view.totals]
    palettes = {role: engine.frame(table, job) for role, table in view.palettes.items()}
    room = WIDTH * (0.8 if view.segments else 1)
    places, transform = _fit(vertices["position"], view.layout, room)
    legend: list[scales.Legend] = []
    vertices = vertices.with_columns(identities(view, vertices["key"]))
    shapes = _vertex_shapes(vertices, view, palettes, legend).with_columns(
        *places, *vertices["key", "handle"], kind=pl.lit("vertex")
    )
    lines = _edge_shapes(edges, view, palettes, legend)
    if "color" in vertices and "items" in legend[0] and "edge_color" not in edges:
        # An edge within a category takes its colour, which makes the categories easier to see.
        here, there = (shapes["color"].gather(lines[end]) for end in ("src", "dst"))
        lines = lines.with_columns(color=pl.when(here == there).then(here).otherwise("color"))
    if view.segments and view.links:
        tables = [view.segments.vertices, view.segments.edges, view.links]
        segments, between, links = engine.frames(tables, job)
        own = {role: engine.frame(table, job) for role, table in view.segments.palettes.items()}
        entries: list[scales.Legend] = []
        beside = _vertex_shapes(segments, view.segments, own, entries)
        if "color" in vertices and own:
            more = (item for item in entries[0]["items"] if item[0] in scales.CATEGORICAL)
            legend[0]["items"] += [item for item in more if item not in legend[0]["items"]]
        elif "color" in vertices:
            beside = beside.with_columns(color=_shared_colors(shapes["color"], links, legend))
        level = (pl.int_range(pl.len()) + 0.5) / pl.len() * HEIGHT
        beside = beside.with_columns(x=float(WIDTH), y=level, kind=pl.lit("segment"))
        inner = _edge_shapes(between, view.segments, {}, [])
        links = links.with_columns(pl.col("dst") + shapes.height)
        links = links.with_columns(
            width=0.6, color=beside["color"].gather(links["dst"] - shapes.height), link=True
        )
        lines = pl.concat([lines, inner.with_columns(pl.col("src", "dst") + shapes.height), links])
        shapes = pl.concat([shapes, beside], how="diagonal")
    if view.layout == "grid":
        shapes = pl.concat([shapes, _ticks(vertices.with_columns(places))], how="diagonal")
    shapes = _pin(shapes, view).with_columns(pl.col("x", "y", "size").round(2))
    caption = _caption(view, vertices.height, int(edges["count"].sum()), *totals)
    return Scene(
        _scene_id(view),
        shapes.with_columns(label_zoom=_label_zooms(shapes)),
        lines,
        " · ".join(filter(None, [_matches(view, vertices), caption, view.note])),
        view.directed,
        view.layout == "free",
        legend,
        transform if view.layout == "map" else None,
    )


def identities(view: View, keys: pl.Series) -> pl.DataFrame:
    """Each vertex's `key` if no other has it, and the `handle` that the browser knows it by.

    A handle outlasts the scene only if it is made of the graph's key.
    """
    key = pl.when(pl.col("key").is_unique()).then("key")
    lasting = pl.lit(f"{view.titles['key']}=") + key if "key" in view.titles else None
    passing = pl.format(f"{_scene_id(view)} {{}}", pl.int_range(pl.len()))
    return keys.to_frame("key").select(key=key, handle=pl.coalesce(lasting, passing))


def _scene_id(view: View) -> str:
    return digest([view.titles.get("key"), *(entity.id for entity in view.entities())])


def _fit(
    position: pl.Series, layout: str, width: float
) -> tuple[pl.DataFrame, tuple[float, float, float]]:
    first, second = (position.list.get(i).cast(pl.Float64) for i in (0, 1))
    x, y = first, second
    if layout == "map":  # Mercator, in degrees of longitude, as the outline is.
        latitude = first.clip(-MAP_LIMIT, MAP_LIMIT).to_frame().select(pl.first().radians())
        x, y = second, latitude.select(-pl.first().tan().arcsinh().degrees()).to_series()
    ends = [(a.min(), a.max()) if len(a) else (0.0, 0.0) for a in (x.to_numpy(), y.to_numpy())]
    least = SMALLEST_MAP if layout == "map" else 1e-12
    scale_x, scale_y = (
        room / max(b - a, least) for (a, b), room in zip(ends, (width, HEIGHT), strict=True)
    )
    if layout != "grid":
        scale_x = scale_y = min(scale_x, scale_y)
    left = width / 2 - sum(ends[0]) / 2 * scale_x
    top = HEIGHT / 2 - sum(ends[1]) / 2 * scale_y
    places = pl.DataFrame({"x": x * scale_x + left, "y": y * scale_y + top})
    return places, (float(scale_x), float(left), float(top))


def _vertex_shapes(
    frame: pl.DataFrame, view: View, palettes: dict[str, pl.DataFrame], legend: list[scales.Legend]
) -> pl.DataFrame:
    plain = min(26.0, max(4.0, 130 / math.sqrt(frame.height + 1)))
    size: Any = pl.lit(plain)
    # Beside coloured edges, the first colour would read as one of their values.
    color: Any = pl.lit(scales.OTHER if "edge_color" in view.titles else scales.CATEGORICAL[0])
    if "color" in frame:
        color, entry = scales.colors(frame["color"], view.titles["color"], palettes.get("color"))
        legend.append(entry)
    if "size" in frame:
        size, entry = scales.sizes(
            frame["size"], view.titles["size"], max(3, plain * 0.55), 14 + plain * 1.2
        )
        legend.append(entry)
    label = pl.col("label") if "label" in frame else pl.lit(None, pl.String)
    cut = label.str.head(LONGEST_LABEL - 1) + "…"
    label = pl.when(label.str.len_chars() > LONGEST_LABEL).then(cut).otherwise(label)
    shapes = frame.with_columns(
        size=size, color=color, label=label, found="found" if "found" in frame else False
    )
    return shapes["size", "color", "label", "found"]


def _shared_colors(
    colors: pl.Series, links: pl.DataFrame, legend: list[scales.Legend]
) -> pl.Series:
    """For each segment, the colour that all its members have, or else one that says they differ."""
    color = pl.col("color")
    shared = pl.when(color.n_unique() == 1).then(color.first()).otherwise(pl.lit(scales.MIXED))
    members = links.with_columns(color=colors.gather(links["src"]))
    segments = members.group_by("dst").agg(shared).sort("dst")["color"]
    if scales.MIXED in segments:
        legend.append({"title": "segments", "items": [[scales.MIXED, "members differ"]]})
    return segments


def _edge_shapes(
    frame: pl.DataFrame, view: View, palettes: dict[str, pl.DataFrame], legend: list[scales.Legend]
) -> pl.DataFrame:
    plain = 1.6 if frame.height < 200 else 0.7
    width: Any = pl.lit(plain)
    color: Any = pl.lit(EDGE_COLOR)
    if "edge_color" in frame:
        color, entry = scales.colors(
            frame["edge_color"], view.titles["edge_color"], palettes.get("edge_color")
        )
        legend.append(entry)
    if "width" in frame:
        width, entry = scales.widths(frame["width"], view.titles["width"], plain * 0.6, plain * 4.5)
        width = width.round(1)
        legend.append(entry)
    return frame.select("src", "dst", width=width, color=color, link=False)


def _ticks(buckets: pl.DataFrame) -> pl.DataFrame:
    """Labels below the columns and left of the rows of a grid, as vertices without a size."""
    below = buckets.select(label="x_label", x="x", y=pl.col("y").max(), kind=pl.lit("column"))
    left = buckets.select(label="y_label", x=pl.col("x").min(), y="y", kind=pl.lit("row"))
    ticks = pl.concat([below, left]).unique(maintain_order=True).filter(pl.col("label") != "")
    return ticks.with_columns(size=0.01, color=pl.lit(EDGE_COLOR), found=False)


def _pin(shapes: pl.DataFrame, view: View) -> pl.DataFrame:
    pins = [(key, *place) for key, place in view.pinned.items() if len(place) == 2]
    if not pins or view.layout != "free":
        return shapes
    pinned = pl.DataFrame(pins, {"key": pl.String, "x": pl.Float64, "y": pl.Float64}, orient="row")
    return shapes.update(pinned, on="key", maintain_order="left")


def _label_zooms(shapes: pl.DataFrame) -> pl.Series:
    """The least zoom at which each label is clear of all that matter more."""
    labelled = shapes.with_row_index().filter(
        pl.col("label").is_not_null(), pl.col("kind").is_in(["vertex", "segment"])
    )
    ranked = labelled.sort(
        "found", pl.col("kind") == "segment", "size", descending=True, maintain_order=True
    )
    half = (pl.col("label").str.len_chars() + 1) * LETTER_WIDTH / 2
    x, y, reach = ranked.select("x", "y", half).cast(pl.Float32).to_numpy().T
    zooms = np.zeros(shapes.height)
    for start in range(0, ranked.height, LABELS_AT_ONCE):
        own, above = np.s_[start : start + LABELS_AT_ONCE, None], np.s_[: start + LABELS_AT_ONCE]
        with np.errstate(divide="ignore"):
            beside = LABEL_SPACING * (reach[own] + reach[above]) / np.abs(x[own] - x[above])
            clear = np.minimum(beside, LABEL_SPACING * LINE_HEIGHT / np.abs(y[own] - y[above]))
        zooms[ranked["index"][own[0]]] = np.tril(clear, start - 1).max(axis=1)
    return pl.Series(zooms.clip(max=ALL_LABELS_ZOOM).round(3))


def _matches(view: View, vertices: pl.DataFrame) -> str:
    if "found" not in vertices:
        return ""
    found = int(vertices["found"].sum())
    counted = {0: "No match", 1: "1 match"}.get(found, f"{found:,} matches")
    return f"{counted} for “{view.titles['found']}”"


def _caption(view: View, vertices: int, edges: int, all_vertices: int, all_edges: int) -> str:
    def part(shown: int, total: int, noun: str) -> str:
        return f"all {total:,} {noun}" if shown == total else f"{shown:,} of {total:,} {noun}"

    if view.layout == "grid":
        axes = "".join(
            f" · {view.titles[a]} goes {way}"
            for a, way in (("x", "across"), ("y", "up"))
            if view.titles[a]
        )
        return f"{all_vertices:,} vertices and {all_edges:,} edges in {vertices:,} buckets{axes}"
    return (
        f"Showing {part(vertices, all_vertices, 'vertices')} and {part(edges, all_edges, 'edges')}"
    )
