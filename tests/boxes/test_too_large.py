"""A result that outgrows the memory is refused with its size, before any of it is made."""

import polars as pl
import psutil
import pytest

import kiteboxes as kb
from tests.graphs import table

N = 300_000
SQUARE, ONE_WAY = N * N, N * (N - 1) // 2
SMALL_MEMORY = psutil.virtual_memory()._replace(available=200_000_000)


def vertices(rows):
    return rows.use_table_as_vertices()


def loops(rows):
    """One vertex with N loops."""
    return rows.use_table_as_graph(src="zero", dst="zero")


def star(rows):
    return rows.use_table_as_graph(src="id", dst="zero")


def crowd(rows):
    """N vertices in one segment."""
    return vertices(rows).segment_by_string_attribute(attr="zero", name="s")


def joiner(rows):
    """One vertex with a loop, in N segments."""
    one = loops(rows.sql("select * from input limit 1"))
    return linked(one.use_other_graph_as_segmentation(vertices(rows), name="s"), "id")


def linked(graph, by):
    return graph.define_segmentation_links_from_matching_attributes(
        base_id_attr=by, seg_id_attr="zero"
    )


def with_segment_loop(rows):
    graph = vertices(rows).use_other_graph_as_segmentation(
        loops(rows.sql("select * from input limit 1")), name="s"
    )
    return graph.define_segmentation_links_from_matching_attributes(
        base_id_attr="zero", seg_id_attr="id"
    )


def events(rows):
    return joiner(rows).segment_by_event_sequence(
        location="Attribute: zero",
        time_attr="zero",
        time_window_step=1,
        time_window_length=1,
        algorithm="with-gaps",
    )


CASES = {
    "SQL join": (SQUARE, lambda t: t.sql("select 1 from one join input using (zero)")),
    "SQL join on text": (SQUARE, lambda t: t.sql("select 1 from one join input using (text)")),
    "SQL cross join": (SQUARE, lambda t: t.sql("select 1 from one, input")),
    "connect": (
        SQUARE,
        lambda t: vertices(t).connect_vertices_on_attribute(from_attr="zero", to_attr="zero"),
    ),
    "edge graph": (SQUARE, lambda t: loops(t).replace_with_edge_graph()),
    "triadic closure": (SQUARE, lambda t: loops(t).replace_edges_with_triadic_closure()),
    "split edges": (SQUARE, lambda t: loops(t).split_edges(rep="n")),
    "split vertices": (SQUARE, lambda t: vertices(t).split_vertices(rep="n")),
    "co-occurrence": (SQUARE, lambda t: crowd(t).create_edges_from_co_occurrence()),
    "its sample": (
        SQUARE // 2,
        lambda t: crowd(t).sample_edges_from_co_occurrence(probability=0.5),
    ),
    "projection": (ONE_WAY, lambda t: star(t).project_bipartite_graph()),
    "set overlaps": (ONE_WAY, lambda t: joiner(t).create_edges_from_set_overlaps()),
    "edges to segments": (SQUARE, lambda t: joiner(t).copy_edges_to_segmentation()),
    "edges to members": (SQUARE, lambda t: with_segment_loop(t).copy_edges_to_base_graph()),
    "matching links": (
        SQUARE,
        lambda t: linked(vertices(t).use_base_graph_as_segmentation(), "zero"),
    ),
    "combined segments": (
        SQUARE,
        lambda t: (
            joiner(t)
            .copy_segmentation(name="s", destination="t")
            .combine_segmentations(segmentations=["s", "t"])
        ),
    ),
    "intervals": (
        SQUARE + N,
        lambda t: vertices(t).segment_by_interval(begin_attr="zero", end_attr="n", interval_size=1),
    ),
    "event sequences": (ONE_WAY, events),
    "copies of a vector": (
        SQUARE,
        lambda t: t.sql(
            "select ids from one join (select zero, collect_list(id) ids from one group by zero) "
            "using (zero)"
        ),
    ),
    "one-hot": (
        100 * N,
        lambda t: vertices(t).one_hot_encode_attribute(
            output="v", cat_attr="id", categories=list(range(100))
        ),
    ),
}


@pytest.fixture(scope="module")
def rows(local_engine):
    frame = pl.select(id=pl.int_range(N), zero=pl.lit(0, pl.Int64), n=N, text=pl.lit("a"))
    return table(kb.Workspace(engine=local_engine), frame)


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_with_its_size(rows, name, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SMALL_MEMORY)
    size, make = CASES[name]
    with pytest.raises(kb.BoxError, match=f" {size:,} .* GB of memory"):
        make(rows).compute()
