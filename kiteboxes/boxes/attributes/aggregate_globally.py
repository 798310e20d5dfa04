"""Boxes that aggregate all vertices or all edges into graph attributes."""

from dataclasses import replace
from typing import cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, NumericEdgeAttribute, NumericVertexAttribute, box
from kiteboxes.boxes.shared.aggregators import (
    AddSuffix,
    AddWeightedSuffix,
    Aggregation,
    OfEdges,
    OfVertices,
    Prefix,
    WeightedOfEdges,
    WeightedOfVertices,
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
    return _with_overall(graph, graph.vertex_table, Aggregation(aggregate, prefix, add_suffix))


@box("Aggregate edge attribute globally", Category.GRAPH_ATTRIBUTES)
def aggregate_edge_attribute_globally(
    graph: Graph, *, aggregate: OfEdges = {}, prefix: Prefix = "", add_suffix: AddSuffix = True
) -> Graph:
    """Aggregates attributes over all edges, in their order, into graph attributes.

    If there are no values, counts and sums are 0, and other results are undefined. It runs
    partitioned.
    """
    return _with_overall(graph, graph.edge_table, Aggregation(aggregate, prefix, add_suffix))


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
    return _with_overall(
        graph, graph.vertex_table, Aggregation(aggregate, prefix, add_suffix, weight)
    )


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
    return _with_overall(
        graph, graph.edge_table, Aggregation(aggregate, prefix, add_suffix, weight)
    )


def _with_overall(graph: Graph, table: Table, wanted: Aggregation) -> Graph:
    everything = one_group(table.rows)
    results = wanted.by(everything, table.columns)
    sums = {n: [a for a in v if a in ZERO_WITHOUT_VALUES] for n, v in wanted.aggregate.items()}
    for name in replace(wanted, aggregate=sums).by(everything, table.columns):
        results[name] = ops.derive(pl.col("x").fill_null(0), everything.into, x=results[name])
    return graph.with_graph_attributes(cast(dict[str, Scalar], results))
