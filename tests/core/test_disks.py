"""Full, read-only, vanishing and shared disks: the answer is right, or the error is clear."""

import os
import random
import shutil
import threading
from pathlib import Path

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.runtime.compiled import compiled
from tests.core.killed_writers import numbers
from tests.graphs import values
from tests.scripts import linux, output_of, start
from tests.waiting import until

EXPORTS = {
    "t.csv": "export_to_csv",
    "t.jsonl": "export_to_json",
    "t.parquet": "export_to_parquet",
    "t.arrow": "export_to_arrow",
    "t.orc": "export_to_orc",
    "t.avro": "export_to_avro",
    "t.xlsx": "export_to_excel",
    "g.graphml": "export_graph",
    "g.snapshot": "save_to_snapshot",
}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def assert_right(engine, size):
    expected = kb.Engine(disk_limit=0).frame(numbers(size))
    assert engine.frame(numbers(size)).equals(expected)
    engine.store.flush()


@compiled
def doubled(x):
    return 2 * x


def write_to_a_full_disk(folder):
    import resource

    out, ws = Path(folder, "out"), kb.Workspace(engine=kb.Engine(cache=Path(folder, "cache")))
    made = ws.create_vertices(size=3)
    graph = made.add_random_vertex_attribute(name="x").create_random_edges()
    exports = {
        name: getattr(graph, box)(out / name, save_mode="overwrite").compute()
        for name, box in EXPORTS.items()
    }
    ws.save(out / "w.json")
    before = contents(out)
    made.set(size=2000)

    # Writes then fail part of the way, as on a full disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    writes = {"w.json": ws.save} | {name: export.compute for name, export in exports.items()}
    for name, write in writes.items():
        with pytest.raises(kb.KiteboxesError, match=f"Cannot write .*{name}.*too large"):
            write()
    assert contents(out) == before
    assert_right(ws.engine, 2000)
    assert not list(Path(folder, "cache").rglob("draft-*"))
    assert doubled(21) == 42


@linux
def test_a_full_disk_is_named_and_costs_no_old_file(tmp_path):
    output_of(start(write_to_a_full_disk, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "numba")))


def use_a_read_only_cache(folder):
    with pytest.raises(PermissionError):
        Path(folder, "probe").touch()
    engine = kb.Engine(cache=Path(folder))
    assert_right(engine, 1000)
    assert not engine.history
    for size in (1001, 1002):
        assert_right(engine, size)


@linux
def test_a_read_only_cache_is_read_and_its_damage_is_worked_around(tmp_path):
    engine = kb.Engine(cache=tmp_path)
    assert_right(engine, 1001)
    for file in tmp_path.rglob("*.arrow"):
        file.write_bytes(b"")
    assert_right(engine, 1000)
    paths = [tmp_path, *tmp_path.rglob("*")]
    for path in paths:
        path.chmod(0o500)
    like_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    try:
        output_of(start(use_a_read_only_cache, tmp_path, prefix=like_a_user))
    finally:
        for path in paths:
            path.chmod(0o700)


def test_a_cache_can_be_deleted_at_any_moment(tmp_path):
    engine, done = kb.Engine(cache=tmp_path / "cache", memory_limit=0), threading.Event()

    def delete():
        while not done.wait(0.003):
            shutil.rmtree(tmp_path / "cache", ignore_errors=True)

    threading.Thread(target=delete).start()
    try:
        for turn in range(100):
            assert_right(engine, 1000 + turn // 10)
    finally:
        done.set()
    assert_right(engine, 2000)
    assert engine.has(numbers(2000)["x"])


def share_a_cache(folder, seed):
    """The cache has room for half of the results, so each process evicts what the other reads."""
    engine = kb.Engine(cache=Path(folder), memory_limit=0, disk_limit=50_000)
    Path(folder, seed).touch()
    until(lambda: Path(folder, "0").exists() and Path(folder, "1").exists())
    for size in random.Random(seed).choices(range(1000, 1010), k=150):
        assert_right(engine, size)
    assert 0 < sum("random" in name for name, _ in engine.history) < 150


def test_two_processes_share_one_cache(tmp_path):
    for process in [start(share_a_cache, tmp_path, seed) for seed in (0, 1)]:
        output_of(process)


@pytest.mark.parametrize(
    ("change", "message"), [("rewrite", "changed while it was being read"), ("delete", "no file")]
)
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_source_that_changes_in_mid_run_leaves_nothing_in_the_cache(
    tmp_path, monkeypatch, kind, change, message
):
    path, cache = tmp_path / f"t.{kind}", tmp_path / "cache"
    write, look = getattr(pl.DataFrame, f"write_{kind}"), kb.boxes.declare.Context.files
    write(pl.DataFrame({"x": [1]}), path)

    def look_then_change(context, pattern):
        found = look(context, pattern)
        path.unlink() if change == "delete" else write(pl.DataFrame({"x": [2]}), path)
        return found

    ws = kb.Workspace(engine=kb.Engine(cache=cache))
    with monkeypatch.context() as patch:
        patch.setattr(kb.boxes.declare.Context, "files", look_then_change)
        with pytest.raises(kb.BoxError, match=message):
            getattr(ws, f"import_{kind}")(path)
    ws.engine.store.flush()
    write(pl.DataFrame({"x": [1]}), path)
    for later in (kb.Workspace(engine=kb.Engine(cache=cache)), ws):
        assert values(getattr(later, f"import_{kind}")(path), "x") == [1]
