"""Boxes that make graph attributes by correlating, comparing, or copying from another graph."""

from typing import Annotated, cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    NumericVertexAttribute,
    SegmentationName,
    box,
    graph_attribute,
)
from kiteboxes.boxes.shared.directions import group_edges, lower_first
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.aggregate_functions import count, maximum, minimum
from kiteboxes.metagraph import Attribute, EdgeBundle, Scalar
from kiteboxes.operations.aggregation import measure, summary
from kiteboxes.operations.aggregators import correlation
from kiteboxes.operations.per_partition import map_columns
from kiteboxes.state import Graph, Segmentation


@box("Correlate two attributes", Category.GRAPH_ATTRIBUTES)
def correlate_two_attributes(
    graph: Graph, *, attr_a: NumericVertexAttribute, attr_b: NumericVertexAttribute
) -> Graph:
    """Computes Pearson's correlation, as the graph attribute `correlation of <a> and <b>`.

    Only vertices that have both attributes count. It is an error if either is constant.

    Args:
        attr_a: The first vertex attribute.
        attr_b: The second vertex attribute.
    """
    given = {"a": graph.vertex_table[attr_a], "b": graph.vertex_table[attr_b]}
    complete = pl.when(pl.col("a").is_not_null(), pl.col("b").is_not_null())
    a, b = (ops.derive(complete.then(x).cast(pl.Float64), graph.vertices, **given) for x in "ab")
    value: Attribute = correlation(a, b)
    for name, x in [(attr_a, a), (attr_b, b)]:
        measures = {f.__name__: measure(f, x) for f in (count, minimum, maximum)}
        facts = summary(graph.vertices, {}, **measures).columns.values()
        value = map_columns(_unless_degenerate, pl.Float64, value, *facts, name)
    name = f"correlation of {attr_a} and {attr_b}"
    return graph.with_graph_attributes({name: cast(Scalar, value)})


def _unless_degenerate(
    value: pl.Series, count: pl.Series, low: pl.Series, high: pl.Series, name: str
) -> pl.Series:
    if count.item() < 2:
        raise KiteboxesError("A correlation needs at least two vertices that have both attributes.")
    if not (low.is_finite() & high.is_finite()).item():
        raise KiteboxesError(f"{name!r} has NaN or infinite values. Filter them out first.")
    if low.item() == high.item():
        raise KiteboxesError(f"{name!r} is constant, so it has no correlation with anything.")
    return value


@box("Compare segmentation edges", Category.GRAPH_ATTRIBUTES)
def compare_segmentation_edges(
    graph: Graph, *, golden: SegmentationName, test: SegmentationName
) -> Graph:
    """Scores predicted edges against true ones, given as the edges of two segmentations.

    Each segment stands for its one member, as after Use base graph as segmentation. Edges at a
    segment without a member are ignored. Direction matters if both are directed, and parallel
    edges count once.

    The test segmentation gets the graph attributes `precision` and `recall`. Precision is undefined
    if there are no predicted edges, and recall if there are no true ones. Each segmentation gets
    the edge attribute `present_in_<the other>`, which is 1 on the edges that the other has too. Of
    parallel edges, only the first is marked.

    Args:
        golden: The segmentation with the true edges.
        test: The segmentation with the predicted edges.
    """
    compared = [_base_edges(graph, name) for name in (golden, test)]
    if not all(graph.segmentations[name].directed for name in (golden, test)):
        compared = [lower_first(edges) for edges in compared]
    _, (golden_pair, test_pair) = group_edges(*compared)
    first = {"golden": ops.invert(golden_pair), "test": ops.invert(test_pair)}
    in_golden, in_test = pl.col("golden").is_not_null(), pl.col("test").is_not_null()

    def among_pairs(expression: pl.Expr) -> Attribute:
        return ops.derive(expression, golden_pair.into, **first)

    def share_of(side: pl.Expr) -> Scalar:
        common, all_ = (
            ops.count(ops.select(among_pairs(e)).rows) for e in (in_golden & in_test, side)
        )
        share = pl.when(pl.col("all") > 0).then(pl.col("common") / pl.col("all"))
        return ops.derive_scalar(share, common=common, all=all_)

    present = among_pairs(pl.when(in_golden & in_test).then(pl.lit(1, pl.Int64)))
    for name, other, role in ((golden, test, "golden"), (test, golden, "test")):
        marks = {f"present_in_{other}": ops.take(present, ops.invert(first[role]))}
        graph = graph.with_segmentation(name, graph.segmentations[name].with_edge_attributes(marks))
    scores = {"precision": share_of(in_test), "recall": share_of(in_golden)}
    return graph.with_segmentation(test, graph.segmentations[test].with_graph_attributes(scores))


def _base_edges(graph: Graph, name: str) -> EdgeBundle:
    """The segmentation's edges, between vertices of the graph."""
    segments = graph.segmentations[name]
    if not segments.edge_bundle:
        raise KiteboxesError(f"The segmentation {name!r} has no edges to compare.")
    member = Segmentation(graph, (name,)).only_member(f"Each of {name!r} must stand for a vertex.")
    return EdgeBundle(ops.take(member, segments.edges.src), ops.take(member, segments.edges.dst))


@box("Copy graph attribute from other graph", Category.GRAPH_ATTRIBUTES)
def copy_graph_attribute_from_other_graph(
    destination: Graph,
    source: Graph,
    *,
    graph_attribute: Annotated[str, graph_attribute(of="source")],
    save_as: str = "",
) -> Graph:
    """Adds a graph attribute of the second graph to the first. The two need not be related.

    Args:
        graph_attribute: The graph attribute to copy from the second graph.
        save_as: The name of the copy, by default the original's. It replaces any graph attribute
            of that name.
    """
    copied = source.graph_attributes[graph_attribute]
    return destination.with_graph_attributes({save_as or graph_attribute: copied})
