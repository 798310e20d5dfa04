"""The part of a graph that is to be drawn, with its attributes named by their visual roles."""

from collections.abc import Mapping
from dataclasses import dataclass

from kiteboxes.metagraph import Entity, Table, VertexSet


@dataclass(frozen=True)
class View:
    vertices: Table
    """Has any of `label`, `color`, `size` and `position`."""
    edges: Table
    """Has `src` and `dst`, which are rows of `vertices`, and any of `width` and `edge_color`."""
    titles: Mapping[str, str]
    """For the legend: the attribute behind each role."""
    details: Table
    """On the rows of `vertices`: what to show for the one under the pointer."""
    all_vertices: VertexSet
    all_edges: VertexSet
    on_map: bool
    """`position` is [latitude, longitude]."""

    def entities(self) -> list[Entity]:
        shown = [*self.vertices.entities(), *self.edges.entities(), *self.details.entities()]
        return [*shown, self.all_vertices, self.all_edges]
