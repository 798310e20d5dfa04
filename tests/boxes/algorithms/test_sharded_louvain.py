"""Louvain on shards makes the moves that it makes on one machine."""

import os

import networkx as nx
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import kiteboxes as kb
from kiteboxes.errors import Cancelled
from kiteboxes.kernels.communities import sweeps
from tests.boxes.algorithms.oracles import simple, weighted
from tests.boxes.algorithms.test_communities import find, labels, large_graph, modularity
from tests.boxes.algorithms.test_sharded import fresh, skewed, worker_holds
from tests.boxes.test_programs_on_a_cluster import Watching
from tests.graphs import graph, segments

LOUVAIN = "find_communities_with_the_louvain_method"
CAVES = 400, list(nx.relaxed_caveman_graph(40, 10, 0.1, seed=0).edges)


def test_a_large_graph_gets_the_local_communities(monkeypatch):
    case = 8000, large_graph("hubs").get_edgelist()
    expected = find(graph(fresh(), *case), LOUVAIN, resolution=1.5, seed=3)
    expected = labels(expected), modularity(expected)
    worker_holds(monkeypatch, 25_000)
    found = find(graph(fresh(3), *case), LOUVAIN, resolution=1.5, seed=3)
    found.compute(watching := Watching(lambda progress: progress))
    assert watching.seen, "Only the sharded path has rounds to report."
    assert (labels(found), modularity(found)) == expected


@pytest.mark.parametrize("weight", [None, "w"])
def test_loops_parallel_edges_and_weights_count_on_every_level(monkeypatch, weight):
    size, edges = skewed(300, 600)
    weights = np.random.default_rng(0).choice([0.0, 0.5, 1.0, 4.0, None], len(edges)).tolist()
    monkeypatch.setattr(sweeps, "IN_TURN_UP_TO", 0)
    expected = labels(find(weighted(fresh(), size, edges, weights), LOUVAIN, weight))
    worker_holds(monkeypatch, 0)
    found = find(weighted(fresh(3), size, edges, weights), LOUVAIN, weight)
    assert labels(found) == expected
    reference = simple(size, edges, weight and weights, merge=sum, loops=True)
    score = nx.community.modularity(reference, segments(found, "c"))
    assert modularity(found) == pytest.approx(score)


@pytest.mark.parametrize(("edges", "score"), [([], None), ([(1, 1)], 0)])
def test_vertices_without_neighbors_stay_alone(monkeypatch, edges, score):
    worker_holds(monkeypatch, 0)
    found = find(graph(fresh(3), 2, edges), LOUVAIN)
    assert (labels(found), modularity(found)) == ([0, 1], score)


def test_stop_ends_the_rounds(monkeypatch):
    worker_holds(monkeypatch, 0)
    watching = Watching(lambda progress: watching.cancel())
    with pytest.raises(Cancelled):
        find(graph(fresh(2), *CAVES), LOUVAIN).compute(watching)
    assert len(watching.seen) == 1


def on_workers(client, monkeypatch, memory):
    engine = kb.Engine(client, partitions=2, disk_limit=0)
    monkeypatch.setattr(engine.domain, "worker_memory", memory)
    return find(graph(kb.Workspace(engine=engine), *CAVES), LOUVAIN)


def test_a_cluster_shards_what_no_worker_can_hold(client, monkeypatch):
    found = on_workers(client, monkeypatch, 100_000)
    assert set(found.explain()["placement"]) == {"partitioned", "one worker, or sharded"}
    found.compute(watching := Watching(lambda progress: progress))
    assert watching.seen, "Only the sharded path has rounds to report."
    local = modularity(find(graph(fresh(), *CAVES), LOUVAIN))
    assert modularity(found) == pytest.approx(local, rel=0.01)


def test_too_many_vertices_for_a_worker_are_refused(client, monkeypatch):
    with pytest.raises(kb.KiteboxesError, match="communities of all 400 vertices"):
        on_workers(client, monkeypatch, 10_000).compute()


@pytest.mark.heavy
def test_a_killed_worker_changes_no_community(monkeypatch):
    worker_holds(monkeypatch, 400)
    expected = labels(find(graph(fresh(2), *CAVES), LOUVAIN))
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        victims = [min(client.run(os.getpid).values())]

        def kill_in_the_second_sweep(progress):
            if len(watching.seen) == 1:
                psutil.Process(victims.pop()).kill()

        watching = Watching(kill_in_the_second_sweep)
        found = labels(find(graph(fresh(2, client), *CAVES), LOUVAIN).compute(watching))
    assert not victims
    assert found == expected
