"""What the other tests rely on."""

import importlib
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

import kiteboxes as kb
from tests.cluster_coverage import was_computed


def test_a_box_counts_as_covered_only_once_its_own_result_is_computed():
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    graph = ws.create_example_graph().compute()
    degrees = graph.compute_degree()
    box = ws.engine, {"graph": graph.state}, {"graph": degrees.state}
    degrees.to_polars(columns=["name"])
    assert not was_computed(*box)
    degrees.to_polars()
    assert was_computed(*box)


def test_examples_do_not_depend_on_which_modules_are_imported(tmp_path_factory, monkeypatch):
    drawn = []

    @settings(max_examples=100)
    @given(st.integers(), st.integers())
    def draw(a, b):
        drawn.append((a, b))

    draw()
    first = drawn.copy()
    drawn.clear()
    folder = tmp_path_factory.mktemp("source")
    (folder / "many_constants.py").write_text(f"NUMBERS = {list(range(7000, 7500))}")
    monkeypatch.syspath_prepend(folder)
    importlib.import_module("many_constants")
    draw()
    del sys.modules["many_constants"]
    assert drawn == first
