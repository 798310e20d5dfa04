"""Merging and aggregating, beside the Polars code for the same job."""

import functools

import polars as pl

from benchmarks.segmented import ID, SEGMENT, Cases, Data, W, X, same_total

CASES = Cases()
case = CASES.add
KIND = pl.col("kind")
WEIGHTED = {"aggregate": {"x": "weighted_average"}, "add_suffix": False}


def _mean(value: pl.Expr, weight: str) -> pl.Expr:
    return (value * pl.col(weight)).sum() / pl.col(weight).sum()


def _merged_vertices(data: Data) -> pl.LazyFrame:
    data.ends().collect()
    return data.vertices.lazy().group_by("city").agg(X.mean())


def _to_vertices(attribute: str, aggregator: str, graph):
    return graph.aggregate_edge_attribute_to_vertices(
        aggregate={attribute: aggregator}, direction="outgoing edges"
    )


case(
    "Merge parallel edges",
    lambda g: g.merge_parallel_edges(aggregate={"weight": "max"}, others="drop"),
    lambda d: d.edges.lazy().group_by("src", "dst").agg(W.max()),
    same_total("edge_attributes", "weight_max"),
)
case(
    "Merge parallel edges into vectors",
    lambda g: g.merge_parallel_edges(),
    lambda d: d.edges.lazy().group_by("src", "dst").agg("kind", "weight"),
    same_total("edge_attributes", "weight_vector"),
)
case(
    "Merge parallel edges by attribute",
    lambda g: g.merge_parallel_edges_by_attribute(key="kind", aggregate={"weight": "sum"}),
    lambda d: d.edges.lazy().group_by("src", "dst", "kind").agg(W.sum()),
    same_total("edge_attributes", "weight_sum"),
)
case(
    "Merge vertices by attribute",
    lambda g: g.merge_vertices_by_attribute(key="city", aggregate={"x": "average"}, others="drop"),
    _merged_vertices,
    same_total("vertices", "x_average"),
    by="city",
)
for attribute, aggregator, expression in [
    ("weight", "sum", W.sum()),
    ("weight", "std_deviation", W.std()),
    ("weight", "median", W.median()),
    ("weight", "vector", W),
    ("kind", "count_distinct", KIND.n_unique()),
    ("kind", "most_common", KIND.mode().min()),
    ("kind", "set", KIND.unique().sort()),
]:
    case(
        f"Edge attribute to vertices: {aggregator}",
        functools.partial(_to_vertices, attribute, aggregator),
        lambda d, expression=expression: d.edges.lazy().group_by("src").agg(expression),
        same_total("vertices", f"edge_{attribute}_{aggregator}"),
    )
case(
    "Aggregate globally",
    lambda g: g.aggregate_edge_attribute_globally(
        aggregate={"weight": ["average", "max", "std_deviation"], "kind": "count_distinct"}
    ),
    lambda d: d.edges.lazy().select(a=W.mean(), b=W.max(), c=KIND.n_unique(), d=W.std()),
    same_total("graph_attributes", "weight_std_deviation"),
)
case(
    "Aggregate to segmentation",
    lambda g: g.aggregate_to_segmentation(aggregate={"x": "average"}),
    lambda d: d.members("x").group_by(SEGMENT).agg(X.mean()),
    same_total("s.vertices", "x_average"),
    by="team",
    edgeless=True,
)
case(
    "Aggregate from segmentation",
    lambda g: g.aggregate_from_segmentation(aggregate={"size": "max"}),
    lambda d: d.memberships("size").group_by(ID).agg(pl.max("size")),
    same_total("vertices", "s_size_max"),
    by="tags",
    edgeless=True,
)
case(
    "Weighted aggregate to segmentation",
    lambda g: g.weighted_aggregate_to_segmentation(weight="y", **WEIGHTED),
    lambda d: d.members("x", "y").group_by(SEGMENT).agg(_mean(X, "y")),
    same_total("s.vertices", "x"),
    by="team",
    edgeless=True,
)
case(
    "Weighted aggregate from segmentation",
    lambda g: g.weighted_aggregate_from_segmentation(
        weight="size", aggregate={"id": "weighted_average"}, add_suffix=False
    ),
    lambda d: d.memberships("size").group_by(ID).agg(_mean(SEGMENT, "size")),
    same_total("vertices", "s_id"),
    by="tags",
    edgeless=True,
)
case(
    "Weighted aggregate globally",
    lambda g: g.weighted_aggregate_vertex_attribute_globally(weight="y", **WEIGHTED),
    lambda d: d.vertices.lazy().select(_mean(X, "y")),
    same_total("graph_attributes", "x"),
    edgeless=True,
)
case(
    "Weighted edge attribute to vertices",
    lambda g: g.weighted_aggregate_edge_attribute_to_vertices(
        weight="weight",
        aggregate={"weight": "weighted_average"},
        direction="outgoing edges",
        add_suffix=False,
    ),
    lambda d: d.edges.lazy().group_by("src").agg(_mean(W, "weight")),
    same_total("vertices", "edge_weight"),
)
case(
    "Copy vertex attributes from segmentation",
    lambda g: g.copy_vertex_attributes_from_segmentation(),
    lambda d: d.memberships("team", "size"),
    same_total("vertices", "s_size"),
    by="team",
    edgeless=True,
)
case(
    "Copy vertex attributes to segmentation",
    lambda g: g.copy_vertex_attributes_to_segmentation(prefix="member"),
    lambda d: d.members("city", "team", "tags", "y", "x"),
    same_total("s.vertices", "member_x"),
    by="id",
)
