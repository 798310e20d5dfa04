"""Boxes that carry edges and links between the levels of a segmentation."""

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, box
from kiteboxes.boxes.shared.directions import NeighborDirection, distinct_edges, seen_from
from kiteboxes.boxes.shared.segment_links import chain, relinked, relinking
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Graph, Segmentation


@box("Copy edges to base graph", Category.USE_SEGMENTATION)
def copy_edges_to_base_graph(graph: Segmentation) -> Graph:
    """Replaces the base graph's edges with those of the segmentation, copied to their members.

    An edge S->T gives an edge from each member of S to each member of T, with its attributes. A
    result that cannot fit is refused with its size. It runs partitioned.
    """
    return graph.with_base(_carry(graph.segments, graph.links.reversed(), graph.base))


@box("Copy edges to segmentation", Category.USE_SEGMENTATION)
def copy_edges_to_segmentation(graph: Segmentation) -> Graph:
    """Replaces the segmentation's edges with those of the base graph, copied to their segments.

    An edge u->v gives an edge from each segment of u to each segment of v, with its attributes.
    Loops and parallel edges stay; Merge parallel edges then gives a summary graph. It runs
    partitioned.
    """
    return graph.with_segments(_carry(graph.base, graph.links, graph.segments))


@box("Grow segmentation", Category.USE_SEGMENTATION)
@relinking
def grow_segmentation(
    graph: Segmentation, *, direction: NeighborDirection = "in-neighbors", update_size: bool = True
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
@relinking
def merge_parallel_segmentation_links(graph: Segmentation, *, update_size: bool = True) -> Graph:
    """Leaves one link for each vertex and segment, in that order. It runs partitioned."""
    return graph.with_segments(relinked(graph.segments, distinct_edges(graph.links), update_size))


@box("Pull segmentation one level up", Category.USE_SEGMENTATION)
@relinking
def pull_segmentation_one_level_up(graph: Segmentation, *, update_size: bool = True) -> Graph:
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


def _carry(source: Graph, links: EdgeBundle, target: Graph) -> Graph:
    """`target` with the edges of `source`, each end moved along every link that it has."""
    half, first = chain(source.edges.reversed(), links, "edges")
    edges, second = chain(half.reversed(), links, "edges")
    attributes = ops.take_table(source.edge_table, ops.take(first, second)).columns
    return target.with_edges(edges, attributes, directed=source.directed)
