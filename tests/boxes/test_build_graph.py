import polars as pl
import pytest

import kiteboxes as kb
from tests.graphs import edge_list, graph, table, values


def test_example_graph(ws):
    example = ws.create_example_graph()
    assert values(example, "income") == [1000, None, 2000, None]
    assert edge_list(example, "name") == [
        ("Adam", "Eve"),
        ("Eve", "Adam"),
        ("Bob", "Adam"),
        ("Bob", "Eve"),
    ]
    assert example.to_polars("graph_attributes").rows() == [(4, 4, "Hello world! 😀 ")]


def test_use_table_as_graph_keeps_ids_exact_and_reports_dropped_rows(ws):
    big = 2**60 + 1
    rows = table(ws, {"a": [big, big, 5, 9], "b": [big - 1, big - 1, 5, None]})
    made = rows.use_table_as_graph(src="a", dst="b")
    assert values(made, "id") == [5, 9, big - 1, big]
    assert edge_list(made) == [(big, big - 1), (big, big - 1), (5, 5)]
    assert made.dropped()["an end is empty"].rows() == [(9, None)]


def test_use_table_as_graph_of_no_rows(ws):
    rows = table(ws, pl.DataFrame(schema={"a": pl.String, "b": pl.String}))
    assert rows.use_table_as_graph(src="a", dst="b").counts() == {"vertices": 0, "edges": 0}


def test_use_table_as_edges_matches_numbers_with_text(ws):
    vertices = table(ws, {"key": [7, 8]}).use_table_as_vertices()
    rows = table(ws, {"a": ["7", "007", "8"], "b": [8, 8, 7], "w": [1, 2, 3]})
    made = vertices.use_table_as_edges(rows, attr="key", src="a", dst="b")
    assert edge_list(made, "key") == [(7, 8), (8, 7)]
    assert values(made, "w", "edge_attributes") == [1, 3]
    assert made.dropped()["an end matches no vertex"]["a"].to_list() == ["007"]


def test_a_repeated_key_is_the_error_of_its_own_box(ws):
    rows = table(ws, {"key": [7, 7]})
    made = rows.use_table_as_vertices().use_table_as_edges(rows, attr="key", src="key", dst="key")
    with pytest.raises(kb.BoxError, match=r"use_table_as_edges_1: .*'key' must be unique.* 7"):
        made.compute_degree().to_polars()


@pytest.mark.parametrize(
    ("direction", "expected"),
    [
        ("incoming edges", [3, 3, 1, 0]),
        ("outgoing edges", [5, 2, 0, 0]),
        ("all edges", [8, 5, 1, 0]),
        ("symmetric edges", [3, 2, 0, 0]),
        ("in-neighbors", [2, 1, 1, 0]),
        ("out-neighbors", [3, 1, 0, 0]),
        ("all neighbors", [3, 1, 1, 0]),
        ("symmetric neighbors", [2, 1, 0, 0]),
    ],
)
def test_degree(ws, direction, expected):
    edges = [(0, 0), (0, 1), (0, 1), (0, 1), (1, 0), (1, 0), (0, 2)]
    assert values(graph(ws, 4, edges).compute_degree(direction=direction), "degree") == expected


@pytest.mark.parametrize(("a", "b", "missing"), [("a", "b", ""), (1.5, 2.5, float("nan"))])
def test_empty_text_and_nan_are_missing_ends_and_no_vertex(ws, a, b, missing):
    rows = ws.import_dataframe(pl.DataFrame({"s": [a, missing, b], "d": [b, a, missing]}))
    graph = rows.use_table_as_graph(src="s", dst="d")
    assert graph.to_polars()["id"].to_list() == [a, b]
    assert graph.to_polars("edges").select("src_id", "dst_id").rows() == [(a, b)]
