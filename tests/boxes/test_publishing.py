"""Exports beside each other, after Stop, after a kill, and when Dask runs a task again."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.errors import BoxError, Cancelled
from kiteboxes.io import atomic, destinations
from kiteboxes.io.destinations import Destination
from kiteboxes.metagraph import operation
from kiteboxes.operations.exports import publishing
from kiteboxes.runtime import locks
from kiteboxes.runtime.stopping import raise_if_stopped
from tests import servers
from tests.scripts import linux, output_of, start
from tests.waiting import until

bucket = servers.bucket

EXPORTS = {
    "t.csv": ("export_to_csv", "import_csv", {}),
    "t.parquet": ("export_to_parquet", "import_parquet", {}),
    "parts": ("export_to_csv", "import_csv", {"as_folder": True}),
    "delta": ("export_to_delta", "import_delta", {}),
    "g.graphml": ("export_graph", "import_graph", {}),
    "s.snapshot": ("save_to_snapshot", "import_snapshot", {}),
}


def export(engine, path, values, mode="overwrite", job=None):
    box, _, options = EXPORTS[os.path.basename(path)]
    table = kb.Workspace(engine=engine).import_dataframe(pl.DataFrame({"n": values}))
    source = table.use_table_as_vertices() if box == "export_graph" else table
    return getattr(source, box)(path, save_mode=mode, **options).compute(job)


def values_at(engine, path):
    importer = getattr(kb.Workspace(engine=engine), EXPORTS[os.path.basename(path)][1])
    return sorted(importer(path).to_polars()["n"])


def around_claim(monkeypatch, before=lambda: None, after=lambda: None):
    attempt = publishing._attempt

    def watched(export, client, job, write, *args):
        def write_watched(claim, *args):
            return write(lambda: (before(), claim(), after()), *args)

        return attempt(export, client, job, write_watched, *args)

    monkeypatch.setattr(publishing, "_attempt", watched)


@pytest.mark.parametrize("name", EXPORTS)
def test_stop_keeps_the_old_until_publishing_begins(
    partitioned_engine, tmp_path, monkeypatch, name
):
    path = tmp_path / name
    for old in None, [1]:
        job = kb.Job()
        with monkeypatch.context() as patch:
            around_claim(patch, before=job.cancel)
            with pytest.raises(Cancelled):
                export(partitioned_engine, path, [2, 3], job=job)
        until(lambda old=old: os.listdir(tmp_path) == ([name] if old else []))
        if not old:
            export(partitioned_engine, path, [1], "error if exists")
        assert values_at(partitioned_engine, path) == [1]
    job = kb.Job()
    around_claim(monkeypatch, after=job.cancel)
    export(partitioned_engine, path, [2, 3], job=job)
    assert values_at(partitioned_engine, path) == [2, 3]


@linux
@pytest.mark.parametrize("in_time", [True, False])
def test_ctrl_c_and_a_retry_append_once(local_engine, tmp_path, monkeypatch, in_time):
    export(local_engine, path := tmp_path / "t.csv", [1])
    noticed, stop = threading.Event(), publishing.Export.stop

    def interrupt():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        assert noticed.wait(60)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(publishing.Export, "stop", lambda self: (stop(self), noticed.set())[0])
            around_claim(patch, **{"before" if in_time else "after": interrupt})
            export(local_engine, path, [2], "append")
        assert not in_time
    except KeyboardInterrupt:
        assert in_time
        export(local_engine, path, [2], "append")
    finally:
        signal.signal(signal.SIGINT, handler)
    assert path.read_text() == "n\n1\n2\n"


def append_around_a_pause(claim, folder, pause):
    """Appends a dot. It waits for the test at the pause, and says that it got there."""

    def wait_at(place):
        if place == pause:
            Path(folder, "waiting").touch()
            until(lambda: raise_if_stopped() or Path(folder, "go").exists())

    wait_at("before")
    claim()
    wait_at("after")
    with open(Path(folder, "out"), "a") as out:
        out.write(".")
    if pause == "crash":
        raise ConnectionError
    return True


@operation()
def dot(op, folder, pause, runs=1):
    def write(export):
        for _ in range(runs - 1):  # What Dask does when it loses the worker or its result.
            try:
                export.on_a_worker(append_around_a_pause, folder, pause)
            except ConnectionError:
                continue
        return export.on_a_worker(append_around_a_pause, folder, pause)

    return publishing.receipt_of(op, "out", write)


@pytest.mark.parametrize("pause", ["before", "after"])
def test_stop_and_publishing_agree_in_every_domain(engine, tmp_path, monkeypatch, pause):
    job, stop = kb.Job(), publishing.Export.stop

    def stop_and_go(self):
        in_time = stop(self)
        (tmp_path / "go").touch()
        return in_time

    monkeypatch.setattr(publishing.Export, "stop", stop_and_go)
    with ThreadPoolExecutor(1) as pool:
        receipt = pool.submit(engine.value, dot(str(tmp_path), pause), job)
        until((tmp_path / "waiting").exists)
        job.cancel()
    if pause == "before":
        assert isinstance(receipt.exception(), Cancelled)
        assert not (tmp_path / "out").exists()
    else:
        assert (receipt.result(), (tmp_path / "out").read_text()) == ("Wrote out.", ".")


def test_a_task_that_runs_again_publishes_once(engine, tmp_path):
    assert engine.value(dot(str(tmp_path), "", runs=2)) == "Wrote out."
    assert (tmp_path / "out").read_text() == "."
    with pytest.raises(kb.KiteboxesError, match="Look at the destination"):
        engine.value(dot(str(tmp_path), "crash", runs=2))
    assert (tmp_path / "out").read_text() == ".."


def append_rows(folder, first):
    print(flush=True)
    until(Path(folder, "go").exists)
    engine = kb.Engine(partitions=2, disk_limit=0)
    for n in range(int(first), int(first) + 40, 2):
        for name in "t.csv", "parts":
            export(engine, Path(folder, name), [n, n + 1], "append")


@pytest.mark.heavy
def test_processes_append_side_by_side(local_engine, tmp_path):
    writers = [start(append_rows, tmp_path, first) for first in (0, 40)]
    for writer in writers:
        writer.stdout.readline()
    (tmp_path / "go").touch()
    list(map(output_of, writers))
    assert sorted(os.listdir(tmp_path)) == ["go", "parts", "t.csv"]
    for name in "t.csv", "parts":
        assert values_at(local_engine, tmp_path / name) == list(range(80))


def side_by_side(engine, path, mode, count=4):
    """The numbers that were exported without an error."""

    def attempt(n):
        try:
            export(engine, path, [n], mode)
        except BoxError as error:
            if "already exists" not in str(error):
                raise
            return []
        return [n]

    with ThreadPoolExecutor(count) as pool:
        return [n for done in pool.map(attempt, range(count)) for n in done]


@pytest.mark.parametrize("name", EXPORTS)
def test_only_one_of_several_finds_that_nothing_exists(local_engine, tmp_path, monkeypatch, name):
    everyone, drafting = threading.Barrier(4), Destination.drafting
    monkeypatch.setattr(Destination, "drafting", lambda to: (everyone.wait(60), drafting(to))[1])
    [winner] = side_by_side(local_engine, tmp_path / name, "error if exists")
    assert values_at(local_engine, tmp_path / name) == [winner]
    assert len(side_by_side(local_engine, tmp_path / name, "overwrite")) == 4
    assert len(values_at(local_engine, tmp_path / name)) == 1
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("name", ["t.csv", "delta"])
def test_equal_appends_from_threads_all_count(local_engine, tmp_path, name):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: export(local_engine, tmp_path / name, [7], "append"), range(4)))
    assert values_at(local_engine, tmp_path / name) == [7] * 4


def test_rows_of_another_program_are_not_lost(local_engine, tmp_path, monkeypatch):
    export(local_engine, path := tmp_path / "t.csv", [1])
    monkeypatch.setattr(atomic, "flush", lambda _: path.write_text("n\n1\n5\n"))
    with pytest.raises(BoxError, match="Something else changed"):
        export(local_engine, path, [2], "append")
    assert path.read_text() == "n\n1\n5\n"


def hang_before_publishing(folder):
    waiting = threading.Barrier(len(EXPORTS), lambda: print(flush=True))
    around_claim(pytest.MonkeyPatch(), before=lambda: (waiting.wait(), threading.Event().wait()))
    with ThreadPoolExecutor(len(EXPORTS)) as pool:
        for done in [pool.submit(export, kb.Engine(), Path(folder, n), [9]) for n in EXPORTS]:
            done.add_done_callback(lambda done: (print(done.exception()), os._exit(1)))


def test_the_drafts_of_a_killed_export_are_cleared_but_not_before(local_engine, tmp_path):
    def drafts():
        return list(tmp_path.glob(f"*{atomic.DRAFT}"))

    with start(hang_before_publishing, tmp_path) as writer:
        try:
            assert writer.stdout.readline() == "\n"
            table = kb.Workspace(engine=local_engine).import_dataframe(pl.DataFrame({"n": [1]}))
            table.export_to_csv(tmp_path / "other.csv").compute()
            assert len(drafts()) == len(EXPORTS)
        finally:
            writer.kill()
    export(local_engine, tmp_path / "t.csv", [1], "error if exists")
    assert sorted(os.listdir(tmp_path)) == ["other.csv", "t.csv"]


def test_a_folder_or_device_is_not_replaced_by_a_file(local_engine, tmp_path):
    (tmp_path / "t.csv").mkdir()
    with pytest.raises(BoxError, match="is not a file"):
        export(local_engine, tmp_path / "t.csv", [1])


def test_folders_are_replaced_without_linux_too(partitioned_engine, tmp_path, monkeypatch):
    export(partitioned_engine, tmp_path / "parts", [1])
    with monkeypatch.context() as patch:
        patch.setattr(atomic, "sys", type("Other", (), {"platform": "darwin"}))
        export(partitioned_engine, tmp_path / "parts", [2, 3], "append")
    assert values_at(partitioned_engine, tmp_path / "parts") == [1, 2, 3]
    assert os.listdir(tmp_path) == ["parts"]


@pytest.mark.parametrize("in_parts", [False, pytest.param(True, marks=pytest.mark.heavy)])
def test_s3(bucket, local_engine, monkeypatch, in_parts):
    monkeypatch.setattr(destinations, "UPLOADED_BYTES", 1 if in_parts else 1000)

    def content(key):
        return bucket.cat_file(f"graphs/{key}/t.csv").decode()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: export(local_engine, f"s3://graphs/{n}/t.csv", [n]), range(4)))
    assert list(map(content, range(4))) == [f"n\n{n}\n" for n in range(4)]
    side_by_side(local_engine, "s3://graphs/log/t.csv", "append", 3)
    assert sorted(content("log").split()) == ["0", "1", "2", "n"]

    with monkeypatch.context() as patch:
        around_claim(patch, before=(job := kb.Job()).cancel)
        with pytest.raises(Cancelled):
            export(local_engine, "s3://graphs/0/t.csv", [9], job=job)
    assert content(0) == "n\n0\n"
    until(lambda: not bucket.list_multipart_uploads("graphs"))

    # Another machine, which knows nothing of our lock, writes at the last moment.
    races = [("new", "error if exists", "exists"), (0, "append", "changed")]
    for key, mode, message in races[:1] if in_parts else races:  # moto ignores If-Match on parts.
        with monkeypatch.context() as patch:
            around_claim(patch, after=lambda k=key: bucket.pipe(f"graphs/{k}/t.csv", b"n\n5\n"))
            with pytest.raises(BoxError, match=message):
                export(local_engine, f"s3://graphs/{key}/t.csv", [9], mode)
        assert content(key) == "n\n5\n"


def test_a_file_url_names_the_same_file_as_its_path(local_engine, tmp_path):
    path = tmp_path / "my tables" / "t.csv"
    export(local_engine, path.as_uri(), [1])
    assert path.read_text() == "n\n1\n"


def test_no_lock_file_is_left_if_it_was_removed_while_being_locked(tmp_path, monkeypatch):
    path, lock_file, calls = tmp_path / "lock", locks.locket.lock_file, []

    def after_the_holder_has_left(*args, **kwargs):
        if not calls:
            path.unlink()
        calls.append(args)
        return lock_file(*args, **kwargs)

    monkeypatch.setattr(locks.locket, "lock_file", after_the_holder_has_left)
    with locks.try_lock(path) as held:
        assert held
    assert not path.exists()


def test_write_returns_the_receipt_of_each_writing(local_ws, tmp_path):
    table, path = local_ws.import_dataframe(pl.DataFrame({"a": [1, 2]})), tmp_path / "out.csv"
    export = table.export_to_csv(path, save_mode="ignore")
    assert export.write() == f"Wrote 2 rows to {path}."
    assert export.write() == f"{path} already exists, so nothing was written."
    assert path.read_text() == "a\n1\n2\n"
    with pytest.raises(BoxError, match="Add an export box"):
        table.write()
