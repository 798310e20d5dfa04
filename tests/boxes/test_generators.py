"""Random graphs have the properties of their models, and repeat."""

from collections import Counter

import networkit
import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.kernels.algorithms import generators
from kiteboxes.kernels.columns.random_values import permuted
from tests.graphs import edge_list, graph, values

MODELS = [
    "create_barabasi_albert_graph",
    "create_a_graph_with_certain_degrees",
    "create_clustered_random_graph",
    "create_dorogovtsev_mendes_random_graph",
    "create_erdos_renyi_graph",
    "create_hyperbolic_random_graph",
    "create_lfr_random_graph",
    "create_mocnik_random_graph",
    "create_p2p_random_graph",
]


def simple(handle):
    """The graph in NetworkX, after checking that it has no loops and no pair twice."""
    edges = edge_list(handle)
    found = nx.empty_graph(values(handle, "id"))
    found.add_edges_from(edges)
    assert found.number_of_edges() == len(edges)
    assert not nx.number_of_selfloops(found)
    return found


@pytest.mark.parametrize("model", MODELS)
def test_a_seed_gives_the_same_graph_in_every_domain(ws, model):
    elsewhere = kb.Workspace(engine=kb.Engine(disk_limit=0))
    made = getattr(ws, model)(seed=-7)
    assert made.counts()["vertices"] == 100
    assert edge_list(made) == edge_list(getattr(elsewhere, model)(seed=-7))
    assert edge_list(made) != edge_list(getattr(elsewhere, model)(seed=7))


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        (generators.erdos_renyi, (2000, 0.01)),
        (generators.clustered, (2000, 5, 0.02, 0.001)),
        (generators.hyperbolic, (2000, 6, 3, 0.5)),
        (generators.lfr, (2000, (5, 20, 2.5), (30, 90, 1.5), 0.3)),
    ],
)
def test_the_number_of_threads_has_no_effect(model, parameters):
    before, found = networkit.getMaxNumberOfThreads(), []
    for threads in (1, 3):
        networkit.setNumberOfThreads(threads)
        found.append(model(*parameters, 5))
        assert networkit.getMaxNumberOfThreads() == threads
    networkit.setNumberOfThreads(before)
    np.testing.assert_equal(*found)


@pytest.mark.parametrize(("attachments", "edges"), [(1, 199), (2, 397), (5, 5 + 195 * 5)])
def test_barabasi_albert_is_simple_and_connected(local_ws, attachments, edges):
    made = local_ws.create_barabasi_albert_graph(size=200, attachments_per_vertex=attachments)
    assert simple(made).number_of_edges() == edges
    assert nx.is_connected(simple(made))
    assert all(src > dst for src, dst in edge_list(made))


@pytest.mark.parametrize("algorithm", ["Haveli–Hakimi", "Edge switching Markov chain"])
def test_exact_degrees(local_ws, algorithm):
    made = local_ws.create_a_graph_with_certain_degrees(
        size=8, degrees=[1, 4, 3], algorithm=algorithm
    )
    wanted = [1, 4, 3, 1, 4, 3, 1, 4]  # The sum is odd, so one end must go.
    assert sorted(np.subtract(wanted, [d for _, d in simple(made).degree])) == [0] * 7 + [1]


def test_chung_lu_gives_each_vertex_its_own_expected_degree(local_ws):
    made = local_ws.create_a_graph_with_certain_degrees(
        size=3000, degrees="2, 0, 12", algorithm="Chung-Lu"
    )
    degrees = np.array([degree for _, degree in simple(made).degree]).reshape(-1, 3)
    assert degrees.mean(axis=0) == pytest.approx([2, 0, 12], rel=0.1)


def test_clusters_are_planted(local_ws):
    made = local_ws.create_clustered_random_graph(
        size=40, clusters=3, probability_in=1, probability_out=1e-30
    )
    cluster = values(made, "cluster")
    pairs = {(a, b) for a in range(40) for b in range(a) if cluster[a] == cluster[b]}
    assert sorted(edge_list(made)) == sorted(pairs)


def test_dorogovtsev_mendes_is_planar_and_made_of_triangles(local_ws):
    found = simple(local_ws.create_dorogovtsev_mendes_random_graph(size=50))
    assert nx.is_planar(found)
    assert (found.number_of_edges(), sum(nx.triangles(found).values())) == (97, 3 * 48)


def test_erdos_renyi_draws_from_all_ordered_pairs(local_ws):
    full = local_ws.create_erdos_renyi_graph(size=3, probability=1)
    assert sorted(edge_list(full)) == [(a, b) for a in range(3) for b in range(3)]
    sparse = local_ws.create_erdos_renyi_graph(size=1000, probability=0.01)
    assert sparse.counts()["edges"] == pytest.approx(10_000, rel=0.04)


def test_hyperbolic_meets_its_degree(local_ws):
    found = simple(local_ws.create_hyperbolic_random_graph(size=3000, avg_degree=8))
    assert found.number_of_edges() == pytest.approx(12_000, rel=0.2)
    assert nx.average_clustering(found) > 0.6


