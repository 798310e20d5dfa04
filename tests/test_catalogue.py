"""Checks that hold for every box, so that a new one is covered as it arrives."""

import ast
import re
from pathlib import Path

import jedi
import pytest

from docs.generate import generated
from kiteboxes.boxes.declare.catalogue import catalogue

OURS = [box for box in catalogue().values() if box.function.__module__.startswith("kiteboxes.")]

BOXES = Path(__file__).parents[1] / "kiteboxes" / "boxes"
FOLDERS = {
    "attributes": [
        "Vertex attributes",
        "Edge attributes",
        "Graph attributes",
        "Attribute propagation",
    ],
    "building": ["Build graph"],
    "computation": ["Graph computation"],
    "exporting": ["Export"],
    "importing": ["Import"],
    "learning": ["Machine learning"],
    "segmentations": ["Build segmentation", "Use segmentation", "Segmentation attributes"],
    "structure": ["Structure", "Subgraph"],
    "visualization": ["Visualization"],
    "workflow": ["Workflow", "Manage graph", "Parameters, plugs and wizards"],
}


def test_every_box_lies_in_the_folder_of_its_category():
    folder_of = {category: folder for folder, held in FOLDERS.items() for category in held}
    found = {box.id: box.function.__module__.split(".")[2] for box in OURS}
    assert found == {box.id: folder_of[box.category] for box in OURS}


def test_folders_of_boxes_do_not_import_from_each_other():
    crossing = [
        f"{file.parent.name}/{file.name} imports {name}"
        for file in BOXES.glob("*/*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in (f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names)
        for folder in FOLDERS.keys() - {file.parent.name}
        if f"kiteboxes.boxes.{folder}" in name
    ]
    assert crossing == []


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
