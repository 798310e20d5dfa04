"""Runs every tutorial and recipe, then computes all that it put on its canvases."""

import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted([*ROOT.glob("tutorials/*.ipynb"), *ROOT.glob("notebooks/*.ipynb")])

# A displayed box computes in the background, where a failure would pass unnoticed.
COMPUTE_ALL = """
from kiteboxes.state import Export
for box_id in ws.boxes:
    for state in ws.planner.plan(box_id).outputs.values():
        if not isinstance(state, Export):
            ws.engine.compute(state.entities())
"""


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(shutil.copy(path, tmp_path), as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Clear its outputs."
    closing = [cell for cell in notebook.cells[-1:] if "client.close()" in cell.source]
    notebook.cells.insert(
        len(notebook.cells) - len(closing), nbformat.v4.new_code_cell(COMPUTE_ALL)
    )
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
