"""One live workspace for a file, saving it, and its earlier versions."""

import json
import os
import time

import pytest

import kiteboxes as kb
from kiteboxes.workspace import files, folder, versions

GRAPH = "create_example_graph_1"
DAY = 24 * 3600


@pytest.fixture
def path(tmp_path):
    return tmp_path / "w.json"


@pytest.fixture
def live(path):
    workspace = kb.Workspace.open(path)
    workspace.create_example_graph()
    return workspace


def on_disk(path):
    return kb.Workspace.load(path).boxes


def edit_elsewhere(path):
    other = kb.Workspace.load(path)
    other[GRAPH].compute_in_python(code="vs['x']: int = 1")
    other.save()


def test_an_opened_workspace_saves_itself_and_a_loaded_one_once_it_is_shown(live, path):
    assert live.saving.saved
    loaded = kb.Workspace.load(path)
    loaded.create_vertices()
    assert (on_disk(path), loaded.saving.saved) == ([GRAPH], False)
    loaded.keep_saved()
    assert (len(on_disk(path)), loaded.saving.saved) == (2, True)


def test_saving_an_edit_encodes_only_the_box_that_changed(live, path, monkeypatch):
    for rounds in range(1, 6):
        live[GRAPH].compute_pagerank(iterations=rounds)
    encoded, map_paths = [], files._map_paths
    with monkeypatch.context() as patch:
        patch.setattr(files, "_map_paths", lambda b, f: encoded.append(b.id) or map_paths(b, f))
        live.diagram.move(GRAPH, 7, 700)
    assert encoded == [GRAPH]
    assert kb.Workspace.load(path).diagram.boxes == live.diagram.boxes
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=2) + "\n"


def test_opening_again_gives_the_same_workspace_by_any_path(live, path, tmp_path):
    (link := tmp_path / "link.json").symlink_to(path)
    engine = kb.Engine(disk_limit=0)
    assert kb.Workspace.open(link, engine=engine) is kb.Workspace.open(path) is live
    assert live[GRAPH].counts()["vertices"] == 4
    assert engine.history
    live.undo()
    assert on_disk(link) == []


def test_opening_again_takes_in_changes_from_elsewhere_untrusted(live, path):
    edit_elsewhere(path)
    assert kb.Workspace.open(path) is live
    with pytest.raises(kb.BoxError, match="runs Python code"):
        live["compute_in_python_1"].compute()
    kb.Workspace.open(path, trust=True)
    kb.Workspace.open(path)["compute_in_python_1"].compute()
    live.undo()
    assert on_disk(path) == [GRAPH]


def test_edits_on_both_sides_are_both_kept_until_the_user_chooses(live, path):
    edit_elsewhere(path)
    with pytest.warns(UserWarning, match="changed by something else"):
        live.create_vertices()
    with pytest.warns(UserWarning, match="changed by something else"):
        kb.Workspace.open(path)
    assert (live.saving.conflict, live.saving.saved) == (True, False)
    live.reload()
    assert live.boxes == on_disk(path) == [GRAPH, "compute_in_python_1"]
    assert live.saving.saved
    live.restore(live.versions()[0])
    assert on_disk(path) == [GRAPH, "create_vertices_1"]


def test_a_deleted_file_starts_anew_and_its_old_workspace_never_saves_over_it(live, path):
    path.unlink()
    live.saving.refresh()
    assert "deleted" in live.saving.problem
    new = kb.Workspace.open(path)
    live[GRAPH].compute_degree()
    assert (new.boxes, path.exists()) == ([], False)
    new.restore(new.versions()[0])
    assert on_disk(path) == [GRAPH]


def test_saving_under_another_name_moves_the_live_workspace(live, path, tmp_path):
    replaced = kb.Workspace.open(other := tmp_path / "other.json")
    replaced.create_vertices()
    live.save(other)
    live[GRAPH].compute_degree()
    replaced.create_vertices(size=3)
    assert kb.Workspace.open(other) is live
    assert on_disk(other) == [GRAPH, "compute_degree_1"]
    assert kb.Workspace.open(path).boxes == [GRAPH]


def test_a_workspace_follows_its_renamed_folder_with_its_versions(tmp_path):
    (old := tmp_path / "old").mkdir()
    (old / "t.csv").write_text("a\n1\n")
    workspace = kb.Workspace.open(old / "w.json")
    table = workspace.import_csv(old / "t.csv").sql("select a from input")
    new = folder.rename(old, "new")
    folder.rename(new / "w.json", "x")
    assert kb.Workspace.open(new / "x.json") is workspace
    assert table.to_polars().item() == 1
    assert workspace.versions()[-1].boxes == 1
    assert not old.exists()


def test_a_burst_of_edits_or_a_wipe_leaves_yesterdays_version(live, path):
    live[GRAPH].compute_degree()
    os.utime(path, (time.time() - DAY,) * 2)
    live[GRAPH].compute_pagerank()
    for box_id in live.boxes:
        live.remove(box_id)
    lone = live.create_vertices()
    for size in range(40):
        lone.set(size=size + 1)
    kept = live.versions()
    assert len(kept) < 20
    assert (kept[-1].boxes, max(version.boxes for version in kept)) == (2, 3)
    live.restore(kept[-1])
    assert on_disk(path) == [GRAPH, "compute_degree_1"]
    live.undo()
    assert on_disk(path) == ["create_vertices_1"]


def test_versions_keep_to_their_bytes_and_to_the_files_permissions(live, path, monkeypatch):
    monkeypatch.setattr(versions, "MOST_BYTES", 1000)
    path.chmod(0o600)
    for x in range(10):
        live.diagram.move(GRAPH, x + 1, 0)
    kept = [version.path.stat() for version in live.versions()]
    assert 500 < sum(file.st_size for file in kept) <= 1000
    assert {file.st_mode & 0o777 for file in kept} == {0o600}


def last_saved_parameters(path):
    return json.loads(path.read_text())["boxes"][-1]["parameters"]


def test_a_mapping_that_was_read_changed_and_set_again_is_saved_and_can_be_undone(live, path):
    older = live[GRAPH].filter_by_attributes(vertex={"age": ">1"})
    filters = older.parameters["vertex"]
    filters["age"] = ">30"
    older.set(vertex=filters)
    assert last_saved_parameters(path) == {"vertex": {"age": ">30"}}
    live.undo()
    assert older.parameters == {"vertex": {"age": ">1"}}


@pytest.mark.parametrize(
    ("old", "new"), [(1, True), (1, 1.0), ({"a": 1, "b": 2}, {"b": 2, "a": 1})]
)
def test_an_edit_to_a_value_that_python_calls_equal_is_saved(live, path, old, new):
    box_id = live.diagram.add("text_parameter", parameters={"value": old})
    before = live.diagram[box_id]
    live.diagram.set(box_id, {"value": new})
    assert live.diagram[box_id] != before
    assert repr(last_saved_parameters(path)["value"]) == repr(new)