def test_lfr_meets_its_degrees_and_mixing(local_ws):
    made = local_ws.create_lfr_random_graph(
        size=2000, avg_degree=10, max_degree=30, min_community=40, max_community=99, avg_mixing=0.3
    )
    found, community = simple(made), values(made, "community")
    assert found.number_of_edges() == pytest.approx(10_000, rel=0.1)
    assert max(degree for _, degree in found.degree) <= 30
    assert min(Counter(community).values()) >= 40
    leaving = np.mean([community[a] != community[b] for a, b in found.edges])
    assert leaving == pytest.approx(0.3, abs=0.02)


def test_lfr_ends_when_no_edge_can_leave_its_community(local_ws):
    made = local_ws.create_lfr_random_graph(
        size=3, avg_degree=2, max_degree=2, min_community=3, avg_mixing=1
    )
    assert made.counts() == {"vertices": 3, "edges": 0}


def test_mocnik_at_density_one_links_each_vertex_to_its_nearest(local_ws):
    made = local_ws.create_mocnik_random_graph(size=50, density=1)
    assert sorted(src for src, _ in edge_list(made)) == list(range(50))


def test_mocnik_links_to_all_within_reach():
    points = generators._points_in_ball(200, 3, np.random.default_rng(1))
    assert np.median(np.linalg.norm(points, axis=1)) == pytest.approx(0.5 ** (1 / 3), abs=0.05)
    distance = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * 200)
    expected = np.argwhere(distance <= 2 * distance.min(axis=1, keepdims=True))
    found = zip(*generators.mocnik(200, 3, 2, 1).values(), strict=True)
    np.testing.assert_equal(sorted(found), expected)


def test_p2p_links_mutually_nearest_points():
    points = generators._crowded_points(80, 3, np.random.default_rng(1))
    gaps = abs(points[:, None] - points)
    distance = np.hypot(*np.minimum(gaps, 1 - gaps).T)
    near = (distance.argsort().argsort() <= 4) & (distance <= 0.1)
    found = generators.peer_to_peer(80, 3, 4, 0.1, 1)
    np.testing.assert_equal(tuple(found.values()), np.nonzero(np.tril(near & near.T, -1)))


@pytest.mark.parametrize("size", [0, 1])
@pytest.mark.parametrize("model", [MODELS[i] for i in (0, 1, 2, 4, 7, 8)])
def test_tiny_sizes(partitioned_ws, model, size):
    made = getattr(partitioned_ws, model)(size=size).compute()
    assert made.counts() == {"vertices": size, "edges": 0}


@pytest.mark.parametrize(
    ("model", "parameters", "message"),
    [
        (0, {"attachments_per_vertex": 0}, "at least 1"),
        (0, {"attachments_per_vertex": 101}, "cannot exceed size"),
        (1, {"degrees": []}, "at least one number"),
        (3, {"size": 2}, "at least 3"),
        (4, {"size": 10**7, "probability": 0.5}, "GB of memory"),
        (5, {"avg_degree": 90}, "No hyperbolic disk"),
        (5, {"exponent": 2.001}, "No hyperbolic disk"),
        (6, {"size": 10}, "max_degree is 10, but cannot exceed size - 1"),
        (6, {"avg_degree": 1}, "Raise avg_degree"),
        (6, {"min_community": 2, "max_community": 3}, "Raise min_community"),
        (7, {"size": 10**6, "density": 1e300}, "GB of memory"),
    ],
)
def test_impossible_parameters_are_refused(local_ws, model, parameters, message):
    with pytest.raises(kb.BoxError, match=message):
        getattr(local_ws, MODELS[model])(**parameters).compute()


@given(st.integers(0, 3000), st.integers(0, 99))
def test_permutations_are_one_to_one(size, seed):
    assert permuted(range(size), size, seed).sort().to_list() == list(range(size))


def test_random_edges(ws, local_ws):
    made = graph(ws, 2000, [(0, 1)], edge={"old": [1]}).create_random_edges(degree=5, seed=-1)
    edges = made.to_polars("edges")
    assert edges.columns == ["dst_id", "src_id"]
    assert len(edges) == pytest.approx(10_000, rel=0.05)
    assert [edges[end].unique_counts().max() for end in edges.columns] == [10, 10]
    assert abs(edges.select(pl.corr("src_id", "dst_id")).item()) < 0.04
    again = graph(local_ws, 2000, []).create_random_edges(degree=5, seed=-1)
    assert edge_list(made) == edge_list(again)


def test_scale_free_edges(ws, local_ws):
    made, again = (
        graph(w, 500, []).create_scale_free_random_edges(iterations=3, per_iteration_multiplier=2)
        for w in (ws, local_ws)
    )
    assert edge_list(made) == edge_list(again)
    assert made.counts()["edges"] == 4000
    # Three generations of Poisson(2) offspring have a variance of 8 * (1 + 2 + 4).
    degrees = np.bincount(values(made, "src_id", "edges"), minlength=500)
    assert degrees.var() == pytest.approx(56, rel=0.25)


def test_random_edges_on_no_vertices_and_beyond_memory(partitioned_ws):
    nothing, some = graph(partitioned_ws, 0, []), graph(partitioned_ws, 10, [])
    assert edge_list(nothing.create_random_edges()) == []
    assert edge_list(nothing.create_scale_free_random_edges()) == []
    with pytest.raises(kb.BoxError, match="GB of memory"):
        some.create_random_edges(degree=1e12).compute()
    with pytest.raises(kb.BoxError, match="GB of memory"):
        some.create_scale_free_random_edges(iterations=100, per_iteration_multiplier=2).compute()
