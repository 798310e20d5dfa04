"""The part of a graph that is to be drawn, with its attributes named by their visual roles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kiteboxes.metagraph import Entity, Table, VertexSet


@dataclass(frozen=True)
class View:
    vertices: Table
    """Has a unique `key`, a `position`, and any of `label`, `color` and `size`."""
    edges: Table
    """Has `src` and `dst` (rows of `vertices`), `count`, and any of `width` and `edge_color`."""
    titles: Mapping[str, str]
    """For the legend: the attribute behind each role."""
    details: Table
    """On the rows of `vertices`: what to show for the one under the pointer."""
    totals: tuple[VertexSet, VertexSet]
    """All vertices and edges of the graph, shown or not."""
    layout: str = "free"
    """`free`, `grid`, or `map`, where `position` is [latitude, longitude]."""
    directed: bool = True
    pinned: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Places that vertices were dragged to, by key."""
    segments: View | None = None
    """A segmentation to draw beside the graph. Its vertices have no position."""
    links: Table | None = None
    """Has `src` in `vertices` and `dst` in the vertices of `segments`."""

    def entities(self) -> list[Entity]:
        beside = (
            self.segments.entities() + self.links.entities() if self.segments and self.links else []
        )
        return [*self.vertices.entities(), *self.edges.entities(), *self.totals, *beside]
