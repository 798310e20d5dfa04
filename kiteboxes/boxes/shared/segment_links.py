"""Helpers for the links between vertices and their segments."""

from dataclasses import replace
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import SharedHelp
from kiteboxes.boxes.shared.directions import group_edges
from kiteboxes.metagraph import Attribute, EdgeBundle, Operation, Positions
from kiteboxes.operations.spans import matched
from kiteboxes.state import Graph, Segmentation, standard_segments

UpdateSize = Annotated[
    bool,
    SharedHelp(
        "Whether to update the segment attribute `size` to the new number of links. This applies "
        "only if `size` held the old number."
    ),
]


def relinked(segments: Graph, links: EdgeBundle, update_size: bool) -> Graph:
    """The segmentation with other links."""
    counted = segments.vertex_attributes.get("size") == ops.tally(segments.parent_links.dst)
    size = {"size": ops.tally(links.dst)} if counted and update_size else {}
    return replace(segments, links=links).with_vertex_attributes(size)


def chain(first: EdgeBundle, second: EdgeBundle, noun: str) -> tuple[EdgeBundle, Positions]:
    """Joins each a->b in `first` with each b->c in `second`, to give the edges a->c.

    It also returns the row in `first` that each came from. If the result cannot fit in memory,
    the error calls its rows `noun`.
    """
    origin, reached = matched(first.dst, second.src, second.dst, noun)
    return EdgeBundle(ops.take(first.src, origin), reached), origin


def find_in(edges: EdgeBundle, known: EdgeBundle) -> Positions:
    """For each of `edges`, the first of `known` with the same ends, or null."""
    _, (own, others) = group_edges(edges, known)
    return ops.take(ops.invert(others), own)


def partition(graph: Segmentation) -> Positions:
    """Each vertex's segment, or null if it has none. Overlapping segments are an error."""
    return graph.only_segment("This measure needs segments that do not overlap.")


def per_segment(
    graph: Segmentation, name: str, measure: pl.Expr, size: Attribute, **inputs: Attribute
) -> Graph:
    """Adds a segment attribute, undefined where `size` is 0."""
    defined = pl.when(pl.col("size") > 0).then(measure)
    values = ops.derive(defined, size.rows, size=size, **inputs)
    return graph.with_segments(graph.segments.with_vertex_attributes({name: values}))


def declared_segments(graph: Graph, op: Operation) -> Graph:
    """The output of a kernel that gives `segments`, and a `member` and `segment` for each link."""
    segments, links = op.vertex_set("segments"), op.vertex_set("links")
    member = op.positions("member", links, graph.vertices)
    return standard_segments(EdgeBundle(member, op.positions("segment", links, segments)))
