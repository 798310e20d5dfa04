"""Boxes that measure segments by the edges that cross between them."""

from dataclasses import dataclass
from typing import Annotated, cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    NUMERIC,
    Category,
    Context,
    Name,
    SharedHelp,
    box,
    edge_attribute,
)
from kiteboxes.boxes.shared.aggregators import overall
from kiteboxes.boxes.shared.algorithm_input import CountParallel
from kiteboxes.boxes.shared.directions import followed, undirected_edges
from kiteboxes.boxes.shared.segment_links import partition, per_segment
from kiteboxes.boxes.shared.weights import STRENGTH, STRENGTH_HELP, edge_weights
from kiteboxes.metagraph import Attribute, EdgeBundle, Scalar
from kiteboxes.operations import aggregators
from kiteboxes.state import Graph, Segmentation
from kiteboxes.state.segmentation import group_or_singleton

Weight = Annotated[
    str, SharedHelp("The strength of each edge."), STRENGTH_HELP, edge_attribute(NUMERIC, of="base")
]
CUT_HELP = SharedHelp(
    "Direction is ignored. Segments must not overlap, and a vertex in no segment counts as a "
    "segment of its own. It takes nearly linear time and runs partitioned."
)

X, W, CUT, TOTAL, VOLUME = map(pl.col, ["x", "w", "cut", "total", "volume"])


@dataclass(frozen=True)
class _Weights:
    """For each edge: its `whole` weight, and its `crossing` weight, which is 0 inside a segment."""

    ends: EdgeBundle
    """The segments at both ends. A vertex in no segment has its own, after the real segments."""
    whole: Attribute
    crossing: Attribute

    def at_ends(self, weights: Attribute) -> Attribute:
        """Adds up the weights at both ends of each edge."""
        ends = ops.concat([self.ends.src, self.ends.dst])
        return _or_zero(aggregators.total(ends, ops.concat([weights, weights])))


@box("Compute segment conductance", Category.SEGMENTATION_ATTRIBUTES)
def compute_segment_conductance(
    context: Context,
    graph: Segmentation,
    *,
    name: Name = "conductance",
    weight: Weight | None = None,
    count_parallel_edges: CountParallel = False,
) -> Annotated[Graph, CUT_HELP]:
    """Gives each segment the weight of the edges that leave it, relative to its degrees.

    The weight is divided by the sum of the degrees inside the segment, or by the sum outside it if
    that is smaller. A loop adds twice to a degree. A low result means that the segment is well
    separated. The result is 0 if the divisor is 0, and undefined for an empty segment.

    Args:
        name: The new segment attribute.
    """
    weights, segment = _weights(context, graph, weight, count_parallel_edges), partition(graph)
    volume = weights.at_ends(weights.whole)
    smaller = pl.max_horizontal(CUT, pl.min_horizontal(VOLUME, TOTAL - VOLUME))
    return per_segment(
        graph,
        name,
        pl.when(CUT > 0).then(CUT / smaller).otherwise(0.0),
        ops.tally(segment),
        cut=_of_real_segments(graph, weights.at_ends(weights.crossing)),
        volume=_of_real_segments(graph, volume),
        total=_sum(volume),
    )


@box("Compute segment expansion", Category.SEGMENTATION_ATTRIBUTES)
def compute_segment_expansion(
    context: Context,
    graph: Segmentation,
    *,
    name: Name = "expansion",
    relative: bool = True,
    weight: Weight | None = None,
    count_parallel_edges: CountParallel = False,
) -> Annotated[Graph, CUT_HELP]:
    """Gives each segment the weight of the edges that leave it, relative to its size.

    The weight is divided by the number of vertices inside the segment, or by the number outside it
    if that is smaller. The result is undefined for a segment with no vertices or with all of them.

    Args:
        name: The new segment attribute.
        relative: Whether to divide. If not, the result is the weight itself.
    """
    weights, segment = _weights(context, graph, weight, count_parallel_edges), partition(graph)
    smaller = pl.min_horizontal("size", TOTAL - pl.col("size"))
    return per_segment(
        graph,
        name,
        pl.when(smaller > 0).then(CUT / smaller) if relative else CUT,
        ops.tally(segment),
        cut=_of_real_segments(graph, weights.at_ends(weights.crossing)),
        total=ops.count(graph.base.vertices),
    )


