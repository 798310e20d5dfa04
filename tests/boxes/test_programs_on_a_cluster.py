"""What vertex programs promise on a cluster: what travels, what is remembered, what survives."""

import os

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import kiteboxes as kb
from kiteboxes.engine import Job
from kiteboxes.errors import Cancelled
from kiteboxes.operations import programs
from tests.graphs import graph, values

VERTICES, EDGES = 200, 100_000


class Watching(Job):
    """Calls `look(progress)` whenever rounds have ended, and keeps what it returns."""

    def __init__(self, look):
        super().__init__()
        self.look, self.seen = look, []

    def report(self, fraction):
        self.seen.append(self.look(fraction))


@pytest.fixture(scope="module")
def edges():
    """Half of them end at one hub."""
    ends = np.random.default_rng(0).integers(0, VERTICES, (EDGES, 2))
    ends[::2, 1] = 0
    return ends.tolist()


def ranks(engine, edges, iterations, job=None):
    """So close to 1, the damping lets a lost or repeated round show."""
    dense = graph(kb.Workspace(engine=engine), VERTICES, edges)
    ranked = dense.compute_pagerank(iterations=iterations, damping=0.99)
    return values(ranked.compute(job), "page_rank")


def test_only_vertex_values_travel_and_old_rounds_are_forgotten(
    client, cluster_engine, local_engine, edges, monkeypatch
):
    monkeypatch.setattr(programs, "TASKS_PER_CHECKPOINT", 0)
    monkeypatch.setattr(programs, "FEWEST_ROUNDS_PER_CHECKPOINT", 2)

    def look(progress):
        sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        return sum(sent.values()), len(client.cluster.scheduler.tasks)

    found = ranks(cluster_engine, edges, 24, job := Watching(look))
    assert found == pytest.approx(ranks(local_engine, edges, 24), rel=1e-11)
    sent, remembered = zip(*job.seen, strict=True)
    one_shard, tasks_per_round = EDGES // 2 * 8, 17
    assert 0 < sent[-1] - sent[0] < one_shard
    assert min(remembered[-3:]) - remembered[0] < 8 * tasks_per_round


def test_a_killed_worker_changes_no_result(local_engine, monkeypatch):
    monkeypatch.setattr(programs, "TASKS_PER_CHECKPOINT", 0)
    monkeypatch.setattr(programs, "FEWEST_ROUNDS_PER_CHECKPOINT", 3)
    slow = [(v, v + 1) for v in range(VERTICES - 1)]  # Far from settled after a few rounds.
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        victims = [min(client.run(os.getpid).values())]

        def kill_half_way(progress):
            if 0.4 < progress < 1 and victims:
                psutil.Process(victims.pop()).kill()

        engine = kb.Engine(client, partitions=2, disk_limit=0)
        found = ranks(engine, slow, 12, Watching(kill_half_way))
    assert not victims
    assert found == pytest.approx(ranks(local_engine, slow, 12), rel=1e-12)


def test_a_program_that_never_settles_can_be_stopped(ws):
    endless = ws.create_example_graph().run_vertex_program(initial="0", apply="1 - value")
    job = Watching(lambda progress: job.cancel())
    with pytest.raises(Cancelled):
        endless.compute(job)
    assert len(job.seen) == 1


def test_inputs_too_large_for_one_worker_are_refused(cluster_engine, edges, monkeypatch):
    monkeypatch.setattr(cluster_engine.domain, "worker_memory", 1_000_000)
    dense = graph(kb.Workspace(engine=cluster_engine), VERTICES, edges)
    with pytest.raises(kb.KiteboxesError, match=r"single worker.* a worker has 1 MB"):
        dense.find_communities_with_the_louvain_method().compute()
