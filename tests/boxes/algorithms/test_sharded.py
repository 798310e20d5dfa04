"""Triangles, k-cores and strong components on shards give exactly the answers of one machine."""

import itertools
import os

import networkx as nx
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import kiteboxes as kb
from kiteboxes.errors import Cancelled
from kiteboxes.kernels.graph import interruptible
from kiteboxes.operations import gather_or_shard
from kiteboxes.operations.rounds import Run
from tests.boxes.test_programs_on_a_cluster import Watching
from tests.graphs import graph, segments, values

JOBS = {
    "triangles": lambda g: g.count_triangles(name="x"),
    "clustering": lambda g: g.compute_clustering_coefficient(name="x"),
    "cores": lambda g: g.find_k_core_decomposition(name="x"),
    "parallel cores": lambda g: g.find_k_core_decomposition(name="x", count_parallel_edges=True),
    "components": lambda g: g.find_strongly_connected_components(name="x"),
}


def worker_holds(monkeypatch, edges):
    """A worker can gather a graph with this many edges and as many vertices."""
    monkeypatch.setattr(gather_or_shard, "MOST_GATHERED_BYTES", 128 * edges)


def fresh(partitions=None, client=None):
    """Both paths give their results the same ids, so a shared engine would run only one."""
    return kb.Workspace(engine=kb.Engine(client, partitions=partitions, disk_limit=0))


def skewed(size=150, count=900, seed=0):
    """It has hubs, loops, parallel edges, isolated vertices, and one pair repeated often."""
    ends = (size * 0.9 * np.random.default_rng(seed).random((count, 2)) ** 3).astype(int)
    return size, [*map(tuple, ends.tolist()), *[(7, 50)] * (count // 4)]


def scattered(size, edges):
    """Neither the numbers of the vertices nor the order of the edges show who is near whom."""
    random = np.random.default_rng(1)
    return size, random.permutation(size)[random.permutation(edges)].tolist()


def cycles_in_a_row(size=240, length=3):
    back = [(v + length - 1, v) for v in range(0, size - length, 2 * length)]
    return scattered(size, [*itertools.pairwise(range(size)), *back])


@pytest.fixture
def rounds(monkeypatch):
    """The number of rounds of each program that has run."""
    taken, to_end = [], Run.to_end

    def counted(run):
        result = to_end(run)
        taken.append(run.now.number)
        return result

    monkeypatch.setattr(Run, "to_end", counted)
    return taken


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("case", "directed", "room"),
    [
        (skewed(), True, 0),
        (skewed(seed=1), False, 100),
        (cycles_in_a_row(60), True, 20),
        ((3, [(0, 1), (1, 2), (2, 0)]), True, 0),
        ((2, [(1, 1)]), True, 0),
        ((2, []), True, 0),
    ],
    ids=["skewed", "undirected", "cycles", "empty shards", "a loop", "no edges"],
)
def test_shards_give_the_local_answer(monkeypatch, job, case, directed, room):
    expected = values(JOBS[job](graph(fresh(), *case, directed=directed)), "x")
    worker_holds(monkeypatch, room)
    monkeypatch.setattr(interruptible, "EDGES_PER_CALL", 100)
    assert values(JOBS[job](graph(fresh(3), *case, directed=directed)), "x") == expected


def test_a_long_chain_takes_few_rounds(monkeypatch, rounds):
    size, edges = scattered(5000, [*itertools.pairwise(range(5000)), (2500, 0)])
    worker_holds(monkeypatch, 2000)
    chain, reference = graph(fresh(3), size, edges), nx.DiGraph(edges)
    cores = nx.core_number(reference)
    assert values(JOBS["cores"](chain), "x") == [cores[v] for v in range(size)]
    assert 0 < sum(rounds) < 50
    rounds.clear()
    cycle = max(nx.strongly_connected_components(reference), key=len)
    others = itertools.count(1)
    expected = [0 if v in cycle else next(others) for v in range(size)]
    assert values(JOBS["components"](chain), "x") == expected
    assert 0 < sum(rounds) < 100


@pytest.mark.parametrize("room", [1000, 3000])
def test_the_innermost_cores_are_peeled_on_one_worker(monkeypatch, rounds, room):
    reference = nx.Graph(skewed(1000, 6000)[1])
    reference.remove_edges_from(nx.selfloop_edges(reference))
    cores = nx.core_number(reference)
    worker_holds(monkeypatch, room)
    found = values(JOBS["cores"](graph(fresh(3), 1000, list(reference.edges))), "x")
    assert found == [cores.get(v, 0) for v in range(1000)]
    assert 0 < sum(rounds) < 10


def test_a_grid_of_roads_is_merged_instead_of_sharded_again(monkeypatch, rounds):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 30, create_using=nx.DiGraph))
    # One-way streets lead on to a second grid, and from there to a dead end.
    towns = nx.disjoint_union(grid, grid)
    size, edges = scattered(1801, [*towns.edges, (0, 900), (450, 1000), (1799, 1800)])
    worker_holds(monkeypatch, 2000)
    found = JOBS["components"](graph(fresh(3), size, edges))
    expected = nx.strongly_connected_components(nx.DiGraph(edges))
    assert segments(found, "x") == sorted(map(sorted, expected))
    assert len(rounds) == 1


@pytest.mark.parametrize("job", ["clustering", "cores", "components"])
def test_a_cluster_shards_what_no_worker_can_hold(client, monkeypatch, job):
    expected = values(JOBS[job](graph(fresh(), *skewed())), "x")
    engine = kb.Engine(client, partitions=2, disk_limit=0)
    monkeypatch.setattr(engine.domain, "worker_memory", 50_000)
    found = JOBS[job](graph(kb.Workspace(engine=engine), *skewed()))
    placements = set(found.explain()["placement"])
    assert placements == {"partitioned", "one worker, or sharded"}
    found.compute(watching := Watching(lambda progress: progress))
    assert watching.seen, "Only the sharded path has rounds to report."
    assert values(found, "x") == expected


@pytest.mark.parametrize("job", ["triangles", "cores", "components"])
def test_stop_ends_the_rounds(monkeypatch, job):
    worker_holds(monkeypatch, 0)
    watching = Watching(lambda progress: watching.cancel())
    with pytest.raises(Cancelled):
        JOBS[job](graph(fresh(3), *cycles_in_a_row())).compute(watching)
    assert len(watching.seen) == 1


@pytest.mark.heavy
def test_a_killed_worker_changes_no_result(monkeypatch):
    size, edges = cycles_in_a_row(60)
    edges += skewed(size, 60)[1]
    jobs = [JOBS[job] for job in ("clustering", "cores", "components")]
    expected = [values(job(graph(fresh(), size, edges)), "x") for job in jobs]
    worker_holds(monkeypatch, 30)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        victims = []

        def kill_once(progress):
            if victims:
                psutil.Process(victims.pop()).kill()

        for job, answer in zip(jobs, expected, strict=True):
            client.wait_for_workers(2)
            victims.append(min(client.run(os.getpid).values()))
            found = job(graph(fresh(2, client), size, edges)).compute(Watching(kill_once))
            assert values(found, "x") == answer
            assert not victims