@box("Compute edge cut of segmentation", Category.SEGMENTATION_ATTRIBUTES)
def compute_edge_cut_of_segmentation(
    context: Context,
    graph: Segmentation,
    *,
    name: Name = "edge_cut",
    weight: Weight | None = None,
    count_parallel_edges: CountParallel = False,
) -> Annotated[Graph, CUT_HELP]:
    """Adds up the weight of the edges between different segments.

    Args:
        name: The new graph attribute of the segmentation.
    """
    weights = _weights(context, graph, weight, count_parallel_edges)
    return graph.with_segments(graph.segments.with_graph_attributes({name: _sum(weights.crossing)}))


@box("Compute coverage of segmentation", Category.SEGMENTATION_ATTRIBUTES)
def compute_coverage_of_segmentation(
    context: Context,
    graph: Segmentation,
    *,
    name: Name = "coverage",
    weight: Weight | None = None,
    count_parallel_edges: CountParallel = False,
) -> Annotated[Graph, CUT_HELP]:
    """Finds the share of the edges' weight that is inside segments. Without edges it is undefined.

    Args:
        name: The new graph attribute of the segmentation.
    """
    coverage = _coverage(_weights(context, graph, weight, count_parallel_edges))
    return graph.with_segments(graph.segments.with_graph_attributes({name: coverage}))


@box("Compute modularity of segmentation", Category.SEGMENTATION_ATTRIBUTES)
def compute_modularity_of_segmentation(
    context: Context,
    graph: Segmentation,
    *,
    name: Name = "modularity",
    weight: Weight | None = None,
    count_parallel_edges: CountParallel = False,
) -> Annotated[Graph, CUT_HELP]:
    """Finds how much more of the edges' weight is inside segments than chance would put there.

    A loop adds twice to its vertex's degree. Without edges it is undefined.

    Args:
        name: The new graph attribute of the segmentation.
    """
    weights = _weights(context, graph, weight, count_parallel_edges)
    volume, total = weights.at_ends(weights.whole), _sum(weights.whole)
    chance = ops.derive((VOLUME / TOTAL / 2) ** 2, volume.rows, volume=volume, total=total)
    modularity = ops.derive_scalar(X - pl.col("chance"), x=_coverage(weights), chance=_sum(chance))
    return graph.with_segments(graph.segments.with_graph_attributes({name: modularity}))


def _weights(context: Context, graph: Segmentation, name: str | None, parallel: bool) -> _Weights:
    edges = followed(graph.base).edges
    if name is None:
        edges = edges if parallel else undirected_edges(edges)
        whole = ops.derive(pl.lit(1, pl.Int8), edges.rows)
    else:
        whole = edge_weights(context, graph.base, name, STRENGTH, loops=True)
    label = group_or_singleton(partition(graph))
    ends = EdgeBundle(ops.take(label, edges.src), ops.take(label, edges.dst))
    crossing = pl.when(pl.col("a") != pl.col("b")).then(W).otherwise(0)
    return _Weights(ends, whole, ops.derive(crossing, edges.rows, w=whole, a=ends.src, b=ends.dst))


def _of_real_segments(graph: Segmentation, values: Attribute) -> Attribute:
    """From a result of `at_ends`, the values of the real segments."""
    both = [graph.segments.vertices, graph.base.vertices]
    return ops.take(values, ops.positions_in_concat(both, 0))


def _coverage(weights: _Weights) -> Scalar:
    share = pl.when(TOTAL > 0).then(1 - CUT / TOTAL)
    return ops.derive_scalar(share, cut=_sum(weights.crossing), total=_sum(weights.whole))


def _sum(x: Attribute) -> Scalar:
    return cast(Scalar, _or_zero(overall(aggregators.total, x)))


def _or_zero(x: Attribute) -> Attribute:
    return ops.derive(X.fill_null(0), x.rows, x=x)
