"""Boxes that take edges, segments or segmentation links as the vertices of a new graph."""

from dataclasses import replace

from kiteboxes.boxes.declare import Category, box
from kiteboxes.boxes.shared.edges import edges_as_vertices
from kiteboxes.state import Graph, Segmentation, graph_table


@box("Take edges as vertices", Category.WORKFLOW)
def take_edges_as_vertices(graph: Graph) -> Graph:
    """Makes a graph with one vertex per edge, and no edges or segmentations.

    The attributes of an edge and of its two ends become `edge_x`, `src_x` and `dst_x`. Graph
    attributes stay. Graph rejoin can bring results back to the edges. In an undirected graph,
    the earlier of the two vertices counts as the source.
    """
    return edges_as_vertices(graph)


@box("Take segmentation as base graph", Category.WORKFLOW)
def take_segmentation_as_base_graph(graph: Segmentation) -> Graph:
    """Makes a segmentation the whole graph, with its own edges, attributes and segmentations."""
    return replace(graph.segments, links=None)


@box("Take segmentation links as base graph", Category.WORKFLOW)
def take_segmentation_links_as_base_graph(graph: Segmentation) -> Graph:
    """Makes a graph with one vertex for each membership of a vertex in a segment.

    The vertex's attribute `x` becomes `base_x`, and the segment's becomes `segment_x`. The new
    graph has no edges, segmentations or graph attributes.
    """
    links = graph_table(graph.base, f"{graph.name}.belongs_to")
    return Graph(links.rows, links.columns)
