"""A user's code may read anything, so its results are never stale in a later process."""

import importlib
import subprocess
import sys

import polars as pl

import kiteboxes as kb
from kiteboxes.boxes.declare import FilePath
from tests.graphs import values

SCRIPT = """
import polars as pl
import kiteboxes as kb
from kiteboxes import operations as ops
import helpers

@kb.box
def scaled(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(x=pl.col("x") * helpers.factor() + pl.read_csv("offset.csv").item())

@kb.box
def by_kernel(graph: kb.Graph) -> kb.Graph:
    op = ops.isolated(helpers.kernel, graph.vertices)
    return graph.with_vertex_attributes({"y": op.attribute("y", graph.vertices, pl.Int64)})

@kb.box
def by_expression(graph: kb.Graph) -> kb.Graph:
    x = graph.vertex_attributes["x"]
    z = ops.derive(pl.col("x").map_batches(helpers.mapped, pl.Int64), x.rows, x=x)
    z.operation.costly = True
    return graph.with_vertex_attributes({"z": z})

ws = kb.Workspace()
table = ws.import_dataframe(pl.DataFrame({"x": [1, 2]}))
print(table.scaled().use_table_as_graph(src="x", dst="x").compute_pagerank().to_polars()["id"][1])
print(table.use_table_as_vertices().by_kernel().by_expression().to_polars().row(1))
print(any(name == "vertex_program" for name, _ in ws.engine.history))
"""
HELPERS = """
def factor(): return int(open("factor.txt").read())
def kernel(size): return [factor()] * size
def mapped(column): return column * factor()
"""


def test_helpers_and_files_are_read_again_and_equal_results_keep_what_rests_on_them(tmp_path):
    def run(factor, offset):
        (tmp_path / "factor.txt").write_text(str(factor))
        (tmp_path / "offset.csv").write_text(f"offset\n{offset}\n")
        command = [sys.executable, "script.py"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()

    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "helpers.py").write_text(HELPERS)
    assert run(10, 0) == ["20", "(2, 10, 20)", "True"]
    assert run(30, 1) == ["61", "(2, 30, 60)", "True"]
    assert run(30, 1) == ["61", "(2, 30, 60)", "False"]


def test_a_reloaded_module_and_a_changed_file_show_at_once(local_ws, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "reloaded_rates.py").write_text("RATE = 2")
    (tmp_path / "n.txt").write_text("1")
    rates = importlib.import_module("reloaded_rates")

    @kb.box
    def read_number(*, path: FilePath) -> pl.DataFrame:
        return pl.read_csv(path, has_header=False, new_columns=["n"]) * rates.RATE

    number = local_ws.read_number(path=tmp_path / "n.txt")
    assert values(number, "n") == [2]
    (tmp_path / "n.txt").write_text("5")
    assert values(number, "n") == [10]
    (tmp_path / "reloaded_rates.py").write_text("RATE = 30")
    importlib.reload(rates)
    assert values(number, "n") == [150]
