"""Boxes that aggregate all vertices or all edges into graph attributes."""

from typing import cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, NumericEdgeAttribute, NumericVertexAttribute, box
from kiteboxes.boxes.shared.aggregators import (
    AddSuffix,
    AddWeightedSuffix,
    OfEdges,
    OfVertices,
    Prefix,
    WeightedOfEdges,
    WeightedOfVertices,
    aggregated,
)
from kiteboxes.metagraph import Scalar, Table
from kiteboxes.operations.aggregation import one_group
from kiteboxes.state import Graph

ZERO_WITHOUT_VALUES = ("count", "count_distinct", "count_most_common", "sum", "weighted_sum")


@box("Aggregate vertex attribute globally", Category.GRAPH_ATTRIBUTES)
def aggregate_vertex_attribute_globally(
    graph: Graph, *, aggregate: OfVertices = {}, prefix: Prefix = "", add_suffix: AddSuffix = True
) -> Graph:
    """Aggregates attributes over all vertices, in their order, into graph attributes.

    If there are no values, counts and sums are 0, and other results are undefined. It runs
    partitioned.
    """
    return graph.with_graph_attributes(_overall(graph.vertex_table, aggregate, prefix, add_suffix))


@box("Aggregate edge attribute globally", Category.GRAPH_ATTRIBUTES)
def aggregate_edge_attribute_globally(
    graph: Graph, *, aggregate: OfEdges = {}, prefix: Prefix = "", add_suffix: AddSuffix = True
) -> Graph:
    """Aggregates attributes over all edges, in their order, into graph attributes.

    If there are no values, counts and sums are 0, and other results are undefined. It runs
    partitioned.
    """
    return graph.with_graph_attributes(_overall(graph.edge_table, aggregate, prefix, add_suffix))


@box("Weighted aggregate vertex attribute globally", Category.GRAPH_ATTRIBUTES)
def weighted_aggregate_vertex_attribute_globally(
    graph: Graph,
    *,
    weight: NumericVertexAttribute,
    aggregate: WeightedOfVertices = {},
    prefix: Prefix = "",
    add_suffix: AddWeightedSuffix = True,
) -> Graph:
    """Aggregates attributes over all vertices, with a weight for each, into graph attributes.

    If there are no values, a sum is 0, and other results are undefined. It runs partitioned.

    Args:
        weight: The vertex attribute that says how much each vertex counts.
    """
    results = _overall(graph.vertex_table, aggregate, prefix, add_suffix, weight)
    return graph.with_graph_attributes(results)


@box("Weighted aggregate edge attribute globally", Category.GRAPH_ATTRIBUTES)
def weighted_aggregate_edge_attribute_globally(
    graph: Graph,
    *,
    weight: NumericEdgeAttribute,
    aggregate: WeightedOfEdges = {},
    prefix: Prefix = "",
    add_suffix: AddWeightedSuffix = True,
) -> Graph:
    """Aggregates attributes over all edges, with a weight for each, into graph attributes.

    If there are no values, a sum is 0, and other results are undefined. It runs partitioned.

    Args:
        weight: The edge attribute that says how much each edge counts.
    """
    results = _overall(graph.edge_table, aggregate, prefix, add_suffix, weight)
    return graph.with_graph_attributes(results)


def _overall(
    table: Table,
    aggregate: dict[str, list[str]],
    prefix: str,
    add_suffix: bool,
    weight: str | None = None,
) -> dict[str, Scalar]:
    by = one_group(table.rows)
    results = aggregated(by, table.columns, aggregate, prefix, add_suffix, weight)
    zeroed = {n: [a for a in chosen if a in ZERO_WITHOUT_VALUES] for n, chosen in aggregate.items()}
    for name in aggregated(by, table.columns, zeroed, prefix, add_suffix, weight):
        results[name] = ops.derive(pl.col("x").fill_null(0), by.into, x=results[name])
    return cast(dict[str, Scalar], results)
