"""Workers that join, leave, or have other versions."""

import collections
import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.engine import Job, stalls
from kiteboxes.errors import Cancelled
from kiteboxes.kernels.columns.fingerprints import Diverged
from kiteboxes.metagraph import Table
from kiteboxes.operations import checkpoints
from kiteboxes.operations.tasks import Tasks
from kiteboxes.runtime import sizes, versions
from tests.waiting import until


@contextlib.contextmanager
def cluster_of(workers, **options):
    """The workers are threads of this process, so they start at once."""
    options |= {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, processes=False, **options) as own,
        Client(own, set_as_default=False) as client,
    ):
        yield client


def grow(client, workers):
    client.cluster.scale(workers)
    client.wait_for_workers(workers)


def lose(client, address):
    client.sync(next(w for w in client.cluster.workers.values() if w.address == address).close)
    until(lambda: address not in client.nthreads())


def test_workers_that_join_get_a_share_of_what_is_already_computed(monkeypatch):
    monkeypatch.setenv(sizes.VARIABLE, "0")
    numbers = ops.row_numbers(ops.new_rows(1001))
    doubled = ops.derive(2 * pl.col("x"), numbers.rows, x=numbers)
    with cluster_of(0) as client, ThreadPoolExecutor() as pool:
        engine = kb.Engine(client, disk_limit=0)
        early = pool.submit(engine.compute, [numbers])
        until(lambda: client.cluster.scheduler.tasks)
        grow(client, 1)
        assert len(early.result()[numbers].value) == 1
        grow(client, 3)
        parts = engine.compute([doubled])[doubled].value
        holders = client.who_has([part.held for part in parts]).values()
        assert {worker for each in holders for worker in each} == set(client.nthreads())
        found = engine.frame(Table.of(x=numbers, y=doubled))
    assert found.rows() == [(i, 2 * i) for i in range(1001)]
    assert [name for name, _ in engine.history].count(numbers.operation.name.strip("_")) == 1


def test_waiting_for_the_first_worker_can_be_stopped():
    with cluster_of(0) as client:
        threading.Timer(0.1, (job := Job()).cancel).start()
        with pytest.raises(Cancelled):
            kb.Engine(client, disk_limit=0).count(ops.new_rows(3), job)


@pytest.mark.parametrize("package", ["Polars", "kiteboxes"])
def test_a_worker_with_another_version_is_refused_by_name(client, package):
    def claim(version):
        vars(versions).setdefault("real", versions.installed)
        versions.installed = lambda: versions.real() | ({package: version} if version else {})

    numbers = ops.row_numbers(ops.new_rows(99))
    trusting = kb.Engine(client, partitions=2, disk_limit=0)
    trusting.count(numbers.rows)
    odd, ours = max(client.nthreads()), versions.installed()[package]
    client.run(claim, "0.0.7", workers=[odd])
    try:
        # The second engine checked too early, as it would have if the worker had joined since.
        for engine in kb.Engine(client, disk_limit=0), trusting:
            with pytest.raises(kb.KiteboxesError) as error:
                engine.run_tasks([], lambda tasks, _: tasks.fetch([tasks.add_at(1, int)]))
            assert f"{odd} has {package} 0.0.7, and the client {package} {ours}" in str(error.value)
            assert min(client.nthreads()) not in str(error.value)
    finally:
        client.run(claim, None, workers=[odd])
    assert trusting.frame(Table.of(x=numbers)).height == 99


def copies(client):
    """For each checkpoint, the workers that have it."""
    found, alive = collections.defaultdict(list), client.nthreads()
    for worker in client.cluster.workers.values():
        if worker.address in alive:
            for path in Path(worker.local_directory).glob("checkpoint-" + "?" * 32):
                found[path.name].append(worker.address)
    return list(found.values())


def test_a_checkpoint_stays_on_two_workers_until_nothing_rests_on_it(monkeypatch):
    monkeypatch.setattr(checkpoints, "TENDING_SECONDS", 0.02)
    monkeypatch.setattr(checkpoints, "PIECE_BYTES", 300_000)
    with cluster_of(4) as client:
        tasks = Tasks("test", {}, kb.Engine(client).domain, Job())
        [kept] = checkpoints.checkpoint(tasks, [tasks.add_at(0, np.arange, 100_000)])
        until(lambda: list(client.cluster.scheduler.tasks) == [kept.key])
        [[first, second]] = copies(client)
        for address in first, second:
            lose(client, address)
            until(lambda: len(copies(client)[0]) == 2)
        assert tasks.fetch([tasks.add(np.sum, kept)]) == [4_999_950_000]
        kept.held = None
        until(lambda: not copies(client))


def test_a_checkpoint_without_a_copy_asks_for_a_new_run():
    with cluster_of(1) as client:
        tasks = Tasks("test", {}, kb.Engine(client).domain, Job())
        [kept] = checkpoints.checkpoint(tasks, [tasks.add_at(0, np.arange, 9)])
        until(lambda: list(client.cluster.scheduler.tasks) == [kept.key])
        [[only]] = copies(client)
        grow(client, 2)
        lose(client, only)
        with pytest.raises(Diverged, match="checkpoint"):
            tasks.fetch([tasks.add(np.sum, kept)])


def test_a_worker_that_stays_paused_is_reported(monkeypatch):
    monkeypatch.setattr(stalls, "LOOKING_SECONDS", 0.02)
    monkeypatch.setattr(stalls, "PATIENCE_SECONDS", 0.2)
    with cluster_of(1, memory_limit="10MB") as client:  # This process alone is far larger.
        [worker] = client.cluster.scheduler.workers.values()
        until(lambda: worker.status.name == "paused")
        engine = kb.Engine(client, disk_limit=0)
        with pytest.raises(kb.KiteboxesError, match=f"{worker.address} takes no more.* its 10 MB"):
            engine.compute([ops.row_numbers(ops.new_rows(3))])
        with pytest.raises(kb.KiteboxesError, match="takes no more"):
            engine.domain.map_held(abs, [1])


def test_a_run_goes_on_after_a_time_without_any_worker(monkeypatch):
    monkeypatch.setattr(stalls, "LOOKING_SECONDS", 0.02)
    with cluster_of(1) as client, ThreadPoolExecutor() as pool:
        tasks = Tasks("test", {}, kb.Engine(client).domain, Job())
        tasks.fetch([], hold=[numbers := tasks.add_at(0, np.arange, 9)])
        lose(client, *client.nthreads())
        until(lambda: client.cluster.scheduler.unrunnable)
        waiting = pool.submit(tasks.fetch, [tasks.add(np.sum, numbers)])
        client.cluster.scale(2)  # It still counts the lost one.
        try:
            assert waiting.result(30) == [36]
        finally:
            tasks.watcher.cancel()
