"""Algorithms that drive their own rounds go on from a checkpoint, after one loss and another."""

import networkx as nx
import numpy as np
import pytest

from kiteboxes.operations import checkpoints, gather_or_shard, rounds
from tests.boxes.algorithms.test_sharded import fresh
from tests.boxes.test_programs_on_a_cluster import Watching
from tests.core.test_changing_workers import cluster_of, copies, lose
from tests.graphs import graph, segments, values
from tests.waiting import until


@pytest.fixture
def after_two_losses(monkeypatch):
    """Computes a box on three workers, and loses both that first kept one of its checkpoints."""
    monkeypatch.setattr(gather_or_shard, "MOST_GATHERED_BYTES", 2000)
    monkeypatch.setattr(checkpoints, "TENDING_SECONDS", 0.02)
    monkeypatch.setattr(rounds, "TASKS_PER_CHECKPOINT", 0)
    monkeypatch.setattr(rounds, "FEWEST_ROUNDS_PER_CHECKPOINT", 4)

    def compute(box, reference):
        victims = []

        def lose_keepers(progress):
            if not victims and (kept := copies(client)):
                victims.extend(max(kept, key=len)[:2])
                lose(client, victims[0])
                until(lambda: all(len(keepers) > 1 for keepers in copies(client)))
                lose(client, victims[1])
            return progress

        made = graph(fresh(2, client), len(reference), list(reference.edges))
        found = box(made).compute(job := Watching(lose_keepers))
        assert len(victims) == 2
        assert job.seen == sorted(job.seen), "It began again, instead of using the checkpoint."
        return found

    with cluster_of(3) as client:
        yield compute


def test_hits(after_two_losses):
    reference = nx.gnp_random_graph(50, 0.99, seed=0, directed=True)
    found = after_two_losses(lambda g: g.compute_hits(), reference)
    hubs, _ = nx.hits(reference, tol=1e-12)
    assert values(found, "hub") == pytest.approx([hubs[v] for v in reference], abs=1e-9)


def test_katz(after_two_losses):
    reference = nx.DiGraph([(0, v) for v in range(1, 40)] + [(1, 0), (2, 1)])
    found = after_two_losses(lambda g: g.compute_centrality(algorithm="Katz"), reference)
    step = nx.to_numpy_array(reference).T / 40
    expected = np.linalg.solve(np.eye(40) - step, step.sum(axis=1) + 0.1)
    assert values(found, "centrality") == pytest.approx(expected / np.linalg.norm(expected))


def test_louvain(after_two_losses):
    found = after_two_losses(
        lambda g: g.find_communities_with_the_louvain_method(name="c"), nx.ring_of_cliques(4, 5)
    )
    assert segments(found, "c") == np.arange(20).reshape(4, 5).tolist()
