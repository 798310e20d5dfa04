"""Measures of segments, beside the Polars code for the same job on the same ids."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csgraph

import kiteboxes as kb
from benchmarks.segmented import Cases, Data, W, X, ends

CASES = Cases()
case = CASES.add


A, B = pl.col("a"), pl.col("b")


def same(table: str, name: str, ours: pl.Expr, theirs: pl.Expr):
    """Compares a figure of our attribute `name` with one of the peer's result."""

    def check(graph: kb.Handle, frame: pl.DataFrame) -> bool:
        found = graph.to_polars(table, columns=[name]).select(ours).item()
        return np.isclose(found, frame.select(theirs).item())

    return check


def simple(edges: pl.LazyFrame) -> pl.LazyFrame:
    pairs = {"src": pl.min_horizontal("src", "dst"), "dst": pl.max_horizontal("src", "dst")}
    return edges.with_columns(**pairs).filter(pl.col("src") != pl.col("dst")).unique()


def inner(data: Data) -> pl.LazyFrame:
    """The simple graph within the segments."""
    return simple(ends(data).filter(A == B).select("src", "dst", A))


def both_ways(edges: pl.LazyFrame) -> pl.LazyFrame:
    edges = edges.cache()
    return pl.concat([edges, edges.with_columns(src="dst", dst="src")])


def volumes(data: Data) -> pl.LazyFrame:
    edges = ends(data).select("a", "b", W, cut=W * (pl.col("a") != pl.col("b"))).cache()
    return (
        pl.concat([edges.drop("b"), edges.select(pl.col("b").alias("a"), W, "cut")])
        .group_by("a")
        .sum()
    )


def stability(data: Data) -> pl.LazyFrame:
    votes = (
        ends(data, both_ways(simple(data.edges.lazy().select("src", "dst"))))
        .group_by("src", "a", "b")
        .len()
    )
    home = pl.col("a") == pl.col("b")
    wins = (pl.col("len") * home).max() > (pl.col("len") * ~home).max()
    return votes.group_by("src", "a").agg(wins).group_by("a").agg(pl.col("len").mean())


def fragmentation(data: Data) -> pl.LazyFrame:
    places = data.vertices.lazy().select("id").with_row_index()
    edges = data.edges.lazy().join(places, left_on="src", right_on="id")
    edges = (
        edges.join(places, left_on="dst", right_on="id").select("index", "index_right").collect()
    )
    matrix = coo_array((np.ones(len(edges), bool), tuple(edges)), (len(data.vertices),) * 2)
    labels = csgraph.connected_components(matrix, directed=False)[1]
    parts = data.links.with_columns(label=labels).group_by("segment", "label").len()
    return parts.lazy().group_by("segment").agg(1 - pl.max("len") / pl.sum("len"))


def prediction(data: Data) -> pl.LazyFrame:
    known = data.links.lazy().join(data.vertices.lazy(), "id").group_by("segment")
    segments = known.agg(X.mean(), spread=X.std(), n=pl.len()).filter(pl.col("n") >= 3)
    return data.links.lazy().join(segments, "segment").group_by("id").agg(X.min_by("spread"))


case(
    "Segment density",
    lambda g: g.compute_segment_density(),
    lambda d: inner(d).group_by("a").len(),
    by="city",
)
case(
    "Hub dominance",
    lambda g: g.compute_hub_dominance(),
    lambda d: both_ways(inner(d)).group_by("a", "src").len().group_by("a").max(),
    by="city",
)
case(
    "Segment stability",
    lambda g: g.compute_segment_stability(),
    stability,
    by="city",
)
case(
    "Segment fragmentation",
    lambda g: g.compute_segment_fragmentation(),
    fragmentation,
    by="city",
    check=same("s.vertices", "fragmentation", pl.first().sum(), pl.last().sum()),
)
case(
    "Segment conductance",
    lambda g: g.compute_segment_conductance(weight="weight"),
    volumes,
    by="city",
)
case(
    "Modularity",
    lambda g: g.compute_modularity_of_segmentation(weight="weight"),
    volumes,
    by="city",
)
case(
    "Segment expansion",
    lambda g: g.compute_segment_expansion(weight="weight", relative=False),
    lambda d: (
        ends(d).filter(A != B).unpivot(["a", "b"], index="weight").group_by("value").agg(W.sum())
    ),
    by="city",
    check=same("s.vertices", "expansion", pl.first().sum(), W.sum()),
)
case(
    "Edge cut",
    lambda g: g.compute_edge_cut_of_segmentation(weight="weight"),
    lambda d: ends(d).filter(A != B).select(W.sum()),
    by="city",
    check=same("s.graph_attributes", "edge_cut", pl.first(), W),
)
case(
    "Coverage",
    lambda g: g.compute_coverage_of_segmentation(weight="weight"),
    lambda d: ends(d).select((W * (A == B)).sum() / W.sum()),
    by="city",
    check=same("s.graph_attributes", "coverage", pl.first(), W),
)
case(
    "Predict from communities",
    lambda g: g.predict_from_communities(attribute="x", segmentation="s"),
    prediction,
    by="team",
    rows=True,
    check=same("vertices", "x_prediction", pl.first().sum(), X.sum()),
)
