"""What open widgets show follows the sources, and no slow source holds it up."""

import threading
from pathlib import Path

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.io import files
from kiteboxes.io.remote.versions import without_rereading
from kiteboxes.widgets.monitor import monitor_of
from kiteboxes.widgets.status import receipt, run_through, start_export, statuses
from tests.servers import web_site
from tests.waiting import until


@pytest.fixture
def follow():
    followed = []

    def follow(workspace):
        followed.append(monitor := monitor_of(workspace))
        monitor.follow(tuple)
        return monitor

    yield follow
    for monitor in followed:
        monitor.unfollow(tuple)


@pytest.fixture
def gate():
    """What waits for it is held until the test lets it go, or ends."""
    yield (event := threading.Event())
    event.set()


def status(monitor, box):
    return statuses(monitor).get(box.box_id, {})


def test_a_changed_file_shows_in_every_open_workspace(local_engine, follow, tmp_path):
    (file := tmp_path / "a.csv").write_text("a\n1\n")
    tables = [kb.Workspace(engine=local_engine).import_csv(file) for _ in range(2)]
    monitors = [follow(table.workspace) for table in tables]

    def all_show(rows):
        shown = [status(m, t).get("counts") for m, t in zip(monitors, tables, strict=True)]
        return shown == [[["rows", rows, 0]]] * 2

    until(lambda: all_show(1))
    file.write_text("a\n1\n2\n")
    until(lambda: all_show(2))
    file.unlink()
    until(lambda: status(monitors[0], tables[0]).get("state") == "error")
    file.write_text("a\n1\n2\n3\n")
    until(lambda: all_show(3))


def test_a_changed_custom_box_is_no_longer_shown_as_computed(local_ws, follow, tmp_path):
    inside = kb.Workspace(engine=local_ws.engine)
    query = inside.create_example_graph().sql("select name as before from vertices limit 1")
    query.box_output()
    inside.save(path := tmp_path / "inside.json")
    box, monitor = local_ws.custom_box(path).compute(), follow(local_ws)
    until(lambda: status(monitor, box).get("counts") == [["rows", 1, 0]])
    query.set(sql="select name as after from vertices limit 3")
    inside.save()
    until(lambda: status(monitor, box).get("state") == "idle")
    whole = path.read_text()
    path.write_text("{")
    until(lambda: status(monitor, box).get("state") == "error")
    path.write_text(whole)
    until(lambda: status(monitor, box).get("state") == "idle")


def test_an_export_writes_the_source_as_it_is_now(local_ws, tmp_path):
    (source := tmp_path / "a.csv").write_text("a\n1\n")
    export = local_ws.import_csv(source).export_to_csv(tmp_path / "out.csv")
    monitor, receipts = monitor_of(local_ws), []
    source.write_text("a\n7\n8\n")
    start_export(monitor, export.box_id, receipts.append, receipts.append)
    until(lambda: receipts)
    assert pl.read_csv(tmp_path / "out.csv")["a"].to_list() == [7, 8]
    assert "2 rows" in receipts[0]
    assert receipt(monitor, export.box_id) == receipts[0]
    source.write_text("a\n9\n")
    run_through(monitor, [export.box_id], kb.Job())
    assert receipt(monitor, export.box_id) == ""
    assert pl.read_csv(tmp_path / "out.csv").height == 2


def test_a_url_that_never_answers_holds_up_neither_edits_nor_stop(local_ws, follow, gate):
    with web_site() as site:
        site.files["/a.csv"] = lambda: gate.wait() and b"a\n1\n"
        monitor = follow(local_ws)
        table = local_ws[local_ws.diagram.add("import_csv", {}, {"filename": f"{site.url}/a.csv"})]
        until(lambda: status(monitor, table).get("state") == "running")
        other = local_ws.diagram.add("create_example_graph")
        until(lambda: other in monitor.snapshot.plans)
        monitor.stop()
        until(lambda: not monitor.requests)
        assert status(monitor, table) == {"state": "idle"}
        gate.set()
        monitor.retry()
        until(lambda: status(monitor, table).get("counts") == [["rows", 1, 0]])


def test_a_source_that_stops_answering_hides_no_other_change(local_ws, follow, gate, tmp_path):
    (file := tmp_path / "a.csv").write_text("a\n1\n")
    with web_site() as site:
        site.etag, site.files["/a.csv"], asked = "strong", b"a\n1\n", threading.Event()
        remote, local = local_ws.import_csv(f"{site.url}/a.csv"), local_ws.import_csv(file)
        site.files["/a.csv"] = lambda: asked.set() or (gate.wait() and b"a\n1\n")
        monitor = follow(local_ws)
        until(asked.is_set)
        file.write_text("a\n1\n2\n")
        until(lambda: status(monitor, local).get("counts") == [["rows", 2, 0]])
        assert status(monitor, remote)["state"] == "done"
        assert site.downloads == 1
        gate.set()


def test_a_box_that_is_slow_to_plan_holds_up_no_edit(local_ws, follow, tmp_path):
    @kb.box
    def slow_to_plan(graph: kb.Graph, *, until_file: str) -> kb.Graph:
        until(Path(until_file).exists)
        return graph

    graph, monitor = local_ws.create_example_graph(), follow(local_ws)
    local_ws.wire(graph, slow := local_ws.add("slow_to_plan", until_file=str(tmp_path / "go")))
    until(lambda: status(monitor, slow).get("state") == "running")
    degree = graph.compute_degree()
    until(lambda: degree.box_id in monitor.snapshot.plans)
    (tmp_path / "go").touch()
    until(lambda: status(monitor, slow).get("state") in ("idle", "done") and not monitor.requests)


def test_a_look_reads_a_settled_file_once(tmp_path, monkeypatch):
    (file := tmp_path / "a.csv").write_text("a\n1\n")
    reads, digest = [], files._digest
    monkeypatch.setattr(files, "_SETTLED_SECONDS", -1)
    monkeypatch.setattr(files, "_digest", lambda path: reads.append(path) or digest(path))
    with without_rereading():
        first = files.source_file(str(file))
        assert (files.source_file(str(file)), len(reads)) == (first, 1)
        file.write_text("a\n22\n")
        assert files.source_file(str(file)).fingerprint != first.fingerprint


def test_rows_that_a_box_is_meant_to_leave_out_are_not_shown_as_lost(local_ws, follow, tmp_path):
    (file := tmp_path / "a.csv").write_text("a,b\n1,2\n,\n3,4\n")
    table, monitor = local_ws.import_csv(file), follow(local_ws)
    assert [rows.height for rows in table.compute().dropped().values()] == [1]
    until(lambda: status(monitor, table).get("state") == "done")
    assert status(monitor, table)["dropped"] == 0
