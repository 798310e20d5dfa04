"""The tasks of a density picture. Each partition of the edges draws its own part.

A picture is no entity, since each pan would then leave a result in the caches.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import polars as pl

from kiteboxes.io.pictures import pixels_to_png
from kiteboxes.kernels.columns import parts as columns
from kiteboxes.kernels.drawing.density import index, lines, shading, vertices
from kiteboxes.kernels.drawing.density.canvas import canvas_of
from kiteboxes.kernels.drawing.viewport import Extent, Viewport
from kiteboxes.metagraph import Attribute, EdgeBundle, Entity, Table
from kiteboxes.operations.aggregation import tally
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.tasks import Part, Tasks
from kiteboxes.runtime.placement import frugal

BYTES_PER_VERTEX = 48


@dataclass(frozen=True, eq=False)
class Condition:
    """A mask that each picture works out for itself, so that a slider leaves none in the caches."""

    table: Table
    test: pl.Expr | None = None

    def parts(self, tasks: Tasks) -> list[Part] | None:
        if self.test is None:
            return None
        schema = pl.Schema(self.table.schema)
        return [tasks.add(_tested, frame, schema, self.test) for frame in tasks.frames(self.table)]


def _tested(frame: pl.DataFrame, schema: pl.Schema, test: pl.Expr) -> pl.Series:
    return columns.typed(frame, schema).select(test).to_series()


@dataclass(frozen=True)
class Drawing:
    """A whole graph, as far as its density picture needs it."""

    position: Attribute
    """[x, y], or on a map [latitude, longitude]."""
    edges: EdgeBundle
    importance: Attribute | None = None
    """Vertices with greater numbers are chosen first. By default it is the degree."""
    vertex_color: Attribute | None = None
    """As 0xRRGGBB, in `UInt32`."""
    edge_color: Attribute | None = None
    """Likewise. By default it is the mean of the colours of the ends."""
    on_map: bool = False
    vertex_condition: Condition | None = None
    """Only vertices that pass are shown. Another `test` needs no new index."""
    edge_condition: Condition | None = None

    @cached_property
    def vertex_table(self) -> Table:
        importance = self.importance or derive(
            pl.col("a") + pl.col("b"),
            self.position.rows,
            a=tally(self.edges.src),
            b=tally(self.edges.dst),
        )
        color = {"color": self.vertex_color} if self.vertex_color else {}
        return Table.of(position=self.position, importance=importance, **color)

    @property
    def edge_table(self) -> Table:
        color = {"color": self.edge_color} if self.edge_color else {}
        return Table.of(src=self.edges.src, dst=self.edges.dst, **color)

    def entities(self) -> list[Entity]:
        tested = [each.table for each in (self.vertex_condition, self.edge_condition) if each]
        return [
            e for table in (self.vertex_table, self.edge_table, *tested) for e in table.entities()
        ]


@dataclass(frozen=True)
class Picture:
    png: bytes
    vertices: pl.DataFrame
    """The `row`, `x` and `y` of the most important vertices in view, in that order."""
    edges: pl.DataFrame
    """Those among them, as `src` and `dst` in `vertices`.

    Parallel edges are merged, and have the `row` of the first, and their `count`.
    """
    vertices_in_view: int
    edges_in_view: int
    """Those with an end in view."""
    edges_among: int
    """All between the `vertices`, also those that `edges` had no room for."""


class Prepared(NamedTuple):
    """What the domain holds between pictures."""

    points: Part
    partitions: list[Part]
    extent: Extent
    size: int


def prepare(tasks: Tasks, drawing: Drawing) -> Prepared:
    whole = tasks.add(columns.concat, tasks.frames(drawing.vertex_table))
    points = tasks.add_at(0, index.place, whole, drawing.on_map)
    layout = tasks.layout(drawing.edges.rows)
    frames = zip(tasks.frames(drawing.edge_table), layout.ranges, strict=True)
    partitions = [
        tasks.add_at(i, index.index_edges, points, frame, rows.start, layout.rows, drawing.on_map)
        for i, (frame, rows) in enumerate(frames)
    ]
    sizes = [tasks.add_at(part.home, _size, part) for part in partitions]
    extent, *held = tasks.fetch(
        [tasks.add_at(0, getattr, points, "extent"), *sizes], hold=[points, *partitions]
    )
    size = sum(held) + BYTES_PER_VERTEX * tasks.count(drawing.position.rows)
    return Prepared(points, partitions, extent, size)


def draw(
    tasks: Tasks,
    drawing: Drawing,
    prepared: Prepared,
    viewport: Viewport,
    *,
    dark: bool,
    most_vertices: int,
    most_edges: int,
    edges_in_a_crowd: bool,
    keep: Sequence[int],
) -> Picture:
    points, parts = prepared.points, prepared.partitions

    def on_each(function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Part]:
        calls = enumerate(zip(*arguments, strict=False))
        return [tasks.add_at(i, function, *each) for i, each in calls]

    def same(value: Any) -> list[Any]:
        return [value] * len(parts)

    conditions = drawing.vertex_condition, drawing.edge_condition
    vertex_masks, edge_masks = (each.parts(tasks) if each else None for each in conditions)
    mask = vertex_masks and tasks.add(columns.concat, vertex_masks)
    choice = tasks.add_at(0, vertices.choose, points, mask, viewport, most_vertices, tuple(keep))
    canvas = tasks.add_at(0, canvas_of, points, viewport)
    masks = edge_masks or same(None)
    shown = same(vertices.ALL_SHOWN)
    if vertex_masks or edge_masks:
        shown = on_each(vertices.shown_edges, parts, same(choice), masks)
    stride = index.sampling_stride(tasks.count(drawing.edges.rows), drawing.on_map)
    plan = tasks.add_at(
        0, lines.plan, on_each(lines.survey, parts, shown, same(canvas)), stride, canvas
    )
    inks = on_each(lines.draw, parts, shown, same(canvas), same(plan))
    while len(inks) > 1:
        inks = [*on_each(lines.add, inks[::2], inks[1::2]), *inks[len(inks) // 2 * 2 :]]
    dots = tasks.add_at(0, vertices.dots, points, choice, viewport)
    colored = bool(drawing.vertex_color), bool(drawing.vertex_color or drawing.edge_color)
    pixels = tasks.add_at(
        0, shading.shade, *inks, dots, canvas, plan, viewport.ratio, dark, *colored
    )
    png = tasks.add_at(0, pixels_to_png, pixels)
    scans = on_each(vertices.scan, parts, same(choice), shown, same(edges_in_a_crowd))
    picture = tasks.add_at(0, _picture, png, choice, scans, most_edges)
    return cast(Picture, tasks.fetch([picture])[0])


@frugal
def _size(part: index.Partition) -> int:
    return index.BYTES_PER_LINE * len(part.lines.ends)


def _picture(
    png: bytes, choice: vertices.Choice, scans: list[vertices.Scan], most_edges: int
) -> Picture:
    edges = vertices.edges_among(choice.vertices, scans)
    return Picture(
        png,
        choice.vertices,
        edges.head(most_edges),
        choice.in_view,
        sum(scan.in_view for scan in scans),
        int(edges["count"].sum()),
    )
