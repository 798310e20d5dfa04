"""The isolated processes, apart from the engine."""

import operator
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes import environment
from kiteboxes.runtime import isolation
from kiteboxes.runtime.threads import thread_count
from tests.core.kernels import wait_for
from tests.waiting import until


@pytest.fixture(autouse=True)
def _own_children(monkeypatch):
    monkeypatch.setattr(isolation, "children", children := [])
    yield
    for child in list(children):
        child.close()


def test_calls_run_side_by_side_and_stop_ends_only_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "THREADS", 2)
    monkeypatch.setattr(isolation, "SPARE_SECONDS", 0)
    with ThreadPoolExecutor(3) as pool:
        spared = pool.submit(isolation.call, "spared", wait_for, tmp_path, "a")
        until((tmp_path / "a").exists)
        stopped = pool.submit(isolation.call, "stopped", wait_for, tmp_path, "b")
        until((tmp_path / "b").exists)
        queued = pool.submit(isolation.call, "queued", wait_for, tmp_path, "c")
        for token, call in {"queued": queued, "stopped": stopped}.items():
            isolation.stop(token)
            with pytest.raises(kb.Cancelled):
                call.result()
        (tmp_path / "go").touch()
    assert not (tmp_path / "c").exists()
    assert spared.result() == 1
    first = int((tmp_path / "a").read_text())
    until(lambda: [child.process.pid for child in isolation.children] == [first])


def test_a_large_column_goes_there_and_back():
    column = pl.int_range(3_000_000, eager=True)
    assert isolation.call("large", operator.neg, column).equals(-column)


def test_a_local_cluster_has_one_thread_for_each_worker_and_leaves_us_ours(client):
    ours = int(environment.THREADS or pl.thread_pool_size())
    assert thread_count() == isolation.call("threads", thread_count) == ours
    assert set(client.run(thread_count).values()) == {int(environment.THREADS or 1)}
