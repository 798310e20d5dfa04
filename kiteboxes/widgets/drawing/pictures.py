"""Still pictures of views and of the canvas, as SVG: for export, and for saved notebooks."""

import html
import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import no_such
from kiteboxes.io.atomic import atomic_write
from kiteboxes.widgets.building_blocks import asset
from kiteboxes.widgets.drawing.scene import HEIGHT, LETTER_WIDTH, WIDTH, Scene

MARGIN = 50
LEGEND_WIDTH = 190
ARROWS_UP_TO = 500
BOX_WIDTH, BOX_HEIGHT = 200, 64
_NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_STATE_COLORS = {"done": "#1a9b5c", "error": "#d6453d", "running": "#e0a100", "idle": "#3b7ddd"}


def save(scene: Scene, path: Path) -> None:
    formats = {".svg": graph_svg, ".html": graph_html}
    if path.suffix.lower() not in formats:
        raise no_such("picture format", path.suffix, formats)
    with atomic_write(path) as draft:
        draft.write_text(formats[path.suffix.lower()](scene), "utf-8")


def graph_svg(scene: Scene) -> str:
    places = np.r_[scene.vertices.select("x", "y").to_numpy(), [[0, 0], [WIDTH, HEIGHT]]]
    (left, top), (right, bottom) = places.min(axis=0) - MARGIN, places.max(axis=0) + MARGIN
    ticks, left_of_grid, below_grid = _ticks(scene)
    left, bottom = left - left_of_grid, bottom + below_grid
    legend, legend_height = _legend(scene.legend)
    width, height = right - left + LEGEND_WIDTH * bool(legend), max(bottom - top, legend_height)
    drawing = f'<g id="graph">{_outline(scene)}{_edges(scene)}{_vertices(scene)}{ticks}</g>'
    panel = f'<rect width="{LEGEND_WIDTH}" height="{height}" fill="#fff"/>' * bool(legend)
    return _svg(
        (left, top, width, height),
        drawing
        + f'<g transform="translate({right} {top})">{panel}{legend}</g>'
        + _text(left + 12, top + height - 12, scene.caption, 'fill="#667"'),
    )


def graph_html(scene: Scene) -> str:
    """A page that needs no network. It pans and zooms, and names the vertex under the pointer."""
    return (
        '<!doctype html><meta charset="utf-8"><title>Graph</title>'
        "<style>body{margin:0}svg{width:100vw;height:99vh;cursor:grab;user-select:none}</style>"
        f'{graph_svg(scene)}<script type="module">{asset("standalone.js")}</script>'
    )


def canvas_svg(boxes: list[dict[str, Any]]) -> str:
    places = {box["id"]: (box["x"], box["y"]) for box in boxes}
    parts: list[str] = []
    for box in boxes:
        x, y = places[box["id"]]
        for source in (places[s] for s, _ in box["wires"].values() if s in places):
            start, level, end = (
                source[0] + BOX_WIDTH,
                source[1] + BOX_HEIGHT / 2,
                y + BOX_HEIGHT / 2,
            )
            curve = f"M{start} {level}C{start + 50} {level} {x - 50} {end} {x} {end}"
            parts.insert(0, f'<path d="{curve}" fill="none" stroke="#9aa4b2" stroke-width="2"/>')
        color = _STATE_COLORS.get(box["status"]["state"], "#9aa4b2")
        parts += [
            f'<rect x="{x}" y="{y}" width="{BOX_WIDTH}" height="{BOX_HEIGHT}" rx="10" fill="#fff" '
            f'stroke="#c9ced6"/>',
            f'<circle cx="{x + BOX_WIDTH}" cy="{y + BOX_HEIGHT / 2}" r="6" fill="{color}"/>',
            _text(x + 12, y + 27, box["title"][:28], 'font-weight="600" font-size="12"'),
            _text(x + 12, y + 46, box["summary"][:30], 'fill="#667"'),
        ]
    xs, ys = zip(*places.values(), strict=True) if places else ((0,), (0,))
    frame = (
        min(xs) - 20,
        min(ys) - 20,
        max(xs) - min(xs) + BOX_WIDTH + 40,
        max(ys) - min(ys) + BOX_HEIGHT + 40,
    )
    return _svg(frame, "".join(parts))


def _svg(frame: tuple[float, float, float, float], content: str) -> str:
    x, y, width, height = frame
    # The style sheet hides an output with this id while the live widget is there.
    return (
        '<svg id="kiteboxes-still" xmlns="http://www.w3.org/2000/svg" '
        f'viewBox="{x} {y} {width} {height}" width="{width}" height="{height}" '
        'font-family="system-ui,sans-serif" font-size="11" fill="#1f2933">'
        f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="#fff"/>{content}</svg>'
    )


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{html.escape(re.sub(_NOT_XML, " ", text))}</text>'


