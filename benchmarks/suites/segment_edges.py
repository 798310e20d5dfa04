"""Making edges from segmentations, beside the Polars code for the same job on the same ids."""

import numpy as np
import polars as pl

import kiteboxes as kb
from benchmarks.segmented import SEGMENT, Cases, Data, ends, pairs

CASES = Cases()
case = CASES.add


CHANCE = 1e-4


def same_edges(table: str = "graph_attributes", deviations: float = 0):
    def check(ours: kb.Handle, theirs: pl.DataFrame) -> bool:
        count = ours.to_polars(table, columns=["!edge_count"]).item()
        return abs(count - theirs.height) <= deviations * count**0.5

    return check


def with_copy(data: Data) -> None:
    copied = data.graph.use_base_graph_as_segmentation(name="s")
    data.graph = copied.discard_edges()
    data.links = data.links_of("s")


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
    ends,
    by="city",
    check=same_edges("s.graph_attributes"),
)
case(
    "Copy edges to base graph",
    lambda g: g.copy_edges_to_base_graph(),
    ends,
    prepare=with_copy,
    check=same_edges(),
)
case(
    "Create edges from co-occurrence",
    lambda g: g.create_edges_from_co_occurrence(),
    lambda d: pairs(d, "segment").join(
        d.graph.to_polars("s.vertices").lazy(), left_on="segment", right_on="id"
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
    rows=True,
    check=same_edges("s.graph_attributes"),
)
case(
    "Sample edges from co-occurrence",
    lambda g: g.sample_edges_from_co_occurrence(probability=CHANCE),
    sampled_pairs,
    by="city",
    rows=True,
    check=same_edges(deviations=8),
)
case(
    "Project bipartite graph (road graph)",
    lambda g: g.project_bipartite_graph(),
    projection,
    shape="road",
    check=same_edges(),
)
case(
    "Take segmentation links as base graph",
    lambda g: g.take_segmentation_links_as_base_graph(),
    lambda d: (
        d.links.lazy()
        .join(d.vertices.lazy(), "id")
        .join(d.graph.to_polars("s.vertices").lazy(), left_on="segment", right_on="id")
    ),
    by="team",
    rows=True,
    check=lambda ours, theirs: ours.counts()["vertices"] == theirs.height,
)
