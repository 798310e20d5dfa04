"""Checks that hold for every box, so that a new one is covered as it arrives."""

import re
from pathlib import Path

import jedi
import pytest

from docs.generate import generated
from kiteboxes.boxes.declare.catalogue import catalogue

OURS = [box for box in catalogue().values() if box.function.__module__.startswith("kiteboxes.")]


def test_the_reference_and_the_stub_are_up_to_date():
    stale = [
        path.name for path, content in generated().items() if path.read_text("utf-8") != content
    ]
    assert stale == [], "Run `python docs/generate.py`."


def test_editors_complete_a_chain_of_boxes():
    code = (
        "import kiteboxes as kb\nkb.Workspace().import_csv('x').use_table_as_vertices().compute_pag"
    )
    script = jedi.Script(
        code,
        project=jedi.Project(Path(__file__).parents[1]),
        environment=jedi.InterpreterEnvironment(),
    )
    assert "compute_pagerank" in [completion.name for completion in script.complete()]


def test_every_box_and_parameter_has_help():
    assert [box.id for box in OURS if not box.help[0]] == []
    assert [
        (box.id, name) for box in OURS for name in box.parameters if not box.help[1].get(name)
    ] == []


@pytest.mark.parametrize("page", ["boxes-data.md", "boxes-analytics.md"])
def test_every_core_box_of_lynxkite_is_accounted_for(reference_data, page):
    text = (reference_data.parent / "lynxkite" / page).read_text("utf-8")
    marked = re.findall(
        r"\*\*([^*]+)\*\* (?:\[core\]|(?:\[seg\] )?- (?:core|heavy\((?:scikit|shapely)))", text
    )
    in_tables = re.findall(
        r"^\| ((?:Compute|Aggregate|Weighted) [\w ]+?)(?: \(w\)| \[seg\])? \|", text, re.MULTILINE
    )
    assert len(marked) > 40
    assert {*marked, *in_tables} - {name for box in OURS for name in box.lynxkite} == set()
