"""Making segmentations, beside the Polars code for the same job."""

import polars as pl

from benchmarks.segmented import SEGMENT, Cases, Data, W, X, at, numbered, same_count, with_copy

CASES = Cases()
case = CASES.add


def same_links(name: str):
    return same_count(f"{name}.graph_attributes", "!belongsToEdges")


case(
    "Segment by String attribute",
    lambda g: g.segment_by_string_attribute(attr="city"),
    lambda d: numbered(d.vertices.lazy(), "city"),
    edgeless=True,
    check=same_links("bucketing"),
)
case(
    "Segment by Vector attribute",
    lambda g: g.segment_by_vector_attribute(attr="tags"),
    lambda d: numbered(d.vertices.lazy().select("id", "tags").explode("tags"), "tags"),
    edgeless=True,
    check=same_links("bucketing"),
)
case(
    "Segment by numeric attribute",
    lambda g: g.segment_by_numeric_attribute(attr="x", interval_size=10),
    lambda d: numbered(d.vertices.lazy().select("id", X // 10), "x"),
    edgeless=True,
    check=same_links("bucketing"),
)
case(
    "Segment by interval",
    lambda g: g.segment_by_interval(begin_attr="x", end_attr="y", interval_size=50),
    lambda d: numbered(
        d.vertices.lazy().select("id", pl.int_ranges(X // 50, pl.col("y") // 50 + 1)).explode("x"),
        "x",
    ),
    edgeless=True,
    check=same_links("bucketing"),
)
case(
    "Merge parallel segmentation links",
    lambda g: g.merge_parallel_segmentation_links(update_size=False),
    lambda d: d.links.lazy().unique(),
    by="tags",
    edgeless=True,
    check=same_links("s"),
)
case(
    "Grow segmentation",
    lambda g: g.grow_segmentation(),
    lambda d: pl.concat(
        [
            d.links.lazy(),
            d.ends().select(id="src", segment="b"),
        ]
    ).unique(),
    by="city",
    check=same_links("s"),
)


def rows_of_members(data: Data) -> pl.LazyFrame:
    places = data.vertices.lazy().select(
        src=pl.col("id").cast(pl.UInt32), id=pl.int_range(pl.len())
    )
    return data.edges.lazy().join(places, "src")


def with_second(data: Data) -> None:
    data.graph = data.graph.derive_vertex_attribute(output="region", expr="id % 97")
    data.graph = data.graph.segment_by_string_attribute(attr="region", name="t")
    data.more_links = data.links_of("t")


def with_upper_level(data: Data) -> None:
    data.graph = data.graph.segment_by_numeric_attribute(
        apply_to_graph=".s", attr="id", interval_size=100, name="t"
    )
    data.more_links = data.links_of("s.t")


def with_events(data: Data) -> None:
    """Each edge is an event of its source."""
    events = data.table.use_table_as_vertices()
    data.graph = data.graph.use_other_graph_as_segmentation(events, name="s")
    data.graph = data.graph.define_segmentation_links_from_matching_attributes(
        base_id_attr="id", seg_id_attr="src"
    )


def event_sequences(data: Data) -> pl.LazyFrame:
    """Two successive stays that fit in a window of 3, in buckets of 1."""
    src, kind, began, ended = map(pl.col, ["src", "kind", "began", "ended"])
    moved = src.ne_missing(src.shift()) | kind.ne_missing(kind.shift())
    visits = data.edges.lazy().select(src, kind, W).sort(src, W).with_columns(moved=moved).cache()
    stays = pl.concat(
        [
            visits.filter("moved").select(src, kind, began=W),
            visits.filter(pl.col("moved").shift(-1, fill_value=True)).select(ended=W),
        ],
        how="horizontal",
    )
    goes_on = src.eq_missing(src.shift(-1))
    done = pl.when(goes_on).then(ended.shift(-1)).otherwise(ended)
    sequences = stays.select(
        kind,
        id=src,
        after=pl.when(goes_on).then(kind.shift(-1)).otherwise(pl.lit("")),
        low=pl.max_horizontal(began, done - 3).floor(),
        high=ended.floor(),
        complete=goes_on | src.ne_missing(src.shift()),
    ).filter("complete", pl.col("low") <= pl.col("high"))
    buckets = sequences.select("id", kind, "after", bucket=pl.int_ranges("low", pl.col("high") + 1))
    return numbered(buckets.explode("bucket").unique().collect().lazy(), "bucket", "kind", "after")


case(
    "Use table as segmentation",
    lambda g, table: g.use_table_as_segmentation(
        table, base_id_attr="id", base_id_column="src", seg_id_column="kind"
    ),
    lambda d: numbered(rows_of_members(d).select("id", "kind").collect().lazy(), "kind"),
    takes_table=True,
    check=same_links("segmentation"),
)
case(
    "Use table as segmentation links",
    lambda g, table: g.use_table_as_segmentation_links(
        table, base_id_attr="id", base_id_column="src", seg_id_attr="id", seg_id_column="dst"
    ),
    lambda d: (
        rows_of_members(d)
        .join(
            d.vertices.lazy().select(
                dst=pl.col("id").cast(pl.UInt32), segment=pl.int_range(pl.len())
            ),
            "dst",
        )
        .select("id", "segment")
    ),
    prepare=with_copy,
    takes_table=True,
    check=same_links("s"),
)
case(
    "Define segmentation links from matching attributes",
    lambda g: g.define_segmentation_links_from_matching_attributes(
        base_id_attr="city", seg_id_attr="city"
    ),
    lambda d: (
        d.vertices.lazy()
        .join(d.segments.lazy(), "city")
        .select("id", "id_right", pl.len().over("id_right"))
    ),
    by="city",
    edgeless=True,
    check=same_links("s"),
)
case(
    "Combine segmentations",
    lambda g: g.combine_segmentations(segmentations=["s", "t"]),
    lambda d: numbered(
        d.links.lazy().with_columns(other=d.more_links["segment"]), "segment", "other"
    ),
    by="city",
    edgeless=True,
    prepare=with_second,
    check=same_links("combined"),
)
case(
    "Pull segmentation one level up",
    lambda g: g.pull_segmentation_one_level_up(apply_to_graph=".s.t", update_size=False),
    lambda d: d.links.lazy().with_columns(at(d.more_links["segment"], SEGMENT)).unique(),
    by="team",
    edgeless=True,
    prepare=with_upper_level,
    check=same_links("t"),
)
case(
    "Segment by event sequence",
    lambda g: g.segment_by_event_sequence(
        location="Attribute: kind", time_attr="weight", time_window_step=1, time_window_length=3
    ),
    event_sequences,
    prepare=with_events,
    check=same_links("event_sequences"),
    divisor=20,
)
