"""Boxes that copy edges between a base graph and its segmentation."""

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, box
from kiteboxes.boxes.shared.segment_links import chain
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Graph, Segmentation


@box("Copy edges to base graph", Category.USE_SEGMENTATION)
def copy_edges_to_base_graph(graph: Segmentation) -> Graph:
    """Replaces the base graph's edges with those of the segmentation, copied to their members.

    An edge S->T gives an edge from each member of S to each member of T, with its attributes. It
    runs partitioned. If the result cannot fit in memory, the error says how large it would be.
    """
    return graph.with_base(_carry(graph.segments, graph.links.reversed(), graph.base))


@box("Copy edges to segmentation", Category.USE_SEGMENTATION)
def copy_edges_to_segmentation(graph: Segmentation) -> Graph:
    """Replaces the segmentation's edges with those of the base graph, copied to their segments.

    An edge u->v gives an edge from each segment of u to each segment of v, with its attributes.
    Loops and parallel edges stay, so follow this with Merge parallel edges to get a summary graph.
    It runs partitioned.
    """
    return graph.with_segments(_carry(graph.base, graph.links, graph.segments))


def _carry(source: Graph, links: EdgeBundle, target: Graph) -> Graph:
    """Gives `target` a copy of each edge of `source` for every pair of links from its two ends."""
    half, first = chain(source.edges.reversed(), links, "edges")
    edges, second = chain(half.reversed(), links, "edges")
    attributes = ops.take_table(source.edge_table, ops.take(first, second)).columns
    return target.with_edges(edges, attributes, directed=source.directed)
