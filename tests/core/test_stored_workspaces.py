"""Never edit `stored/`: it stands for the files that users have."""

import json
import shutil
from pathlib import Path

import pytest

import kiteboxes as kb
from kiteboxes.workspace import migrations
from tests.notebook import notebook

STORED = Path(__file__).with_name("stored")
RESULTS = json.loads((STORED / "version-1-defaults-results.json").read_text())
"""What the release that wrote `version-1-defaults.json` computed from it."""

CELL = """\
graph = ws.import_graph_text("pairs.txt", directed=True)
ranked = graph.compute_degree().compute_pagerank(damping=0.9).set(iterations=5)
count = ranked.sql("select count(*) as n from vertices")
"""


@pytest.fixture(scope="module")
def released():
    return kb.Workspace.load(STORED / "version-1-defaults.json")


def test_the_stored_file_has_every_box_whose_default_changed(released):
    kinds = {box.kind for box in released.diagram.boxes.values()}
    assert {old.kind for old in migrations.IN_FORMAT_1} <= kinds
    for box_id in released.boxes:
        assert released[box_id].state


@pytest.mark.filterwarnings("ignore::kiteboxes.DroppedRowsWarning")
@pytest.mark.parametrize("box_id", RESULTS)
def test_format_1_gives_the_released_results(released, box_id):
    found = released[box_id].to_polars()
    for column, expected in RESULTS[box_id].items():
        assert found[column].to_list() == pytest.approx(expected)


def test_format_2_keeps_what_its_cell_said_and_what_the_canvas_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    with notebook() as nb:
        nb.run("open", "import kiteboxes as kb\nws = kb.Workspace.open('version-2.json')")
        before = nb["ws"].diagram.boxes
        printed = nb.run("chain", CELL)
        assert "compute_degree_1 is deleted" in printed
        assert "damping is 0.5, not 0.9" in printed
        assert nb["ws"].diagram.boxes == before
        assert nb["count"].to_polars().item() == 5
