"""Small graphs with a segmentation, for tests."""

from dataclasses import replace

import polars as pl
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.metagraph import EdgeBundle
from tests.graphs import graph, multigraphs, table


@kb.box()
def given_segmentation(base: kb.Graph, segments: kb.Graph, links: kb.Table, name: str) -> kb.Graph:
    src, dst = (
        ops.derive_positions(pl.col("end"), links.rows, side.vertices, end=links[end])
        for end, side in (("member", base), ("segment", segments))
    )
    return base.with_segmentation(name, replace(segments, links=EdgeBundle(src, dst)))


def segment(base, name, segments, links):
    """`base` with `segments` as a segmentation, linked by (member, segment) pairs."""
    frame = pl.DataFrame(links, {"member": pl.Int64, "segment": pl.Int64}, orient="row")
    return base.given_segmentation(segments, table(base.workspace, frame), name)


def segmented(ws, size, edges, count, links, vertex=None, edge=None, **attributes):
    """A graph with the segmentation `s` of `count` segments, whose attributes are `segment`."""
    segments = graph(ws, count, [], attributes.get("segment"))
    return segment(graph(ws, size, edges, vertex, edge), "s", segments, links)


def example_components(ws):
    """LynxKite's CC: the segments {Adam, Eve}, {Bob} and {Isolated Joe}."""
    return ws.create_example_graph().find_connected_components(
        name="cc", directions="require both directions"
    )


def links_of(handle, name, key="id"):
    """The (vertex id, segment key) of each link, in order."""
    return handle.to_polars(f"{name}.belongs_to", columns=["base_id", f"segment_{key}"]).rows()


@st.composite
def segmented_graphs(draw):
    """(size, edges, count, links) with overlaps, parallel links and empty segments."""
    size, edges = draw(multigraphs(most_vertices=6))
    link = st.tuples(st.integers(0, max(size - 1, 0)), st.integers(0, 2))
    return size, edges, 4, draw(st.lists(link, min_size=size, max_size=3 * size))
