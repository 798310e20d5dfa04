"""Boxes that grow a segmentation, merge its parallel links, or pull it one level up."""

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, box
from kiteboxes.boxes.shared.directions import NeighborDirection, distinct_edges, seen_from
from kiteboxes.boxes.shared.segment_links import UpdateSize, chain, relinked
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Graph, Segmentation


@box("Grow segmentation", Category.USE_SEGMENTATION)
def grow_segmentation(
    graph: Segmentation,
    *,
    direction: NeighborDirection = "in-neighbors",
    update_size: UpdateSize = True,
) -> Graph:
    """Adds to each segment the neighbors of its members.

    Afterwards each member has one link to it. Weights play no part. It runs partitioned.

    Args:
        direction: Which neighbors join. "Symmetric" takes those with an edge both ways.
    """
    repeated = {
        "in-neighbors": graph.base.edges.reversed(),
        "out-neighbors": graph.base.edges,
        "all neighbors": seen_from(graph.base, "all edges").edges,
    }
    direction = direction if graph.base.directed else "all neighbors"
    steps = repeated.get(direction) or seen_from(graph.base, direction).edges
    old, (new, _) = graph.links, chain(steps.reversed(), graph.links, "links")
    both = EdgeBundle(ops.concat([old.src, new.src]), ops.concat([old.dst, new.dst]))
    return graph.with_segments(relinked(graph.segments, distinct_edges(both), update_size))


@box("Merge parallel segmentation links", Category.USE_SEGMENTATION)
def merge_parallel_segmentation_links(
    graph: Segmentation, *, update_size: UpdateSize = True
) -> Graph:
    """Leaves one link for each vertex and segment, in that order. It runs partitioned."""
    return graph.with_segments(relinked(graph.segments, distinct_edges(graph.links), update_size))


@box("Pull segmentation one level up", Category.USE_SEGMENTATION)
def pull_segmentation_one_level_up(graph: Segmentation, *, update_size: UpdateSize = True) -> Graph:
    """Copies a segmentation of a segmentation to the graph above, under the same name.

    Each vertex is linked, once, to the segments that its segments are in. The original stays. It
    runs partitioned.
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
