"""What vertex programs promise on a cluster: what travels, what is remembered, what survives."""

import math
import os

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import kiteboxes as kb
from kiteboxes.engine import Job
from kiteboxes.engine.cluster import ClusterDomain
from kiteboxes.errors import Cancelled
from kiteboxes.kernels.algorithms import eigenvector_centrality
from kiteboxes.operations import gather_or_shard, master_placement, matrix_methods, programs, rounds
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


def sent(client):
    return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())


def ranks(engine, edges, iterations, job=None):
    """So close to 1, the damping lets a lost or repeated round show."""
    dense = graph(kb.Workspace(engine=engine), VERTICES, edges)
    ranked = dense.compute_pagerank(iterations=iterations, damping=0.99)
    return values(ranked.compute(job), "page_rank")


def test_only_vertex_values_travel_and_old_rounds_are_forgotten(
    client, cluster_engine, local_engine, edges, monkeypatch
):
    monkeypatch.setattr(rounds, "TASKS_PER_CHECKPOINT", 0)
    monkeypatch.setattr(rounds, "FEWEST_ROUNDS_PER_CHECKPOINT", 2)

    def look(progress):
        return sent(client), len(client.cluster.scheduler.tasks)

    found = ranks(cluster_engine, edges, 24, job := Watching(look))
    assert found == pytest.approx(ranks(local_engine, edges, 24), rel=1e-11)
    sums, remembered = zip(*job.seen, strict=True)
    one_shard, tasks_per_round = EDGES // 2 * 8, 17
    assert 0 < sums[-1] - sums[0] < one_shard
    assert min(remembered[-3:]) - remembered[0] < 8 * tasks_per_round


def test_a_killed_worker_changes_no_result(local_engine, monkeypatch):
    monkeypatch.setattr(rounds, "TASKS_PER_CHECKPOINT", 0)
    monkeypatch.setattr(rounds, "FEWEST_ROUNDS_PER_CHECKPOINT", 3)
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
            return progress

        engine = kb.Engine(client, partitions=2, disk_limit=0)
        found = ranks(engine, slow, 12, job := Watching(kill_half_way))
        assert not victims
        assert job.seen == sorted(job.seen), "It began again, instead of using the checkpoint."
        assert found == pytest.approx(ranks(local_engine, slow, 12), rel=1e-12)

        # The worker is killed while the Krylov method has a basis.
        client.wait_for_workers(2)
        victims.append(min(client.run(os.getpid).values()))
        monkeypatch.setattr(gather_or_shard, "MOST_GATHERED_BYTES", 0)
        monkeypatch.setattr(eigenvector_centrality, "SYMMETRIC_POWER_ROUNDS", 1)
        monkeypatch.setattr(matrix_methods, "TYPICAL_PRODUCTS", 4)
        path = graph(kb.Workspace(engine=engine), 8, slow[:7])
        scored = path.compute_centrality(algorithm="Eigenvector", direction="all edges")
        found = values(scored.compute(job := Watching(kill_half_way)), "centrality")
    assert not victims
    assert job.seen == sorted(job.seen)
    sine = np.sin(np.arange(1, 9) * np.pi / 9)
    assert found == pytest.approx(sine / np.linalg.norm(sine), abs=1e-9)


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
        dense.find_communities_with_the_leiden_method().compute()


def test_a_slow_network_makes_the_edges_move_to_their_targets(client, local_engine, monkeypatch):
    monkeypatch.setattr(programs, "is_large", lambda rows: True)
    ends = np.random.default_rng(0).integers(0, 5000, (30_000, 2))
    ends[:, 1] = (ends[:, 0] + ends[:, 1] % 50) % 5000  # Neighbors mostly share a master.

    def run(engine):
        near = graph(kb.Workspace(engine=engine), 5000, ends.tolist())
        ranked = near.compute_pagerank(iterations=4)
        return values(ranked.compute(job := Watching(lambda _: sent(client))), "page_rank"), job

    traffic = {}
    for bandwidth in (1e5, 1e12):
        engine = kb.Engine(client, partitions=2, disk_limit=0)
        monkeypatch.setattr(engine.domain, "bandwidth", lambda watcher, speed=bandwidth: speed)
        found, job = run(engine)
        assert found == pytest.approx(run(local_engine)[0], rel=1e-12)
        traffic[bandwidth] = job.seen[-1] - job.seen[0]
    assert traffic[1e5] < traffic[1e12] / 4


def test_the_bandwidth_is_measured_once(client):
    domain = kb.Engine(client).domain
    assert 0 < domain.bandwidth(Job()) == domain.bandwidth(Job()) < math.inf


def pagerank(sharded):
    return sharded.compute_pagerank(name="x", iterations=4)


def sum_of_likes(sharded):
    steps = {"initial": "liked", "apply": "gathered.fill_null(9)", "iterations": 4}
    return sharded.run_vertex_program(name="x", **steps)


@pytest.mark.parametrize(("partitions", "program"), [(1, pagerank), (3, sum_of_likes)])
def test_masters_move_to_the_shards_of_their_edges(
    client, local_engine, partitions, program, monkeypatch
):
    monkeypatch.setattr(master_placement, "is_large", lambda rows: True)
    # The even and the odd vertices make a ring each, and the last ten have no edges.
    rings = [(v, (v + 2) % 20_000) for v in range(20_000)] + [(0, 4), (1, 0)]
    liked = {"liked": np.arange(20_010) % 7}

    def run(engine):
        sharded = graph(kb.Workspace(engine=engine), 20_010, rings, liked).shard_graph(
            method="ldg", shards=2
        )
        return values(program(sharded).compute(job := Watching(lambda _: sent(client))), "x"), job

    found, job = run(kb.Engine(client, partitions=partitions, disk_limit=0))
    assert found == pytest.approx(run(local_engine)[0], rel=1e-12)
    assert 0 < job.seen[-1] - job.seen[0] < 20_000


def test_a_shuffle_cuts_each_partition_on_its_own_worker(cluster_engine, edges, monkeypatch):
    homes, submit = [], ClusterDomain._submit

    def note_homes(domain, tasks, keys):
        homes.extend(tasks.homes.get(key) for key in tasks if "split_by_owner" in key)
        return submit(domain, tasks, keys)

    monkeypatch.setattr(ClusterDomain, "_submit", note_homes)
    dense = graph(kb.Workspace(engine=cluster_engine), VERTICES, edges[1:])
    degrees = values(dense.compute_degree(direction="incoming edges"), "degree")
    assert degrees == np.bincount([dst for _, dst in edges[1:]]).tolist()
    assert sorted(homes, key=str) == [0, 1]
