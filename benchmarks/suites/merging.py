"""Merging and aggregating, beside the Polars code for the same job on the same ids."""

import functools

import polars as pl

from benchmarks.segmented import SEGMENT, Cases, Data, W, X, ends

CASES = Cases()
case = CASES.add
WEIGHTED = {"x": "weighted_average"}


def _mean(value: pl.Expr, weight: str) -> pl.Expr:
    return (value * pl.col(weight)).sum() / pl.col(weight).sum()


def merged_vertices(data: Data) -> pl.DataFrame:
    data.vertices.group_by("city").agg(X.mean())
    return ends(data).collect()


case(
    "Merge parallel edges",
    lambda g: g.merge_parallel_edges(aggregate={"weight": "sum"}, others="drop"),
    lambda d: d.edges.group_by("src", "dst").agg(W.sum()),
)
case(
    "Merge parallel edges into vectors",
    lambda g: g.merge_parallel_edges(),
    lambda d: d.edges.group_by("src", "dst").agg("weight", "kind"),
)
case(
    "Merge parallel edges by attribute",
    lambda g: g.merge_parallel_edges_by_attribute(key="kind", aggregate={"weight": "sum"}),
    lambda d: d.edges.group_by("src", "dst", "kind").agg(W.sum()),
)
case(
    "Merge vertices by attribute",
    lambda g: g.merge_vertices_by_attribute(key="city", aggregate={"x": "average"}, others="drop"),
    merged_vertices,
    by="city",
)
for attribute, aggregator, expression in [
    ("weight", "sum", W.sum()),
    ("weight", "std_deviation", W.std()),
    ("weight", "median", W.median()),
    ("weight", "vector", W),
    ("kind", "count_distinct", pl.col("kind").n_unique()),
    ("kind", "most_common", pl.col("kind").mode().min()),
    ("kind", "set", pl.col("kind").unique().sort()),
]:
    case(
        f"Edge attribute to vertices: {aggregator}",
        functools.partial(
            lambda chosen, g: g.aggregate_edge_attribute_to_vertices(
                aggregate=chosen, direction="outgoing edges"
            ),
            {attribute: aggregator},
        ),
        functools.partial(lambda e, d: d.edges.group_by("src").agg(e), expression),
    )
case(
    "Aggregate globally",
    lambda g: g.aggregate_edge_attribute_globally(
        aggregate={"weight": ["average", "max", "std_deviation"], "kind": "count_distinct"}
    ),
    lambda d: d.edges.select(a=W.mean(), b=W.max(), c=W.std(), d=pl.col("kind").n_unique()),
)
case(
    "Aggregate to segmentation",
    lambda g: g.aggregate_to_segmentation(aggregate={"x": "average"}),
    lambda d: d.links.lazy().join(d.vertices.lazy(), "id").group_by("segment").agg(X.mean()),
    by="team",
    rows=True,
)
case(
    "Aggregate from segmentation",
    lambda g: g.aggregate_from_segmentation(aggregate={"size": "max"}),
    lambda d: (
        d.links.lazy().with_columns(pl.len().over("segment")).group_by("id").agg(pl.max("len"))
    ),
    by="tags",
    rows=True,
)
case(
    "Weighted aggregate to segmentation",
    lambda g: g.weighted_aggregate_to_segmentation(weight="y", aggregate=WEIGHTED),
    lambda d: d.links.lazy().join(d.vertices.lazy(), "id").group_by("segment").agg(_mean(X, "y")),
    by="team",
    rows=True,
)
case(
    "Weighted aggregate from segmentation",
    lambda g: g.weighted_aggregate_from_segmentation(
        weight="size", aggregate={"id": "weighted_average"}
    ),
    lambda d: (
        d.links.lazy()
        .with_columns(pl.len().over("segment"))
        .group_by("id")
        .agg(_mean(SEGMENT, "len"))
    ),
    by="tags",
    rows=True,
)
case(
    "Weighted aggregate globally",
    lambda g: g.weighted_aggregate_vertex_attribute_globally(weight="y", aggregate=WEIGHTED),
    lambda d: d.vertices.lazy().select(_mean(X, "y")),
    rows=True,
)
case(
    "Weighted edge attribute to vertices",
    lambda g: g.weighted_aggregate_edge_attribute_to_vertices(
        weight="weight", aggregate={"weight": "weighted_average"}, direction="outgoing edges"
    ),
    lambda d: d.edges.group_by("src").agg(_mean(W, "weight")),
)
case(
    "Copy vertex attributes from segmentation",
    lambda g: g.copy_vertex_attributes_from_segmentation(),
    lambda d: d.links.join(d.graph.to_polars("s.vertices"), left_on="segment", right_on="id"),
    by="team",
    rows=True,
)
case(
    "Copy vertex attributes to segmentation",
    lambda g: g.copy_vertex_attributes_to_segmentation(prefix="member"),
    lambda d: d.links.join(d.vertices, "id"),
    by="id",
)