def _escaped(text: pl.Expr) -> pl.Expr:
    plain = text.str.replace_all(_NOT_XML, " ")
    return plain.str.replace_many({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def _joined(frame: pl.DataFrame, shape: pl.Expr) -> str:
    return str(frame.select(shape.str.join()).item())


def _outline(scene: Scene) -> str:
    if not scene.map:
        return ""
    scale, x, y = scene.map
    return (
        f'<path transform="translate({x} {y}) scale({scale})" d="{asset("world.txt")}" '
        f'fill="#eef1f5" stroke="#cfd6df" stroke-width="{0.7 / scale}"/>'
    )


def _edges(scene: Scene) -> str:
    shapes = scene.vertices.select("x", "y", "size")
    ends = [shapes[scene.edges[end]].select(pl.all().name.prefix(end)) for end in ("src", "dst")]
    x, y, to_x, to_y = pl.col("srcx"), pl.col("srcy"), pl.col("dstx"), pl.col("dsty")
    line = pl.format("M{} {}L{} {}", *(end.round(1) for end in (x, y, to_x, to_y)))
    radius = (pl.col("srcsize") / 2).round(1)
    path = (
        pl.when(pl.col("src") == pl.col("dst"))
        .then(pl.format("M{} {}a{} {} 0 1 1 .1 .1", x, y, radius, radius))
        .otherwise(line)
    )
    if scene.directed and scene.edges.height <= ARROWS_UP_TO:
        angle = pl.arctan2(y - to_y, x - to_x)
        tip_x, tip_y = (
            to_x + angle.cos() * pl.col("dstsize") / 2,
            to_y + angle.sin() * pl.col("dstsize") / 2,
        )
        wing = [
            (tip + turn(angle + side) * 8).round(1)
            for side in (-0.4, 0.4)
            for tip, turn in ((tip_x, pl.Expr.cos), (tip_y, pl.Expr.sin))
        ]
        arrow = pl.format(
            "M{} {}L{} {} {} {}", *wing[:2], tip_x.round(1), tip_y.round(1), *wing[2:]
        )
        path = (
            pl.when(pl.col("link") | (pl.col("src") == pl.col("dst")))
            .then(path)
            .otherwise(path + arrow)
        )
    lines = scene.edges.with_columns(*ends[0], *ends[1]).with_columns(
        path=pl.format('<path d="{}"/>', path)
    )
    groups = lines.group_by("color", "width", maintain_order=True).agg(pl.col("path").str.join())
    drawn = _joined(
        groups, pl.format('<g stroke="{}" stroke-width="{}">{}</g>', "color", "width", "path")
    )
    return f'<g fill="none" stroke-opacity="{scene.edge_opacity}">{drawn}</g>'


def _vertices(scene: Scene) -> str:
    shapes = scene.vertices.filter(pl.col("kind").is_in(["vertex", "segment"]))
    shapes = shapes.sort("found", "size", maintain_order=True)
    name = _escaped(pl.coalesce("label", "key", pl.lit("")))
    circle = '<circle cx="{}" cy="{}" r="{}" fill="{}"><title>{}</title></circle>'
    circles = _joined(shapes, pl.format(circle, "x", "y", pl.col("size") / 2, "color", name))
    ring = '<circle cx="{}" cy="{}" r="{}" fill="none" stroke="#f0428c" stroke-width="2"/>'
    circles += _joined(shapes.filter("found"), pl.format(ring, "x", "y", pl.col("size") / 2 + 3))
    above = (pl.col("y") - pl.col("size") / 2 - 4).round(1)
    label = pl.format('<text x="{}" y="{}">{}</text>', "x", above, _escaped(pl.col("label")))
    labels = _joined(shapes.filter(pl.col("label_zoom") <= 1), label)
    return (
        f'<g stroke="#fff" stroke-width=".7">{circles}</g><g text-anchor="middle" stroke="#fff" '
        f'stroke-width="3" stroke-linejoin="round" paint-order="stroke">{labels}</g>'
    )


def _ticks(scene: Scene) -> tuple[str, float, float]:
    """The labels of a grid, and the room that they need to its left and below it."""
    rows, columns = (
        scene.vertices.filter(kind=kind)["x", "y", "label"].rows() for kind in ("row", "column")
    )
    left, below = (
        LETTER_WIDTH * max((len(label) for *_, label in ticks), default=0)
        for ticks in (rows, columns)
    )
    upright, gap = scene.upright_below > 1, scene.tick_gap
    parts = [_text(x - gap, y + 4, label, 'text-anchor="end"') for x, y, label in rows]
    for x, y, label in columns:
        turned = f'text-anchor="end" transform="rotate(-90 {x} {y + gap + 4})"'
        parts.append(_text(x, y + gap + 8, label, turned if upright else 'text-anchor="middle"'))
    return "".join(parts), max(left, below / 2), (below if upright else 0) + 24 * bool(columns)


def _legend(entries: list[dict[str, Any]]) -> tuple[str, int]:
    parts, y = [], 10
    for entry in entries:
        parts.append(_text(14, y := y + 26, entry["title"][:26], 'font-weight="600"'))
        if "items" in entry:
            rows = [(f'<circle r="5" fill="{color}"/>', label) for color, label in entry["items"]]
        elif "ramp" in entry:
            labels = [entry["low"], *[""] * (len(entry["ramp"]) - 2), entry["high"]]
            swatches = (
                f'<rect x="-6" y="-9" width="12" height="18" fill="{c}"/>' for c in entry["ramp"]
            )
            rows = list(zip(swatches, labels, strict=True))
        else:
            marks = [
                f'<circle r="{size / 2}" fill="none" stroke="#667"/>'
                for size in entry.get("sizes", [])
            ]
            marks += [
                f'<path d="M-9 0H9" stroke="#667" stroke-width="{w}"/>'
                for w in entry.get("widths", [])
            ]
            rows = list(zip(marks, [entry["low"], entry["high"]], strict=True))
        step = max([18, *map(round, entry.get("sizes", []))])
        for mark, label in rows:
            y += step
            parts.append(
                f'<g transform="translate(32 {y - 4})">{mark}</g>{_text(60, y, label[:20])}'
            )
        y += (step - 18) // 2
    return "".join(parts), y + 30
