"""Boxes that combine segmentations, grow one, merge its parallel links, or pull it one level up."""

from typing import cast

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, SegmentationName, box
from kiteboxes.boxes.shared.directions import (
    Direction,
    NeighborDirection,
    distinct_edges,
    seen_from,
)
from kiteboxes.boxes.shared.edges import concat_edges
from kiteboxes.boxes.shared.segment_links import UpdateSize, chain, relinked
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations.spans import matches
from kiteboxes.state import Graph, Segmentation, standard_segments


@box("Combine segmentations", Category.BUILD_SEGMENTATION)
def combine_segmentations(
    graph: Graph, *, segmentations: list[SegmentationName], name: Name = "combined"
) -> Graph:
    """Intersects several segmentations.

    There is a new segment for each combination of one segment from every segmentation, if those
    have members in common. The common members are its members. The new segments are ordered by
    their segment in the first segmentation, then in the second, and so on. They get `id`, `size`,
    and the attributes of those segments as `<segmentation>_<attribute>`. It runs partitioned.

    Args:
        segmentations: At least two segmentations to intersect.
        name: The new segmentation.
    """
    parts = {chosen: graph.segmentations[chosen] for chosen in segmentations}
    if len(parts) < 2:
        raise KiteboxesError("Choose at least two different segmentations to combine.")
    first, *others = (part.parent_links for part in parts.values())
    member, chosen = first.src, [first.dst]
    for links in others:
        pairs = matches(member, links.src, "links")
        member = ops.take(member, pairs.src)
        chosen = [*(ops.take(c, pairs.src) for c in chosen), ops.take(links.dst, pairs.dst)]
    groups = ops.group(chosen)
    segments = standard_segments(distinct_edges(EdgeBundle(member, groups.members[0])))
    for (prefix, part), key in zip(parts.items(), groups.keys, strict=True):
        copies = ops.take_table(part.vertex_table, cast(Positions, key)).prefixed(f"{prefix}_")
        segments = segments.with_vertex_attributes(copies.columns)
    return graph.with_segmentation(name, segments)


_EDGES_TO: dict[NeighborDirection, Direction] = {
    "in-neighbors": "incoming edges",
    "out-neighbors": "outgoing edges",
    "all neighbors": "all edges",
}


@box("Grow segmentation", Category.USE_SEGMENTATION)
def grow_segmentation(
    graph: Segmentation,
    *,
    direction: NeighborDirection = "in-neighbors",
    update_size: UpdateSize = True,
) -> Graph:
    """Adds to each segment the neighbors of its members.

    Afterwards each member has exactly one link to its segment. Weights play no part. It runs
    partitioned.

    Args:
        direction: Which neighbors join. "Symmetric" takes those with an edge both ways.
    """
    # The links are made distinct below, so parallel edges need not be merged first.
    steps = seen_from(graph.base, _EDGES_TO.get(direction, direction)).edges
    new, _ = chain(steps.reversed(), graph.links, "links")
    both = concat_edges([graph.links, new])
    return graph.with_segments(relinked(graph.segments, distinct_edges(both), update_size))


@box("Merge parallel segmentation links", Category.USE_SEGMENTATION)
def merge_parallel_segmentation_links(
    graph: Segmentation, *, update_size: UpdateSize = True
) -> Graph:
    """Leaves one link between each vertex and each segment that it is in.

    The links are ordered by vertex, and then by segment. It runs partitioned.
    """
    return graph.with_segments(relinked(graph.segments, distinct_edges(graph.links), update_size))


@box("Pull segmentation one level up", Category.USE_SEGMENTATION)
def pull_segmentation_one_level_up(graph: Segmentation, *, update_size: UpdateSize = True) -> Graph:
    """Copies a segmentation of a segmentation to the graph above, under the same name.

    If people are in cities and cities are in countries, this puts the people in countries. Each
    vertex gets one link to each such segment. The original stays. It runs partitioned.
    """
    if len(graph.path) < 2:
        raise KiteboxesError(
            f"{graph.name!r} is at the top already. Apply this box to a segmentation of a "
            "segmentation, such as `.cities.countries`."
        )
    parent = Segmentation(graph.root, graph.path[:-1])
    links = distinct_edges(chain(parent.links, graph.links, "links")[0])
    pulled = relinked(graph.segments, links, update_size)
    return parent.with_base(parent.base.with_segmentation(graph.name, pulled))
