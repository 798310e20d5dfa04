"""Boxes that make segments of the vertices that agree in an attribute."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Name,
    NumericVertexAttribute,
    Types,
    VertexAttribute,
    box,
    vertex_attribute,
)
from kiteboxes.boxes.shared.numbers import Positive
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.key_spellings import as_label
from kiteboxes.operations.spans import spans
from kiteboxes.state import Graph, segments_by

ListAttribute = Annotated[str, vertex_attribute(Types("vector", lambda t: isinstance(t, pl.List)))]

LARGEST_BUCKET = 2**62
X = pl.col("x")


@box("Segment by String attribute", Category.BUILD_SEGMENTATION)
def segment_by_string_attribute(
    context: Context, graph: Graph, *, attr: VertexAttribute, name: Name = "bucketing"
) -> Graph:
    """Makes a segment for each distinct value of an attribute, which can have any type.

    The segments are in the order of their values, and get `id`, `size` and the value. A vertex
    without a value is in no segment. It runs partitioned.

    Args:
        attr: The vertex attribute to group by.
        name: The new segmentation.
    """
    segments, label = segments_by(as_label(graph.vertex_attributes[attr], context.fetch))
    return graph.with_segmentation(name, segments.with_vertex_attributes({attr: label}))


@box("Segment by Vector attribute", Category.BUILD_SEGMENTATION)
def segment_by_vector_attribute(
    graph: Graph, *, attr: ListAttribute, name: Name = "bucketing"
) -> Graph:
    """Makes a segment for each distinct element of a vector attribute, such as a list of tags.

    The segments are in the order of their elements, and get `id`, `size` and the element. A vertex
    is linked once for each of its elements, so twice for a repeated one. It runs partitioned.

    Args:
        attr: The vertex attribute with the vectors.
        name: The new segmentation.
    """
    owner, element = ops.explode(graph.vertex_attributes[attr])
    segments, label = segments_by(element, owner)
    return graph.with_segmentation(name, segments.with_vertex_attributes({attr: label}))


@box("Segment by numeric attribute", Category.BUILD_SEGMENTATION)
def segment_by_numeric_attribute(
    context: Context,
    graph: Graph,
    *,
    attr: NumericVertexAttribute,
    interval_size: Positive,
    overlap: bool = False,
    name: Name = "bucketing",
) -> Graph:
    """Makes a segment for each interval of a numeric attribute that has a vertex in it.

    The intervals start at multiples of their size. The segments are in ascending order, and get
    `id`, `size`, `bottom` (included) and `top` (excluded). A vertex whose value is undefined is in
    no segment. Neither is one whose value is NaN or infinite, and those vertices are reported. It
    runs partitioned.

    Args:
        attr: The vertex attribute to group by.
        interval_size: The width of each interval.
        overlap: Starts an interval every half width, so that each vertex is in two.
        name: The new segmentation.
    """
    segments = _buckets(context, graph, attr, attr, interval_size, overlap)
    return graph.with_segmentation(name, segments)


@box("Segment by interval", Category.BUILD_SEGMENTATION)
def segment_by_interval(
    context: Context,
    graph: Graph,
    *,
    begin_attr: NumericVertexAttribute,
    end_attr: NumericVertexAttribute,
    interval_size: Positive,
    overlap: bool = False,
    name: Name = "bucketing",
) -> Graph:
    """Puts each vertex into all the intervals that its own range, such as a lifetime, touches.

    The segments are as in Segment by numeric attribute. A vertex that lacks either end is in no
    segment. Neither is one whose range is backwards or has a NaN or infinite end, and those
    vertices are reported. It runs partitioned.

    Args:
        begin_attr: The vertex attribute at which each range begins.
        end_attr: The vertex attribute at which it ends, inclusive.
        interval_size: The width of each interval.
        overlap: Starts an interval every half width.
        name: The new segmentation.
    """
    segments = _buckets(context, graph, begin_attr, end_attr, interval_size, overlap)
    return graph.with_segmentation(name, segments)


def bucket_of(value: pl.Expr, step: float) -> pl.Expr:
    """floor(value / step), or null where that is too large or not a number."""
    return _in_range((value.cast(pl.Float64) / step).floor())


def _in_range(bucket: pl.Expr) -> pl.Expr:
    narrow = bucket.cast(pl.Int64, strict=False)
    return pl.when(narrow.is_between(-LARGEST_BUCKET, LARGEST_BUCKET, "none")).then(narrow)


def _buckets(
    context: Context, graph: Graph, begin: str, end: str, width: float, overlap: bool
) -> Graph:
    """A segment for each interval that a vertex's range, from `begin` to `end`, touches."""
    ends = {"begin": graph.vertex_attributes[begin], "end": graph.vertex_attributes[end]}
    step = width / 2 if overlap else width
    whole = step.is_integer() and step < LARGEST_BUCKET
    # Integers are divided as integers, because floats would round large ones.
    exact = whole and all(attribute.dtype.is_integer() for attribute in ends.values())

    def bucket(name: str) -> pl.Expr:
        wide = pl.Int128 if ends[name].dtype in (pl.UInt64, pl.Int128) else pl.Int64
        x = pl.col(name)
        return _in_range(x.cast(wide) // int(step)) if exact else bucket_of(x, step)

    first = ops.derive(bucket("begin") - 1 if overlap else bucket("begin"), graph.vertices, **ends)

    def derive(expression: pl.Expr) -> Attribute:
        return ops.derive(expression, graph.vertices, **ends, first=first)

    forwards, count = pl.col("begin") <= pl.col("end"), bucket("end") - pl.col("first") + 1
    unusable = derive(forwards.is_not_null() & (~forwards | count.is_null()))
    reason = "its value is NaN or out of range" if begin == end else "its range is not valid"
    context.drop(reason, graph.vertex_table, unusable, all_may_go=True)
    if begin == end and not overlap:
        segments, label = segments_by(first)
    else:
        owner, number = spans(first, derive(pl.when(forwards).then(count)), "links")
        segments, label = segments_by(number, owner)

    def bound(steps: pl.Expr) -> Attribute:
        value = (steps.cast(pl.Int128) * int(step)).cast(pl.Int64) if exact else steps * step
        return ops.derive(value, label.rows, x=label)

    return segments.with_vertex_attributes({"bottom": bound(X), "top": bound(X + 1 + int(overlap))})
