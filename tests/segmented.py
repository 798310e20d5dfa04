"""Small graphs with a segmentation, for tests."""

from dataclasses import replace

import polars as pl
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.metagraph import EdgeBundle
from tests.graphs import graph, multigraphs, table


@kb.box()
def given_segmentation(graph: kb.Graph, segments: kb.Graph, links: kb.Table) -> kb.Graph:
    src, dst = (
        ops.derive_positions(pl.col("x"), links.rows, side.vertices, x=links[name])
        for name, side in {"vertex": graph, "segment": segments}.items()
    )
    return graph.with_segmentation("s", replace(segments, links=EdgeBundle(src, dst)))


def segmented(ws, size, edges, count, links, vertex=None, edge=None, segment=None):
    """A graph with the segmentation `s` of `count` segments, and (vertex, segment) links."""
    rows = pl.DataFrame(links, {"vertex": pl.Int64, "segment": pl.Int64}, orient="row")
    return graph(ws, size, edges, vertex, edge).given_segmentation(
        graph(ws, count, [], segment), table(ws, rows)
    )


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
