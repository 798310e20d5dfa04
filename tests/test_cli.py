import json

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.cli import commands, main


@pytest.fixture(autouse=True)
def _job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("src,dst\n1,2\n1,3\n")
    (tmp_path / "b.csv").write_text("src,dst\n7,8\n7,8\n7,8\n")
    ws = kb.Workspace()
    ws.parameter("least", 2)
    graph = ws.import_csv("a.csv").use_table_as_graph(src="src", dst="dst").compute_degree()
    graph.sql(kb.Parametric("select id from vertices where degree >= $least")).export_to_csv(
        "out.csv"
    )
    ws.save("job.json")


def run(capsys, line):
    return main(line.split()), *capsys.readouterr()


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ("-o sql_1", "id\n1\n"),
        ("-o sql_1 -p least=1", "id\n1\n2\n3\n"),
        ("-o sql_1 --file import_csv_1=b.csv", "id\n7\n8\n"),
        ("-o sql_1 -p least=1 -p compute_degree_1.direction=in-neighbors", "id\n2\n3\n"),
        ("-o compute_degree_1:edge_attributes", "dst,src\n2,1\n3,1\n"),
    ],
)
def test_run_prints_an_output(capsys, options, printed):
    assert run(capsys, f"run job.json {options}") == (0, printed, "")


def test_run_on_a_cluster(capsys, client):
    assert run(capsys, f"run job.json -o sql_1 --scheduler {client.scheduler.address}")[:2] == (
        0,
        "id\n1\n",
    )


def test_files_are_written_only_when_asked_and_never_replaced_unasked(capsys, tmp_path):
    code, _, said = run(capsys, "run job.json")
    assert (code, (tmp_path / "out.csv").exists()) == (0, False)
    assert "sql_1: 1 rows" in said
    both = "run job.json -o sql_1=out.parquet --export"
    assert [run(capsys, both)[0] for _ in range(2)] == [0, 1]
    assert pl.read_csv("out.csv").rows() == pl.read_parquet("out.parquet").rows() == [(1,)]
    assert run(capsys, "run job.json -o sql_1=out.parquet -p least=9 --overwrite")[0] == 0
    assert pl.read_parquet("out.parquet").is_empty()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run jobs.json", "Did you mean 'job.json'"),
        ("run job.json -p leest=1", "Did you mean 'least'"),
        ("run job.json -p least=x", "It must be a number"),
        ("run job.json -o sql_2", "Did you mean 'sql_1'"),
        ("run job.json --export sql_1", "no export box 'sql_1'"),
        ("run job.json --file import_csv_1=c.csv", "Box import_csv_1: "),
        ("convert job.json job.json", "exists"),
    ],
)
def test_failures_exit_with_1_and_one_message(capsys, line, message):
    code, printed, said = run(capsys, line)
    assert (code, printed, said.count("kiteboxes:")) == (1, "", 1)
    assert message in said


def test_code_needs_the_trust_option(capsys):
    ws = kb.Workspace()
    ws.create_example_graph().compute_in_python(code="vs['x']: int = 5").sql(
        "select max(x) m from vertices"
    )
    ws.save("code.json")
    assert run(capsys, "run code.json -o sql_1")[:2] == (1, "")
    assert run(capsys, "run code.json -o sql_1 --trust")[:2] == (0, "m\n5\n")


def test_convert_to_a_script(capsys, tmp_path):
    assert run(capsys, "convert job.json job.py")[0] == 0
    exec((tmp_path / "job.py").read_text(), script := {})
    assert script["ws"]["sql_1"].to_polars().rows() == [(1,)]


def test_convert_overwrites_a_file_that_is_no_workspace(capsys, tmp_path):
    (tmp_path / "other.json").write_text("{}")
    assert run(capsys, "convert job.json other.json")[0] == 1
    assert run(capsys, "convert job.json other.json --overwrite")[0] == 0
    assert "sql_1" in kb.Workspace.load("other.json")


def test_run_prints_lists_as_json(capsys):
    ws = kb.Workspace()
    ws.create_vertices(size=1).sql("select array(1, 2) as x from vertices")
    ws.save("lists.json")
    code, printed, _ = run(capsys, "run lists.json -o sql_1")
    assert (code, json.loads(pl.read_csv(printed.encode()).item())) == (0, [1, 2])


def test_boxes_cache_and_lab(capsys, tmp_path, monkeypatch):
    listed = {box["id"]: box for box in json.loads(run(capsys, "boxes --json")[1])}
    assert (
        listed["compute_degree"]["lynxkite"]
        == [listed["compute_degree"]["title"]]
        == ["Compute degree"]
    )
    monkeypatch.setenv("KITEBOXES_CACHE", str(tmp_path))
    run(capsys, "run job.json")
    assert ": 0 results" not in run(capsys, "cache")[1]
    assert ": 0 results" in run(capsys, "cache clear")[1]
    assert (tmp_path / "a.csv").exists()
    assert "Workspace.open('job.json')" in commands.notebook_for(tmp_path / "job.json").read_text()
