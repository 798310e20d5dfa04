"""Making edges from segmentations, beside the Polars code for the same job."""

import numpy as np
import polars as pl

from benchmarks.segmented import ID, SEGMENT, Cases, Data, at, same_count, with_copy

CASES = Cases()
case = CASES.add
CHANCE = 1e-4


def same_edges(table: str = "graph_attributes", deviations: float = 0):
    return same_count(table, "!edge_count", deviations)


def with_edges_in_copy(data: Data) -> None:
    with_copy(data)
    data.graph = data.graph.discard_edges()


def pairs(data: Data, on: str) -> pl.LazyFrame:
    return data.links.lazy().join(data.links.lazy(), on)


def sampled_pairs(data: Data) -> pl.LazyFrame:
    """Draws in each segment, and keeps a pair if that is the first segment that it shares."""
    random, links = np.random.default_rng(0), data.links.unique().sort("segment")
    sizes = links["segment"].rle().struct.field("len").to_numpy().astype(np.int64)
    segment = np.repeat(np.arange(len(sizes)), random.binomial(sizes**2, CHANCE))
    start, size = (np.cumsum(sizes) - sizes)[segment], sizes[segment]
    src, dst = (links["id"].gather(start + random.integers(size)) for _ in range(2))
    drawn = pl.LazyFrame({"src": src, "dst": dst, "drawn_in": segment})
    shared = drawn.join(links.lazy(), left_on="src", right_on="id").join(
        links.lazy(), left_on=["dst", "segment"], right_on=["id", "segment"], how="semi"
    )
    counted = shared.group_by("src", "dst", "drawn_in").agg(pl.len(), SEGMENT.min())
    return counted.filter(pl.col("drawn_in") == SEGMENT)


def projection(data: Data) -> pl.LazyFrame:
    links = data.edges.lazy().select("src", "dst").unique().collect().lazy()
    shared = links.join(links, "dst").filter(pl.col("src") < pl.col("src_right"))
    edges = shared.group_by("src", "src_right").len().collect().lazy()
    return pl.concat([edges, edges.with_columns(src="src_right", src_right="src")])


case(
    "Copy edges to segmentation",
    lambda g: g.copy_edges_to_segmentation(),
    Data.ends,
    by="city",
    check=same_edges("s.graph_attributes"),
)
case(
    "Copy edges to base graph",
    lambda g: g.copy_edges_to_base_graph(),
    Data.ends,
    prepare=with_edges_in_copy,
    check=same_edges(),
)
case(
    "Create edges from co-occurrence",
    lambda g: g.create_edges_from_co_occurrence(),
    lambda d: pairs(d, "segment").with_columns(
        at(column, SEGMENT) for column in d.segments.drop(ID)
    ),
    by="tags",
    check=same_edges(),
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
    edgeless=True,
    check=same_edges("s.graph_attributes"),
    divisor=20,
)
case(
    "Sample edges from co-occurrence",
    lambda g: g.sample_edges_from_co_occurrence(probability=CHANCE),
    sampled_pairs,
    by="city",
    edgeless=True,
    check=same_edges(deviations=8),
    divisor=10,
)
case(
    "Project bipartite graph (road graph)",
    lambda g: g.project_bipartite_graph(),
    projection,
    shape="road",
    divisor=10,
    check=same_edges(),
)
case(
    "Take segmentation links as base graph",
    lambda g: g.take_segmentation_links_as_base_graph(),
    lambda d: d.members("x", "y", "city", "team", "tags").with_columns(
        at(column, SEGMENT).name.prefix("segment_") for column in d.segments.drop(ID)
    ),
    by="team",
    edgeless=True,
    check=same_count("graph_attributes", "!vertex_count"),
)
