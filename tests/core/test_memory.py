"""Work that does not fit is refused with its size or fails alone, and the notebook lives on."""

import gc
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import psutil
import pytest

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.engine.memory_cache import MemoryCache
from kiteboxes.errors import OutOfMemory
from kiteboxes.metagraph import Operation
from kiteboxes.runtime import isolation, memory_limits, placement, system_memory
from kiteboxes.runtime.compiled import compiled
from kiteboxes.runtime.system_memory import CONTAINER_RESERVE
from tests.core.placing import moves
from tests.scripts import linux, output_of, start
from tests.waiting import until

MB = 1 << 20
V1_UNLIMITED = 9223372036854771712


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Writes the process's own line of /proc/self/cgroup, and files below /sys/fs/cgroup."""
    monkeypatch.setattr(system_memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(system_memory, "OWN_CGROUPS", tmp_path / "own")

    def write(own, files):
        for name, content in {"own": own, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return write


CONTAINERS = {
    "v2, where tmpfs counts and the file cache does not": (
        "0::/",
        {
            "memory.max": 900 * MB,
            "memory.current": 800 * MB,
            "memory.stat": f"file {500 * MB}\nshmem {100 * MB}\n"
            f"active_file {100 * MB}\ninactive_file {300 * MB}",
        },
        (900, 500),
    ),
    "v2, where a parent has the larger limit and less free": (
        "0::/users/ann/kernel",
        {
            "users/ann/kernel/memory.max": "max",
            "users/ann/memory.max": 600 * MB,
            "users/ann/memory.current": 100 * MB,
            "users/memory.max": 900 * MB,
            "users/memory.current": 700 * MB,
            "users/bob/memory.max": MB,
        },
        (600, 200),
    ),
    "v2, which stalls above the high mark and reclaims the cache of file names": (
        "0::/",
        {
            "memory.max": 900 * MB,
            "memory.high": 700 * MB,
            "memory.current": 600 * MB,
            "memory.stat": f"slab_reclaimable {200 * MB}\nslab_unreclaimable {50 * MB}",
        },
        (700, 300),
    ),
    "v1, with the limit on a parent that the container cannot see": (
        "4:memory:/task/container",
        {
            "memory/memory.limit_in_bytes": V1_UNLIMITED,
            "memory/memory.usage_in_bytes": 100 * MB,
            "memory/memory.stat": f"hierarchical_memory_limit {600 * MB}",
        },
        (600, 500),
    ),
    "v1, in a group within the one that Docker mounts as the root": (
        "4:memory:/docker/0a1b/kernel",
        {
            "memory/memory.limit_in_bytes": 900 * MB,
            "memory/memory.usage_in_bytes": 200 * MB,
            "memory/kernel/memory.limit_in_bytes": 500 * MB,
            "memory/kernel/memory.usage_in_bytes": 100 * MB,
        },
        (500, 400),
    ),
    "v1 beside an empty v2": (
        "5:cpu,cpuacct:/other\n4:memory:/jobs/7\n0::/",
        {
            "memory/memory.limit_in_bytes": V1_UNLIMITED,
            "memory/jobs/7/memory.limit_in_bytes": 700 * MB,
            "memory/jobs/7/memory.usage_in_bytes": 600 * MB,
            "memory/jobs/7/memory.stat": f"inactive_file {MB}\ntotal_inactive_file {200 * MB}",
        },
        (700, 300),
    ),
    "v1 in Docker, which mounts the group as the root": (
        "4:memory:/docker/0a1b",
        {"memory/memory.limit_in_bytes": 500 * MB, "memory/memory.usage_in_bytes": 100 * MB},
        (500, 400),
    ),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_container_leaves_its_limit_less_its_usage(cgroups, name):
    own, files, (total, free) = CONTAINERS[name]
    cgroups(own, files)
    assert memory_limits.total_memory() == total * MB
    assert memory_limits.free_memory() == free * MB - CONTAINER_RESERVE


def test_groups_without_a_limit_leave_the_machine(cgroups):
    cgroups("4:memory:/\n0::/", {"memory.max": "max", "memory/memory.limit_in_bytes": V1_UNLIMITED})
    assert memory_limits.total_memory() == psutil.virtual_memory().total


def test_the_cache_gives_way_as_far_as_needed_and_not_for_a_hopeless_request(monkeypatch):
    cache = MemoryCache(100 * MB)
    for name in "abc":
        cache.put(name, name, 10 * MB)
    monkeypatch.setattr(memory_limits, "caches", [cache])
    monkeypatch.setattr(memory_limits, "free_memory", lambda: 35 * MB - cache.size)
    with pytest.raises(OutOfMemory, match=r"This needs about 1,000\.0 GB .* 0\.01 GB is free"):
        memory_limits.require_memory(1e12, "This")
    assert "a" in cache
    memory_limits.require_memory(20 * MB, "This")
    assert [name in cache for name in "abc"] == [False, False, True]


def test_a_local_engine_offers_its_cache():
    engine = kb.Engine(disk_limit=0)
    assert engine.memory in memory_limits.caches


def test_tasks_that_fit_one_at_a_time_take_turns(monkeypatch):
    looks, events, finish = [], [], threading.Event()
    monkeypatch.setattr(memory_limits, "free_memory", lambda: looks.append(1) or 100 * MB)

    def task(name):
        memory_limits.require_memory(60 * MB, name)
        events.append(f"{name} begins")
        finish.wait()
        events.append(f"{name} ends")

    with ThreadPoolExecutor(2) as pool:
        pool.submit(placement.run_here, task, "first")
        until(lambda: events)
        pool.submit(placement.run_here, task, "second")
        try:
            until(lambda: len(looks) > 2 or len(events) > 1)
        finally:
            finish.set()
    assert events == ["first begins", "first ends", "second begins", "second ends"]


@pytest.mark.parametrize(("free", "moved"), [(1000 * MB, False), (20 * MB, True)])
def test_a_task_moves_unless_it_fits_with_a_wide_margin(monkeypatch, free, moved):
    monkeypatch.setattr(memory_limits, "free_memory", lambda: free)
    column = pl.int_range(1_000_000, eager=True)
    assert moves(lambda _: None, [column]) == moved
    assert not moves(len, column)


def test_a_moved_sort_gives_the_same_rows(local_ws, monkeypatch):
    words = [None if i % 7 == 0 else f"word number {i * 7919 % 1000}" for i in range(50_000)]
    table = local_ws.import_dataframe(pl.DataFrame({"word": words, "i": range(len(words))}))
    table.compute()
    calls, reply = [], isolation._reply
    monkeypatch.setattr(isolation, "_reply", lambda *args: calls.append(1) or reply(*args))
    monkeypatch.setattr(placement, "_fits", lambda size: size < MB)
    found = table.sql("select * from input where word is not null order by word desc, i")
    rows = [(word, i) for i, word in enumerate(words) if word]
    assert found.to_polars().rows() == sorted(rows, key=lambda row: row[0], reverse=True)
    assert calls


def test_a_result_is_sized_before_it_comes_back(monkeypatch):
    monkeypatch.setattr(memory_limits, "free_memory", lambda: 10 * MB)
    monkeypatch.setattr(memory_limits, "RELEASE_SECONDS", 0)
    with pytest.raises(OutOfMemory, match=r"Its result needs about 0\.08 GB"):
        isolation.call("large", np.zeros, 10_000_000)
    assert isolation.call("small", np.zeros, 3).tolist() == [0, 0, 0]


def fail_holding(references):
    data = np.ones(10)
    references.append(weakref.ref(data))
    raise kb.KiteboxesError("It failed.")


def test_an_error_does_not_keep_the_data_of_the_failed_work(local_engine):
    references, op = [], Operation("fail", None)
    op.lowers(lambda tasks: tasks.fetch([tasks.add(lambda: fail_holding(references))]))
    with pytest.raises(kb.KiteboxesError, match="It failed") as kept:
        local_engine.count(op.vertex_set())
    until(lambda: gc.collect() is not None and references[0]() is None, seconds=10)
    assert kept.value.operation is op


def test_a_task_that_may_read_a_file_moves_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(memory_limits, "is_plentiful", lambda: False)
    monkeypatch.setattr(memory_limits, "release_for", lambda size: False)
    for free, moved in {1000 * MB: False, 50 * MB: True}.items():
        monkeypatch.setattr(memory_limits, "free_memory", lambda free=free: free)
        assert moves(lambda path: None, "a.csv") == moved


def fill_memory(folder):
    """Takes a gigabyte at the most, so that a failing test does no harm."""
    (folder / "pid").write_text(str(os.getpid()))
    return len([np.ones(MB) for _ in range(128)])


@linux
def test_the_isolated_process_is_ended_before_it_fills_the_container(cgroups, tmp_path):
    cgroups("0::/", {"memory.max": psutil.Process().memory_info().rss + 400 * MB})
    with pytest.raises(OutOfMemory, match=r"needs more than 0\.\d+ GB"):
        isolation.call("hungry", fill_memory, tmp_path)
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


@linux
def test_linux_would_kill_the_isolated_process_first():
    with open(f"/proc/{isolation.call('pid', os.getpid)}/oom_score_adj") as score:
        assert int(score.read()) == 1000


def a_terabyte():
    return np.ones(1 << 37)


def outgrow(kind):
    import resource

    @kb.box
    def every_number(table: pl.DataFrame) -> pl.DataFrame:
        """Polars ends the process that it runs in."""
        return pl.select(pl.int_range(4_000_000_000))

    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    texts = {f"t{i}": pl.format("some text, number {}", pl.int_range(3000)) for i in range(10)}
    wide = ws.import_dataframe(pl.select(k=pl.lit(0), **texts))
    wide.sql("select * from one join input using (k) limit 0").sql("select 1").compute()
    counter = "vms" if kind == "RLIMIT_AS" else "data"
    limit = getattr(psutil.Process().memory_info(), counter) + 1200 * MB
    resource.setrlimit(getattr(resource, kind), (limit, limit))
    assert memory_limits.total_memory() == limit

    both = ", ".join(f"{side}.{name} {side}_{name}" for side in "ab" for name in texts)
    for query in [
        f"select {both} from input a join input b using (k)",
        f"select concat(a.t0, '{'x' * 5000}') from input a join input b using (k)",
    ]:
        with pytest.raises(kb.BoxError, match=r"needs about [\d,.]+ GB"):
            wide.sql(query).to_polars()
    with pytest.raises(kb.BoxError, match="out of memory"):
        wide.every_number().to_polars()
    with pytest.raises(kb.KiteboxesError, match=r"out of memory.*1\.00 TiB"):
        ws.engine.value(ops.gathered(a_terabyte).scalar("x", pl.Float64))
    fewer = wide.sql("select * from input limit 1000")
    narrow = fewer.sql("select a.t0, b.t1 from input a join input b using (k)").to_polars()
    assert narrow.shape == (1000 * 1000, 2)


@linux
@pytest.mark.parametrize(
    "kind", ["RLIMIT_AS", pytest.param("RLIMIT_DATA", marks=pytest.mark.heavy)]
)
def test_under_ulimit_boxes_fail_and_the_process_lives(kind):
    output_of(start(outgrow, kind, POLARS_MAX_THREADS="2", OMP_NUM_THREADS="2"))


@compiled
def one():
    return 1


def load_numba_without_room():
    import resource

    limit = psutil.Process().memory_info().vms + 150 * MB
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    with pytest.raises(OutOfMemory, match="Loading Numba needs"):
        one()


@linux
def test_under_ulimit_numba_is_not_loaded_without_room():
    output_of(start(load_numba_without_room))


FREEING = """
import kiteboxes, polars as pl, psutil
from tests.waiting import until
mapped = lambda: psutil.Process().memory_info().vms
column = pl.int_range(25_000_000, eager=True)
full = mapped()
del column
until(lambda: mapped() < full - 150_000_000)

import pyarrow
before = mapped()
array = pyarrow.array(range(1000))
assert mapped() < before + 500_000_000
"""


@linux
def test_under_ulimit_polars_gives_back_what_it_frees_and_pyarrow_reserves_little():
    limited = ["sh", "-c", 'ulimit -v 100000000 && exec "$@"', "sh"]
    subprocess.run([*limited, sys.executable, "-c", FREEING], check=True)
