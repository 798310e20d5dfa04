"""Inputs on which a plausible implementation silently gives a wrong answer."""

import networkx as nx
import numpy as np
import polars as pl
import pytest

import kiteboxes as kb
from tests.graphs import table, values


def test_a_frame_does_not_follow_the_array_behind_it(local_ws):
    array = np.array([11, 12])
    imported = local_ws.import_dataframe(pl.DataFrame({"a": array}))
    array[0] = 100
    assert values(imported, "a") == [11, 12]


def test_names_with_spaces_stay_one_column(local_ws, tmp_path):
    (tmp_path / "t.csv").write_text("city\nNew York\nSan Jose\n")
    assert values(local_ws.import_csv(tmp_path / "t.csv"), "city") == ["New York", "San Jose"]


@pytest.mark.parametrize("name", ["^a$", "*"])
def test_a_column_named_like_a_pattern(partitioned_ws, name):
    rows = partitioned_ws.import_dataframe(pl.DataFrame({"id": [1, 2], name: [2, 3]}))
    assert rows.sql("select * from input order by id desc").to_polars().rows() == [(2, 3), (1, 2)]
    assert values(rows.use_table_as_graph(src="id", dst=name).compute_degree(), "degree") == [
        1,
        2,
        1,
    ]


def test_a_column_that_would_replace_the_key_is_not_dropped(local_ws):
    rows = table(local_ws, {"k": ["0"], "id": ["other"]})
    with pytest.raises(kb.BoxError, match="Set a `prefix`"):
        local_ws.create_example_graph().use_table_as_vertex_attributes(
            rows, id_attr="id", id_column="k"
        )


def test_an_undirected_graph_is_followed_both_ways(local_ws, tmp_path):
    club = nx.karate_club_graph()
    expected = [34 * rank for rank in nx.pagerank(club, weight=None, tol=1e-14).values()]
    imported = local_ws.import_graph_object(club)
    imported.save_to_snapshot(tmp_path / "s.snapshot").compute()
    for graph in (
        imported,
        imported.add_reversed_edges(),
        local_ws.import_snapshot(tmp_path / "s.snapshot"),
    ):
        assert values(graph.compute_pagerank(), "page_rank") == pytest.approx(expected)
