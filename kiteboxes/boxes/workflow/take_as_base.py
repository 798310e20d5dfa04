"""Boxes that take a part of a graph as a graph of its own, and two that only serve the user."""

from dataclasses import replace
from typing import Annotated

from kiteboxes.boxes.declare import Category, Code, box
from kiteboxes.boxes.shared.directions import followed
from kiteboxes.operations.columnwise import require
from kiteboxes.state import Export, Graph, Segmentation, State, graph_table


@box("Take edges as vertices", Category.WORKFLOW)
def take_edges_as_vertices(graph: Graph) -> Graph:
    """Makes a graph with one vertex per edge, and no edges or segmentations.

    The attributes of an edge and of its two ends become `edge_x`, `src_x` and `dst_x`. Graph
    attributes stay. Graph rejoin can bring results back to the edges. Of an undirected edge,
    the earlier vertex counts as the source.
    """
    edges = graph.with_edges(followed(graph).edges, graph.edge_attributes)
    return graph.with_new_vertices(graph_table(edges, "edges"))


@box("Take segmentation as base graph", Category.WORKFLOW)
def take_segmentation_as_base_graph(graph: Segmentation) -> Graph:
    """Makes a segmentation the whole graph, with its own edges, attributes and segmentations."""
    return replace(graph.segments, links=None)


@box("Take segmentation links as base graph", Category.WORKFLOW)
def take_segmentation_links_as_base_graph(graph: Segmentation) -> Graph:
    """Makes a graph with one vertex for each membership of a vertex in a segment.

    The attributes of the two become `base_x` and `segment_x`. Nothing else stays.
    """
    links = graph_table(graph.base, f"{graph.name}.belongs_to")
    return Graph(links.rows, links.columns)


@box("Compute inputs", Category.WORKFLOW)
def compute_inputs(input: State) -> Export:
    """Computes all of its input when it is run, so that later boxes find the results ready."""
    return Export("the result cache", require(input.entities()))


@box("Comment", Category.WORKFLOW)
def comment(comment: Annotated[str, Code(language="markdown")] = "") -> None:
    """A note on the canvas.

    Args:
        comment: Its text, shown as it is.
    """
