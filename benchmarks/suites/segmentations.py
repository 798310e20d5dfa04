"""Merging, aggregating and segmenting, beside the Polars code for the same job on the same ids."""

import argparse
import functools
from collections.abc import Callable

import polars as pl

import kiteboxes as kb
from benchmarks.comparison import Bench, compare
from kiteboxes import operations as ops

W, X, SEGMENT = pl.col("weight"), pl.col("x"), pl.col("segment")
CASES: list[Callable[[Bench], None]] = []


@kb.box()
def with_benchmark_attributes(graph: kb.Graph) -> kb.Graph:
    """Leaves only the edge attributes `weight` and `kind`, and adds some vertex attributes."""
    row, size = pl.col("row"), ops.count(graph.vertices)
    made = {
        "x": row * 7919 % 1000 / 1.0,
        "y": row * 7919 % 1000 + 25.0,
        "city": "city " + (row * 31 % 1000).cast(pl.String),
        "team": row * 2_654_435_761 % (pl.col("size") // 4),
        "tags": pl.concat_list(row // 4, row * 2_654_435_761 % (pl.col("size") // 4)),
    }
    inputs = {"row": ops.row_numbers(graph.vertices), "size": size}
    attributes = {name: ops.derive(e, graph.vertices, **inputs) for name, e in made.items()}
    edges = graph.edge_table.select(["weight", "kind"]).columns
    return graph.with_edges(graph.edges, edges).with_vertex_attributes(attributes)


class Data:
    """A computed graph with the segmentation `s`, and the same as Polars frames."""

    def __init__(self, bench: Bench, by: str | None, rows: bool) -> None:
        start = bench.table().use_table_as_vertices() if rows else bench.graph()
        if rows:
            start = start.with_benchmark_rows()
        self.graph = start.with_benchmark_attributes()
        if by:
            box = "segment_by_vector_attribute" if by == "tags" else "segment_by_string_attribute"
            self.graph = getattr(self.graph, box)(attr=by, name="s")
            links = self.graph.to_polars("s.belongs_to", columns=["base_id", "segment_id"])
            self.links = links.select(id="base_id", segment="segment_id")
        self.vertices = self.graph.compute().to_polars()
        self.edges = bench.frame()


def case(job: str, ours: Callable, peer: Callable, by: str | None = None, rows: bool = False):
    """With `rows`, the graph has as many vertices as it otherwise has edges."""

    def run(bench: Bench) -> None:
        data = Data(bench, by, rows)
        bench.ours(lambda: ours(data.graph).compute())
        bench.peer("Polars", lambda: peer(data).lazy().collect())

    run.__name__, run.__doc__ = job.lower().replace(" ", "_"), job
    CASES.append(run)


@kb.box()
def with_benchmark_rows(graph: kb.Graph) -> kb.Graph:
    edges = ops.no_edges(graph.vertices, graph.vertices)
    nothing = {name: ops.derive(pl.lit(0), edges.rows) for name in ("weight", "kind")}
    return kb.Graph(graph.vertices, {"id": ops.row_numbers(graph.vertices)}, edges, nothing)


def ends(data: Data, edges: pl.LazyFrame | None = None) -> pl.LazyFrame:
    """The edges, with the segments of their ends as `a` and `b`."""
    links = data.links.lazy()
    edges = data.edges.lazy() if edges is None else edges
    return edges.join(links.select(src="id", a="segment"), "src").join(
        links.select(dst="id", b="segment"), "dst"
    )


def simple(data: Data) -> pl.LazyFrame:
    pairs = {"src": pl.min_horizontal("src", "dst"), "dst": pl.max_horizontal("src", "dst")}
    return data.edges.lazy().select(**pairs).filter(pl.col("src") != pl.col("dst")).unique()


def both_ways(edges: pl.LazyFrame) -> pl.LazyFrame:
    return pl.concat([edges.select("src", "dst"), edges.select(src="dst", dst="src")])


def inner(data: Data, edges: pl.LazyFrame) -> pl.LazyFrame:
    return ends(data, edges).filter(pl.col("a") == pl.col("b"))


def volumes(data: Data) -> pl.LazyFrame:
    edges = ends(data).select("a", "b", W, cut=W * (pl.col("a") != pl.col("b"))).cache()
    return (
        pl.concat([edges.drop("b"), edges.select(pl.col("b").alias("a"), W, "cut")])
        .group_by("a")
        .sum()
    )


def pairs(data: Data, on: str) -> pl.LazyFrame:
    return data.links.lazy().join(data.links.lazy(), on)


def numbered(members: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    """Links to numbered segments, which have their sizes."""
    segments = members.group_by(keys).len().with_row_index()
    return members.join(segments, keys).select("id", "index", "len")


def merged_vertices(data: Data) -> pl.DataFrame:
    data.vertices.group_by("city").agg(X.mean())
    return ends(data).collect()


def stability(data: Data) -> pl.LazyFrame:
    votes = ends(data, both_ways(simple(data))).group_by("src", "a", "b").len()
    home = pl.col("a") == pl.col("b")
    wins = (pl.col("len") * home).max() > (pl.col("len") * ~home).max()
    return votes.group_by("src", "a").agg(wins).group_by("a").agg(pl.col("len").mean())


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
    "Segment by String attribute",
    lambda g: g.segment_by_string_attribute(attr="city"),
    lambda d: numbered(d.vertices.lazy(), "city"),
    rows=True,
)
case(
    "Segment by Vector attribute",
    lambda g: g.segment_by_vector_attribute(attr="tags"),
    lambda d: numbered(d.vertices.lazy().select("id", "tags").explode("tags"), "tags"),
    rows=True,
)
case(
    "Segment by numeric attribute",
    lambda g: g.segment_by_numeric_attribute(attr="x", interval_size=10),
    lambda d: numbered(d.vertices.lazy().select("id", X // 10), "x"),
    rows=True,
)
case(
    "Segment by interval",
    lambda g: g.segment_by_interval(begin_attr="x", end_attr="y", interval_size=50),
    lambda d: numbered(
        d.vertices.lazy().select("id", pl.int_ranges(X // 50, pl.col("y") // 50 + 1)).explode("x"),
        "x",
    ),
    rows=True,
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
    "Merge parallel segmentation links",
    lambda g: g.merge_parallel_segmentation_links(update_size=False),
    lambda d: d.links.unique(),
    by="tags",
    rows=True,
)
case("Copy edges to segmentation", lambda g: g.copy_edges_to_segmentation(), ends, by="city")
case(
    "Create edges from co-occurrence",
    lambda g: g.create_edges_from_co_occurrence(),
    lambda d: pairs(d, "segment").join(
        d.graph.to_polars("s.vertices").lazy(), left_on="segment", right_on="id"
    ),
    by="tags",
)
case(
    "Create edges from set overlaps",
    lambda g: g.create_edges_from_set_overlaps(min_overlap=1),
    lambda d: (
        pairs(d, "id")
        .filter(pl.col("segment_right") != SEGMENT)
        .group_by("segment", "segment_right")
        .len()
    ),
    by="tags",
    rows=True,
)
case(
    "Grow segmentation",
    lambda g: g.grow_segmentation(),
    lambda d: pl.concat(
        [
            d.links.lazy(),
            d.edges.lazy()
            .join(d.links.lazy(), left_on="dst", right_on="id")
            .select(id="src", segment="segment"),
        ]
    ).unique(),
    by="city",
)
case(
    "Segment density",
    lambda g: g.compute_segment_density(),
    lambda d: (
        inner(d, d.edges.lazy())
        .select("a", src=pl.min_horizontal("src", "dst"), dst=pl.max_horizontal("src", "dst"))
        .unique()
        .group_by("a")
        .len()
    ),
    by="city",
)
case(
    "Hub dominance",
    lambda g: g.compute_hub_dominance(),
    lambda d: inner(d, both_ways(simple(d))).group_by("a", "src").len().group_by("a").max(),
    by="city",
)
case("Segment stability", lambda g: g.compute_segment_stability(), stability, by="city")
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


def run(options: argparse.Namespace) -> pl.DataFrame:
    return compare(CASES, options)
