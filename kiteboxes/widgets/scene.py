"""A view as shapes: every place, size, colour and label, for the browser and for pictures alike."""

import math
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kiteboxes.engine import Engine, Job
from kiteboxes.metagraph.identity import digest
from kiteboxes.state import View
from kiteboxes.widgets import scales
from kiteboxes.widgets.parts import asset

WIDTH, HEIGHT = 820, 440
"""The frame that a scene is fitted into, in pixels."""
LETTER_WIDTH, LINE_HEIGHT = 7, 15
LABEL_ZOOMS = [1, 2, 4, 8, 16, 32]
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
    """key, x, y, size, color, label, label_zoom (from which its label shows), segment."""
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

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "vertices": self.vertices.to_dict(as_series=False),
            "edges": self.edges.to_dict(as_series=False),
            "edgeOpacity": self.edge_opacity,
            "caption": self.caption,
            "directed": self.directed,
            "movable": self.movable,
            "legend": self.legend,
            "map": self.map and {"transform": self.map, "outline": asset("world.txt")},
            "frame": [WIDTH, HEIGHT],
        }


def build_scene(view: View, engine: Engine, job: Job) -> Scene:
    tables = [view.vertices, view.edges]
    if view.segments and view.links:
        tables += [view.segments.vertices, view.segments.edges, view.links]
    vertices, edges, *segmentation = engine.frames(tables, job)
    totals = [engine.count(rows, job) for rows in view.totals]
    room = WIDTH * (0.8 if view.segments else 1)
    places, transform = _fit(vertices["position"], view.layout, room)
    legend: list[scales.Legend] = []
    shapes = _vertex_shapes(vertices, view, legend).with_columns(places).with_columns(segment=False)
    lines = _edge_shapes(edges, view, legend)
    if "color" in vertices and "items" in legend[0] and "edge_color" not in edges:
        # An edge within a category takes its colour, which makes the categories easier to see.
        here, there = (shapes["color"].gather(lines[end]) for end in ("src", "dst"))
        lines = lines.with_columns(color=pl.when(here == there).then(here).otherwise("color"))
    if view.segments and view.links:
        segments, between, links = segmentation
        beside = _vertex_shapes(segments, view.segments, [])
        level = (pl.int_range(pl.len()) + 0.5) / pl.len() * HEIGHT
        beside = beside.with_columns(x=float(WIDTH), y=level, segment=True)
        inner = _edge_shapes(between, view.segments, [])
        links = links.with_columns(pl.col("dst") + shapes.height)
        links = links.with_columns(
            width=0.6, color=beside["color"].gather(links["dst"] - shapes.height), link=True
        )
        lines = pl.concat([lines, inner.with_columns(pl.col("src", "dst") + shapes.height), links])
        shapes = pl.concat([shapes, beside])
    if view.layout == "grid":
        shapes = pl.concat([shapes, _ticks(vertices.with_columns(places))], how="diagonal")
    shapes = _pin(shapes, view).with_columns(pl.col("x", "y", "size").round(2))
    return Scene(
        digest([entity.id for entity in view.entities()]),
        shapes.with_columns(label_zoom=_label_zooms(shapes)),
        lines,
        _caption(view, vertices.height, int(edges["count"].sum()), *totals),
        view.directed,
        view.layout == "free",
        legend,
        transform if view.layout == "map" else None,
    )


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


def _vertex_shapes(frame: pl.DataFrame, view: View, legend: list[scales.Legend]) -> pl.DataFrame:
    plain = min(26.0, max(4.0, 130 / math.sqrt(frame.height + 1)))
    size: Any = pl.lit(plain)
    color: Any = pl.lit(scales.CATEGORICAL[0])
    if "color" in frame:
        color, entry = scales.colors(frame["color"], view.titles["color"])
        legend.append(entry)
    if "size" in frame:
        size, entry = scales.sizes(
            frame["size"], view.titles["size"], max(3, plain * 0.55), 14 + plain * 1.2
        )
        legend.append(entry)
    label = (
        pl.col("label").str.slice(0, LONGEST_LABEL) if "label" in frame else pl.lit(None, pl.String)
    )
    return frame.select("key", size=size, color=color, label=label)


def _edge_shapes(frame: pl.DataFrame, view: View, legend: list[scales.Legend]) -> pl.DataFrame:
    plain = 1.6 if frame.height < 200 else 0.7
    width: Any = pl.lit(plain)
    color: Any = pl.lit(EDGE_COLOR)
    if "edge_color" in frame:
        color, entry = scales.colors(frame["edge_color"], view.titles["edge_color"])
        legend.append(entry)
    if "width" in frame:
        width, entry = scales.widths(frame["width"], view.titles["width"], plain * 0.6, plain * 4.5)
        width = width.round(1)
        legend.append(entry)
    return frame.select("src", "dst", width=width, color=color, link=False)


def _ticks(buckets: pl.DataFrame) -> pl.DataFrame:
    """Labels below the columns and left of the rows of a grid, as vertices without a size."""
    below = buckets.select(label="x_label", x="x", y=pl.col("y").max() + 60)
    left = buckets.select(label="y_label", x=pl.col("x").min() - 110, y=pl.col("y") + 9)
    ticks = pl.concat([below, left]).unique(maintain_order=True)
    return ticks.with_columns(key=pl.lit(""), size=0.01, color=pl.lit(EDGE_COLOR), segment=True)


def _pin(shapes: pl.DataFrame, view: View) -> pl.DataFrame:
    pins = [(key, *place) for key, place in view.pinned.items() if len(place) == 2]
    if not pins or view.layout != "free":
        return shapes
    pinned = pl.DataFrame(pins, {"key": pl.String, "x": pl.Float64, "y": pl.Float64}, orient="row")
    return shapes.update(pinned, on="key", maintain_order="left")


def _label_zooms(shapes: pl.DataFrame) -> pl.Series:
    """The least zoom at which each vertex is the largest around, so that labels never overlap."""
    rank = (
        pl.when(pl.col("label").is_not_null()).then(pl.col("size")).rank("ordinal", descending=True)
    )

    letters = shapes["label"].str.len_chars().quantile(0.8) or 1
    cell = 2 * LETTER_WIDTH * (letters + 1), 2 * LINE_HEIGHT

    def stands_out(zoom: int) -> pl.Expr:
        # Two labels that are closer than half a cell share a cell in one of four shifted grids.
        grids = [
            [
                (pl.col(axis) * zoom / size + shift).floor()
                for axis, size, shift in zip("xy", cell, shifts, strict=True)
            ]
            for shifts in [(0, 0), (0, 0.5), (0.5, 0), (0.5, 0.5)]
        ]
        return pl.all_horizontal(
            pl.col("rank") == pl.col("rank").min().over(grid) for grid in grids
        )

    zooms = [pl.when(pl.col("segment") | stands_out(zoom)).then(zoom) for zoom in LABEL_ZOOMS]
    return (
        shapes.with_columns(rank=rank).select(pl.coalesce(*zooms, 2 * LABEL_ZOOMS[-1])).to_series()
    )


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
