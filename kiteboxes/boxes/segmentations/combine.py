"""The box that combines several segmentations into one."""

from typing import cast

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, SegmentationName, box
from kiteboxes.boxes.shared.directions import distinct_edges
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations.spans import matches
from kiteboxes.state import Graph, standard_segments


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
