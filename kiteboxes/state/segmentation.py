"""Segmentations: making the standard one, and the view that boxes about them work on."""

from dataclasses import dataclass

from kiteboxes import operations as ops
from kiteboxes.metagraph import Attribute, EdgeBundle
from kiteboxes.state.graph import Graph, complete_edges


@dataclass(frozen=True)
class Segmentation:
    """A segmentation with the graphs around it. A box that takes one returns the whole graph."""

    root: Graph
    path: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def base(self) -> Graph:
        return self.root.at(self.path[:-1])

    @property
    def segments(self) -> Graph:
        return self.root.at(self.path)

    @property
    def links(self) -> EdgeBundle:
        """From base vertices to segments."""
        return self.segments.parent_links

    def with_base(self, base: Graph) -> Graph:
        return self.root.replace_at(self.path[:-1], base)

    def with_segments(self, segments: Graph) -> Graph:
        return self.root.replace_at(self.path, segments)


def standard_segments(links: EdgeBundle) -> Graph:
    """The targets of `links` as a segmentation, with the attributes `id` and `size`."""
    attributes = {"id": ops.row_numbers(links.target), "size": ops.tally(links.dst)}
    return Graph(links.target, attributes, links=links)


def segments_by(label: Attribute) -> tuple[Graph, Attribute]:
    """A standard segmentation with one segment per label, ascending, and each segment's label."""
    groups = ops.group([label])
    links, _ = complete_edges(ops.own_positions(label.rows), groups.members[0])
    return standard_segments(links), groups.keys[0]
