"""What the segmentation boxes share in working with links."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.directions import group_edges
from kiteboxes.metagraph import Attribute, EdgeBundle, Positions
from kiteboxes.operations.spans import matched
from kiteboxes.state import Graph, Segmentation

F = TypeVar("F", bound=Callable[..., Any])

_UPDATE_SIZE_HELP = """
    update_size: Whether `size`, if it is the count of each segment's links, is counted anew."""


def relinking(function: F) -> F:
    """Adds `update_size` to the `Args:` that end a box's docstring."""
    own = inspect.getdoc(function) or ""
    function.__doc__ = own + "\n\nArgs:" * ("\nArgs:" not in own) + _UPDATE_SIZE_HELP
    return function


def relinked(segments: Graph, links: EdgeBundle, update_size: bool) -> Graph:
    counted = segments.vertex_attributes.get("size") == ops.tally(segments.parent_links.dst)
    size = {"size": ops.tally(links.dst)} if counted and update_size else {}
    return replace(segments, links=links).with_vertex_attributes(size)


def chain(first: EdgeBundle, second: EdgeBundle, noun: str) -> tuple[EdgeBundle, Positions]:
    """An edge a->c for each a->b in `first` and b->c in `second`, and its row in `first`."""
    origin, reached = matched(first.dst, second.src, second.dst, noun)
    return EdgeBundle(ops.take(first.src, origin), reached), origin


def find_in(edges: EdgeBundle, known: EdgeBundle) -> Positions:
    """For each of `edges`, the first of `known` with the same ends, or null."""
    _, (own, others) = group_edges(edges, known)
    return ops.take(ops.invert(others), own)


def where(edges: EdgeBundle, condition: pl.Expr, **inputs: Attribute) -> Positions:
    """The edges that meet a condition, which sees their ends as `src` and `dst`."""
    return ops.select(ops.derive(condition, edges.rows, src=edges.src, dst=edges.dst, **inputs))


def partition(graph: Segmentation) -> Positions:
    """Each vertex's segment, or null, for a measure that has no meaning if segments overlap."""
    return graph.only_segment("This measure needs segments that do not overlap.")


def per_segment(
    graph: Segmentation, name: str, measure: pl.Expr, size: Attribute, **inputs: Attribute
) -> Graph:
    """Adds a segment attribute, undefined where `size` is 0."""
    defined = pl.when(pl.col("size") > 0).then(measure)
    values = ops.derive(defined, size.rows, size=size, **inputs)
    return graph.with_segments(graph.segments.with_vertex_attributes({name: values}))
