"""HITS, Katz and eigenvector centrality on shards, and where plain rounds are too slow."""

import contextlib

import networkx as nx
import numpy as np
import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.kernels.algorithms import eigenvector_centrality
from kiteboxes.operations import gather_or_shard, matrix_methods
from tests.boxes.test_programs_on_a_cluster import Watching
from tests.graphs import graph, values


@pytest.fixture
def sharded_ws(monkeypatch):
    monkeypatch.setattr(gather_or_shard, "MOST_GATHERED_BYTES", 0)
    return kb.Workspace(engine=kb.Engine(partitions=2, disk_limit=0))


def scores(handle, method, **parameters):
    if method == "HITS":
        found = handle.compute_hits(weight=parameters.get("weight"))
        return values(found, "hub") + values(found, "authority")
    return values(handle.compute_centrality(algorithm=method, **parameters), "centrality")


def tangle(ws):
    """It has loops, parallel and opposite edges, unusable weights, and a vertex without edges."""
    random = np.random.default_rng(0)
    weights = pl.Series(random.choice([None, 0, 1, 2, 7], 90).tolist(), dtype=pl.Int64)
    return graph(ws, 13, random.integers(0, 12, (90, 2)).tolist(), edge={"w": weights})


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("HITS", {}),
        ("Eigenvector", {"weight": "w"}),
        ("Katz", {"weight": "w", "direction": "all edges"}),
        ("Katz", {"count_parallel_edges": True, "direction": "all edges"}),
    ],
)
def test_shards_give_the_local_answer(local_ws, request, method, parameters):
    expected = scores(tangle(local_ws), method, **parameters)
    found = scores(tangle(request.getfixturevalue("sharded_ws")), method, **parameters)
    assert found == pytest.approx(expected, abs=1e-12)


def test_shards_tell_whether_there_is_a_cycle(sharded_ws):
    path = [(0, 1), (1, 2), (2, 3), (0, 3), (3, 3)]
    with pytest.raises(kb.KiteboxesError, match="no cycle"):
        scores(graph(sharded_ws, 4, path), "Eigenvector")
    assert scores(graph(sharded_ws, 2, [(1, 1)]), "Eigenvector") == [0, 0]


@pytest.mark.parametrize(
    ("last", "weight", "acyclic"),
    [((999, 998), 1, False), ((999, 999), 1, False), ((999, 0), 0, True), ((999, 0), None, True)],
)
def test_shards_look_for_a_cycle_on_a_long_path_in_few_rounds(monkeypatch, last, weight, acyclic):
    monkeypatch.setattr(gather_or_shard, "MOST_GATHERED_BYTES", 50_000)
    monkeypatch.setattr(matrix_methods, "MOST_LAYERS", 2)
    # The scores are beside the point, and on such a path they take a thousand rounds.
    monkeypatch.setattr(eigenvector_centrality, "leading_vector", lambda space, *_: space.filled(1))
    ws = kb.Workspace(engine=kb.Engine(partitions=2, disk_limit=0))
    path = graph(ws, 1000, [*nx.path_graph(1000).edges, last], edge={"w": [1] * 999 + [weight]})
    found = path.compute_centrality(algorithm="Eigenvector", weight="w", count_parallel_edges=True)
    job, refusal = (
        Watching(lambda progress: progress),
        pytest.raises(kb.KiteboxesError, match="no cycle"),
    )
    with refusal if acyclic else contextlib.nullcontext():
        found.compute(job)
    assert 0 < len(job.seen) < 50


def test_shards_solve_a_long_bipartite_path(sharded_ws):
    sine = np.sin(np.arange(1, 51) * np.pi / 51)
    path = graph(sharded_ws, 50, list(nx.path_graph(50).edges))
    found = scores(path, "Eigenvector", direction="all edges")
    assert found == pytest.approx(sine / np.linalg.norm(sine), abs=1e-8)


def test_equal_components_share_the_scores(local_ws):
    twins = nx.disjoint_union(nx.path_graph(120), nx.path_graph(120))
    order = np.random.default_rng(0).permutation(240)
    handle = graph(local_ws, 240, order[np.array(twins.edges)].tolist())
    found = np.array(scores(handle, "Eigenvector", direction="all edges"))[order]
    sine = np.tile(np.sin(np.arange(1, 121) * np.pi / 121), 2)
    assert found == pytest.approx(sine / np.linalg.norm(sine), abs=1e-7)


def test_a_directed_ring_with_complex_eigenvalues(local_ws):
    ring = nx.cycle_graph(90, nx.DiGraph)
    ring.add_edges_from([(0, 31), (50, 7)])
    found = scores(graph(local_ws, 90, list(ring.edges)), "Eigenvector")
    eigenvalues, vectors = np.linalg.eig(nx.to_numpy_array(ring).T)
    assert found == pytest.approx(np.abs(vectors[:, eigenvalues.real.argmax()]), abs=1e-7)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_scale_of_the_weights_does_not_matter(local_ws, scale):
    edges, weights = [(0, 1), (1, 2), (2, 0), (2, 1)], np.array([1.0, 2, 3, 4])
    plain, scaled = (graph(local_ws, 3, edges, edge={"w": w}) for w in (weights, weights * scale))
    for method in ("Eigenvector", "HITS"):
        expected = scores(plain, method, weight="w")
        assert scores(scaled, method, weight="w") == pytest.approx(expected)
