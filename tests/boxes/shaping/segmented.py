"""A graph whose segmentation has edges and a segmentation of its own."""

from dataclasses import replace

import polars as pl

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.metagraph import EdgeBundle
from tests.graphs import graph, table, values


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


LINKS = [(0, 0), (1, 0), (1, 1), (2, 1), (3, 2)]
INNER_LINKS = [(0, 0), (1, 0), (2, 1)]


def nested(ws):
    base = graph(ws, 4, [(0, 1), (1, 2), (2, 2), (0, 1)], {"n": [2, 1, 0, 1]}, {"w": [1, 2, 3, 4]})
    middle = graph(ws, 3, [(0, 1), (1, 2)], {"n": [1, 0, 2]}, {"w": [5, 6]})
    return segment(base, "s", segment(middle, "t", graph(ws, 2, []), INNER_LINKS), LINKS)


def links(handle, path):
    """The (member id, segment id) of each link, in order."""
    ends = (values(handle, f"{end}_id", f"{path}.belongs_to") for end in ("base", "segment"))
    return list(zip(*ends, strict=True))
