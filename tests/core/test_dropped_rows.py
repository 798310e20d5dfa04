"""Rows that a box leaves out are heard of, in Python and on the command line."""

import warnings

import pytest

import kiteboxes as kb
from kiteboxes.cli import main

LOSS = "Box use_table_as_edges_1 left out 2 of 3 rows: an end matches no vertex."


def ranked(ws, folder, routes="a,b\n1,2\n1,7\n8,9\n"):
    (folder / "places.csv").write_text("code,size\n1,5\n2,6\n")
    (folder / "routes.csv").write_text(routes)
    vertices = ws.import_csv(folder / "places.csv").use_table_as_vertices()
    edges = ws.import_csv(folder / "routes.csv")
    return vertices.use_table_as_edges(edges, attr="code", src="a", dst="b").compute_pagerank()


@pytest.mark.parametrize(
    "fetch", ["to_polars", "to_pandas", "to_arrow", "to_dask", "to_networkx", "counts", "compute"]
)
def test_a_fetch_says_once_what_was_left_out_upstream(local_ws, tmp_path, fetch):
    result = ranked(local_ws, tmp_path)
    with pytest.warns(kb.DroppedRowsWarning, match=LOSS) as heard:
        getattr(result, fetch)()
    assert [w.filename for w in heard if w.category is kb.DroppedRowsWarning] == [__file__]
    with warnings.catch_warnings(action="error", category=kb.DroppedRowsWarning):
        result.sql("select * from vertices").to_polars()


def test_a_changed_source_is_heard_of_again(ws, tmp_path):
    result = ranked(ws, tmp_path)
    with pytest.warns(kb.DroppedRowsWarning, match=LOSS):
        result.to_polars()
    (tmp_path / "routes.csv").write_text("a,b\n1,2\n1,7\n")
    with pytest.warns(kb.DroppedRowsWarning, match="1 of 2 rows"):
        result.to_polars()


def test_the_last_handle_lists_the_rows(ws, tmp_path):
    result = ranked(ws, tmp_path)
    assert {why: rows.rows() for why, rows in result.dropped().items()} == {
        "an end matches no vertex (use_table_as_edges_1)": [(1, 7), (8, 9)]
    }
    assert result.dropped(upstream=False) == {}


@pytest.mark.filterwarnings("ignore::kiteboxes.DroppedRowsWarning")
def test_it_is_an_error_if_no_row_matches(ws, tmp_path):
    result = ranked(ws, tmp_path, "a,b\n7,8\n8,9\n")
    with pytest.raises(kb.BoxError, match=r"use_table_as_edges_1: .*an end matches no vertex"):
        result.to_polars()


@pytest.mark.filterwarnings("error::kiteboxes.DroppedRowsWarning")
def test_vertices_that_await_a_prediction_are_no_loss(local_ws):
    predicted = local_ws.create_example_graph().predict_vertex_attribute(
        label="income", features=["age"]
    )
    assert predicted.to_polars()["income_prediction"].count() == 4


def test_counting_starts_no_algorithm_that_was_not_asked_for():
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    ranks = ws.create_example_graph().compute_pagerank()
    ranks.predict_vertex_attribute(label="age", features=["page_rank"]).to_polars(columns=["name"])
    assert "vertex_program" not in [name for name, _ in ws.engine.history]


@pytest.mark.filterwarnings("error::kiteboxes.DroppedRowsWarning")
@pytest.mark.parametrize("options", ["", "-o compute_pagerank_1", "--export"])
def test_the_command_sums_up_and_can_be_strict(local_ws, tmp_path, capsys, options):
    ranked(local_ws, tmp_path).export_to_csv(tmp_path / "out.csv")
    local_ws.save(tmp_path / "w.json")
    command = ["run", str(tmp_path / "w.json"), *options.split()]
    assert main([*command, "--strict"]) == 1
    printed, told = capsys.readouterr()
    assert (printed, told.count(LOSS), "--strict" in told) == ("", 1, True)
    assert not (tmp_path / "out.csv").exists()
    assert main(command) == 0
    assert capsys.readouterr().err.count(LOSS) == 1
    assert (tmp_path / "out.csv").exists() == (options == "--export")
    (tmp_path / "routes.csv").write_text("a,b\n1,2\n")
    (tmp_path / "out.csv").unlink(missing_ok=True)
    assert main([*command, "--strict"]) == 0
