"""Boxes that carry attributes between a graph and its segmentation."""

from typing import Annotated

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import NUMERIC, Category, NumericVertexAttribute, box, vertex_attribute
from kiteboxes.boxes.shared.aggregators import (
    AddSuffix,
    AddWeightedSuffix,
    Aggregation,
    OfMembers,
    OfVertices,
    Prefix,
    WeightedOfMembers,
    WeightedOfVertices,
    prefixed,
)
from kiteboxes.state import Graph, Segmentation


@box("Aggregate to segmentation", Category.ATTRIBUTE_PROPAGATION)
def aggregate_to_segmentation(
    graph: Segmentation,
    *,
    aggregate: OfMembers = {},
    prefix: Prefix = "",
    add_suffix: AddSuffix = True,
) -> Graph:
    """Aggregates the attributes of each segment's members into attributes of the segment.

    Each link counts once, in link order. A segment with no values gets an undefined result, even
    for `count`. It runs partitioned.
    """
    return _to_segments(graph, Aggregation(aggregate, prefix, add_suffix))


@box("Weighted aggregate to segmentation", Category.ATTRIBUTE_PROPAGATION)
def weighted_aggregate_to_segmentation(
    graph: Segmentation,
    *,
    weight: Annotated[str, vertex_attribute(NUMERIC, of="base")],
    aggregate: WeightedOfMembers = {},
    prefix: Prefix = "",
    add_suffix: AddWeightedSuffix = True,
) -> Graph:
    """Aggregates the attributes of each segment's members, with a weight for each member.

    Each link counts once, in link order. A segment with no values gets an undefined result. It
    runs partitioned.

    Args:
        weight: The vertex attribute that says how much each member counts.
    """
    return _to_segments(graph, Aggregation(aggregate, prefix, add_suffix, weight))


@box("Aggregate from segmentation", Category.ATTRIBUTE_PROPAGATION)
def aggregate_from_segmentation(
    graph: Segmentation,
    *,
    aggregate: OfVertices = {},
    prefix: str | None = None,
    add_suffix: AddSuffix = True,
) -> Graph:
    """Aggregates the attributes of each vertex's segments into attributes of the vertex.

    Each link counts once, in link order. A vertex with no values gets an undefined result, even
    for `count`. It runs partitioned.

    Args:
        prefix: Each new name starts with `<prefix>_`. By default, it is the segmentation's name.
    """
    prefix = graph.name if prefix is None else prefix
    return _from_segments(graph, Aggregation(aggregate, prefix, add_suffix))


@box("Weighted aggregate from segmentation", Category.ATTRIBUTE_PROPAGATION)
def weighted_aggregate_from_segmentation(
    graph: Segmentation,
    *,
    weight: NumericVertexAttribute,
    aggregate: WeightedOfVertices = {},
    prefix: str | None = None,
    add_suffix: AddWeightedSuffix = True,
) -> Graph:
    """Aggregates the attributes of each vertex's segments, with a weight for each segment.

    Each link counts once, in link order. A vertex with no values gets an undefined result. It runs
    partitioned.

    Args:
        weight: The segment attribute that says how much each segment counts.
        prefix: Each new name starts with `<prefix>_`. By default, it is the segmentation's name.
    """
    prefix = graph.name if prefix is None else prefix
    return _from_segments(graph, Aggregation(aggregate, prefix, add_suffix, weight))


@box("Copy vertex attributes from segmentation", Category.ATTRIBUTE_PROPAGATION)
def copy_vertex_attributes_from_segmentation(
    graph: Segmentation, *, prefix: str | None = None
) -> Graph:
    """Copies every attribute of each segment to its members.

    A vertex in no segment gets undefined values. It is an error if a vertex is in several. In that
    case, use Aggregate from segmentation. It runs partitioned.

    Args:
        prefix: Each new name starts with `<prefix>_`. By default, it is the segmentation's name.
    """
    prefix = graph.name if prefix is None else prefix
    segment = graph.only_segment("Use Aggregate from segmentation instead.")
    copies = ops.take_table(graph.segments.vertex_table, segment).columns
    named = {prefixed(prefix, name): copy for name, copy in copies.items()}
    return graph.with_base(graph.base.with_vertex_attributes(named))


@box("Copy vertex attributes to segmentation", Category.ATTRIBUTE_PROPAGATION)
def copy_vertex_attributes_to_segmentation(graph: Segmentation, *, prefix: str = "") -> Graph:
    """Copies every attribute of each vertex to the segments that it is the only member of.

    An empty segment gets undefined values. It is an error if a segment has several members. In
    that case, use Aggregate to segmentation. It runs partitioned.

    Args:
        prefix: If set, each new name starts with `<prefix>_`. Attributes of the same name are
            replaced.
    """
    member = graph.only_member("Use Aggregate to segmentation instead.")
    copies = ops.take_table(graph.base.vertex_table, member).columns
    named = {prefixed(prefix, name): copy for name, copy in copies.items()}
    return graph.with_segments(graph.segments.with_vertex_attributes(named))


def _to_segments(graph: Segmentation, wanted: Aggregation) -> Graph:
    seen = ops.take_table(graph.base.vertex_table, graph.links.src).columns
    results = wanted.by(graph.links.dst, seen)
    return graph.with_segments(graph.segments.with_vertex_attributes(results))


def _from_segments(graph: Segmentation, wanted: Aggregation) -> Graph:
    seen = ops.take_table(graph.segments.vertex_table, graph.links.dst).columns
    return graph.with_base(graph.base.with_vertex_attributes(wanted.by(graph.links.src, seen)))
