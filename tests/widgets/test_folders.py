"""The folder browser, the file picker, and the files of custom boxes."""

import json
from pathlib import Path

import ipywidgets
import pytest
import yaml

import kiteboxes as kb
from kiteboxes.cli import main
from kiteboxes.widgets.building_blocks import close_tree
from kiteboxes.widgets.forms.definition_picker import DefinitionPicker
from kiteboxes.widgets.forms.file_field import FileField
from kiteboxes.workspace import files, folder
from tests.graphs import values
from tests.lynxkite.writing import box, errors, on_example
from tests.widgets.test_wizard import descendants, sent_to_browser


@pytest.fixture(autouse=True)
def shelf(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def browser():
    yield (made := kb.Browser())
    close_tree(made)


def press(widget, label):
    buttons = (w for w in descendants(widget) if isinstance(w, ipywidgets.Button))
    next(button for button in buttons if button.description == label).click()


def item(browser, name):
    press(browser, "Refresh")
    rows = (w for w in descendants(browser) if "kb-item" in w._dom_classes)
    return next(row for row in rows if row.children[0].description == name)


def rename(browser, name, new_name):
    press(row := item(browser, name), "Rename")
    row.children[0].on_rename(new_name)


def with_custom_box(path="w.json"):
    ws = kb.Workspace.open(path)
    degree = ws.create_example_graph().compute_degree(direction="outgoing edges")
    return ws, ws.make_custom_box("hubs", [degree])


def test_names_keep_their_dots(shelf):
    (sales := shelf / "2024.Q1 sales").mkdir()
    kb.Workspace().save(plan := shelf / "plan v1.2.json")
    assert [folder.name_of(each.path) for each in folder.items(shelf)] == [sales.name, "plan v1.2"]
    assert folder.duplicate(sales).name == "2024.Q1 sales 2"
    assert folder.rename(sales, "archive").name == "archive"
    assert folder.rename(plan, "plan v1.2") == plan
    assert folder.rename(plan, "plan v1.3").name == "plan v1.3.json"


def test_files_are_listed_for_what_they_are(shelf, browser):
    kb.Workspace().save("good.json")
    Path("cut.json").write_text(Path("good.json").read_text()[:-5])
    Path("later.json").write_text(json.dumps({"format": files.FORMAT, "version": 99}))
    Path("old.yaml").write_text(yaml.safe_dump(on_example("Compute degree")))
    Path("data.json").write_text("[1, 2]")
    assert {each.path.name: each.sort for each in folder.items(shelf)} == {
        "cut.json": "damaged",
        "good.json": "workspace",
        "later.json": "newer",
        "old.yaml": "LynxKite",
    }
    press(item(browser, "later"), "later")
    assert "Upgrade kiteboxes" in sent_to_browser(browser)
    press(item(browser, "old"), "old")
    assert set(kb.Workspace.load("old.json").boxes) >= {"eg", "it"}


def test_opening_renaming_and_discarding_lose_no_edit(shelf, browser):
    for name in ("a.json", "b.json"):
        kb.Workspace().save(name)
    press(item(browser, "a"), "a")
    (edited := browser.workspace).create_example_graph()
    rename(browser, "a", "c")
    edited["create_example_graph_1"].compute_degree()
    press(item(browser, "b"), "b")
    assert len(kb.Workspace.load("c.json").boxes) == 2
    kept = len(edited.versions())
    press(item(browser, "c"), "Discard")
    edited.add("comment")
    assert [each.path.name for each in folder.items(shelf)] == ["b.json"]
    restored = kb.Workspace.open(folder.restore(shelf / ".trash" / "c.json"))
    assert len(restored.boxes) == 2
    assert len(restored.versions()) == kept > 0


def test_a_workspace_that_could_not_be_saved_stays_open(browser):
    for name in ("a.json", "b.json"):
        kb.Workspace().save(name)
    press(item(browser, "a"), "a")
    Path("a.json").write_text("Something else")
    with pytest.warns(UserWarning, match="changed by something else"):
        browser.workspace.create_example_graph()
    press(item(browser, "b"), "b")
    assert browser.workspace.path.name == "a.json"


def test_renaming_a_custom_box_updates_its_uses(shelf, browser):
    ws, made = with_custom_box()
    outer = ws.make_custom_box("outer", [made.compute_in_python(code="vs['x']: int = 5"), made])
    (shelf / "deep").mkdir()
    closed = kb.Workspace()
    closed.create_example_graph().custom_box("hubs")
    closed.save("deep/closed.json")
    closed.saving.let_go()
    press(item(browser, "custom_boxes"), "custom_boxes")
    rename(browser, "hubs", "degrees")
    assert "Its uses in closed, outer were updated" in sent_to_browser(browser)
    assert (values(outer, "degree"), values(outer, "x")) == ([1, 1, 2, 0], [5] * 4)
    assert errors(kb.Workspace.load("deep/closed.json")) == errors(closed) == {}
    press(item(browser, "outer"), "Discard")
    assert "It is used in w," in sent_to_browser(browser)


def test_a_broken_custom_box_takes_another_definition():
    ws, made = with_custom_box()
    Path("custom_boxes/hubs.json").rename("custom_boxes/degrees.json")
    picker = DefinitionPicker(ws, made.box_id)
    picker.update()
    press(picker, "Degrees")
    picker.update()
    assert (values(made, "degree"), picker.children) == ([1, 1, 2, 0], ())
    assert errors(kb.Workspace.load("w.json")) == {}


def test_a_custom_box_made_inside_another_lands_beside_it():
    with_custom_box()
    kb.Workspace.load("custom_boxes/hubs.json").make_custom_box("inner", ["compute_degree_1"])
    assert Path("custom_boxes/inner.json").exists()


def test_undo_takes_the_definition_away_and_redo_brings_it_back():
    ws, made = with_custom_box()
    definition = Path("custom_boxes/hubs.json")
    for _ in range(2):
        ws.undo()
        assert not definition.exists()
        ws.redo()
        assert values(made, "degree") == [1, 1, 2, 0]
    ws.remove(made)
    assert definition.exists()


@pytest.mark.parametrize("since", ["edited", "used in a file", "used in an unsaved workspace"])
def test_undo_keeps_a_definition_that_has_a_life_of_its_own(since):
    ws, _ = with_custom_box()
    other = kb.Workspace()
    if since == "edited":
        kb.Workspace.open("custom_boxes/hubs.json").add("comment")
    else:
        used = other.create_example_graph().custom_box("hubs")
    if since == "used in a file":
        other.save("other.json")
        other.remove(used)
    ws.undo()
    assert Path("custom_boxes/hubs.json").exists()


def test_the_file_picker_starts_at_the_workspace_and_can_choose_a_snapshot(shelf):
    (shelf / "project" / "graph.snapshot").mkdir(parents=True)
    (shelf / "project" / "parts").mkdir()
    field, sent = FileField("", shelf / "project"), []
    field.send = sent.append
    field.on_choose("data/a.csv")
    assert (Path(field.value), Path(field.text)) == (
        shelf / "project/data/a.csv",
        Path("data/a.csv"),
    )
    field.on_browse()
    opens = {name: is_folder for name, _, is_folder in sent[0]["entries"]}
    assert opens == {"..": True, "parts": True, "graph.snapshot": False}


def test_a_workspace_converted_without_its_files_takes_them_when_run(capsys):
    imported = box("csv", "Import CSV", filename="UPLOAD$/x.csv", infer="yes")
    query = box("sum", "SQL1", {"input": "csv"}, sql="select sum(n) as total from input")
    query["inputs"]["input"]["id"] = "table"
    Path("old.yaml").write_text(yaml.safe_dump([imported, query]))
    Path("today.csv").write_text("n\n007\n3\n")  # LynxKite reads 007 as a number.
    assert main(["convert", "old.yaml", "new.json"]) == 0
    assert main(["run", "new.json", "--file", "csv=today.csv", "-o", "sum"]) == 0
    assert capsys.readouterr().out == "total\n10\n"
    assert main(["run", "new.json", "--file", "csv=absent.csv"]) == 1
    assert "There is no file" in capsys.readouterr().err
