import math

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from tests.boxes.algorithms.oracles import (
    directions,
    in_order,
    simple,
    weighted,
    weighted_multigraphs,
)
from tests.graphs import graph, table, values

PATH = [(0, 1), (1, 2), (2, 3)]
# From LynxKite's tests, to two decimals. Its random seed is 1.
EXAMPLE = {
    "Harmonic": [2, 2, 0, 0],
    "Lin": [4.5, 4.5, 1, 1],
    "Average distance": [1, 1, 0, 0],
    "Inverse average distance (estimate)": [1, 1, 1, 0],
    "Laplacian": [4, 4, 10, 0],
    "Betweenness": [0, 0, 0, 0],
    "Betweenness (estimate)": [0, 0, 0, 0],
    "Eigenvector": [0.7, 0.7, 0, 0],
    "Harmonic Closeness": [0.33, 0.33, 0.66, 0],
    "Katz": [0.7, 0.7, 0.06, 0.06],
    "K-Path": [3.84, 4.48, 0, 0],
    "Sfigality": [0, 0, 0, None],
}


def centrality(handle, algorithm, **parameters):
    return values(handle.compute_centrality(algorithm=algorithm, **parameters), "centrality")


def edge_betweenness(handle, **parameters):
    found = handle.compute_edge_betweenness(name="x", **parameters)
    return values(found, "x", "edge_attributes")


def both_weightings(case, direction, merge=min):
    """The box's parameters and the matching NetworkX graph, without and with weights."""
    size, edges, weights = case
    for weight in (None, "w"):
        reference = simple(size, edges, weight and weights, direction=direction, merge=merge)
        yield {"direction": direction, "weight": weight}, reference.to_directed()


def test_every_box_on_a_path(ws):
    path = graph(ws, 4, PATH, vertex={"start": [False, True, None, False]})
    assert centrality(path, "Betweenness") == [0, 2, 2, 0]
    assert edge_betweenness(path) == [3, 4, 3]
    assert values(path.compute_hits(), "hub") == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])
    burnt = path.score_edges_with_the_forest_fire_model(name="x")
    assert max(values(burnt, "x", "edge_attributes")) == 1
    ranks = path.compute_personalized_pagerank(preference="start", damping=0.5, iterations=2)
    assert values(ranks, "personalized_page_rank") == [0, 2, 1, 1]


@pytest.mark.parametrize("algorithm", EXAMPLE)
def test_example_graph(local_ws, algorithm):
    found = centrality(local_ws.create_example_graph(), algorithm, seed=1)
    assert found == pytest.approx(EXAMPLE[algorithm], abs=0.01)


@pytest.mark.parametrize("algorithm", [*EXAMPLE, "Closeness"])
def test_graphs_without_edges(local_ws, algorithm):
    alone = {"Lin": 1, "Katz": 1, "Sfigality": None}.get(algorithm, 0)
    assert centrality(graph(local_ws, 0, []), algorithm) == []
    assert centrality(graph(local_ws, 1, [(0, 0)]), algorithm) == [alone]


def test_hop_limit(local_ws):
    path = graph(local_ws, 4, PATH)
    assert centrality(path, "Harmonic", max_diameter=5) == pytest.approx([0, 1, 1.5, 11 / 6])
    assert centrality(path, "Lin", max_diameter=5) == pytest.approx([1, 4, 3, 8 / 3])
    assert centrality(path, "Average distance", max_diameter=5) == [0, 1, 1.5, 2]
    assert centrality(path, "Average distance", max_diameter=2) == [0, 1, 1.5, 1.5]
    long = weighted(local_ws, 4, PATH, [1, 2, 1])
    assert centrality(long, "Average distance", max_diameter=2, weight="w") == [0, 1, 2, 1]


@given(weighted_multigraphs(), directions)
def test_betweenness_is_that_of_networkx(local_ws, case, direction):
    for parameters, reference in both_weightings(case, direction):
        expected = in_order(nx.betweenness_centrality(reference, normalized=False, weight="weight"))
        found = centrality(weighted(local_ws, *case), "Betweenness", **parameters)
        assert found == pytest.approx(expected)


@given(weighted_multigraphs(), directions)
def test_edge_betweenness_is_that_of_networkx(local_ws, case, direction):
    _, edges, weights = case
    for parameters, reference in both_weightings(case, direction):
        scores = nx.edge_betweenness_centrality(reference, normalized=False, weight="weight")
        expected = []
        for edge, weight in zip(edges, weights, strict=True):
            u, v = edge[::-1] if direction == "incoming edges" else edge
            length = weight if parameters["weight"] else 1
            if u != v and length is None:
                expected.append(None)
            elif u == v or length > reference[u][v]["weight"]:
                expected.append(0)
            else:
                expected.append(scores[u, v] * (2 if direction == "all edges" else 1))
        assert edge_betweenness(weighted(local_ws, *case), **parameters) == pytest.approx(expected)


def test_parallel_edges_can_make_paths(local_ws):
    diamond = graph(local_ws, 4, [(0, 1), (0, 1), (1, 3), (0, 2), (2, 3)])
    assert centrality(diamond, "Betweenness") == [0, 0.5, 0.5, 0]
    found = centrality(diamond, "Betweenness", count_parallel_edges=True)
    assert found == pytest.approx([0, 2 / 3, 1 / 3, 0])


def test_betweenness_with_more_paths_than_a_float_can_count(local_ws):
    diamonds = 1100
    steps = [(0, 1), (0, 2), (1, 3), (2, 3)]
    size = 3 * diamonds + 1
    chain = graph(
        local_ws, size, [(3 * i + u, 3 * i + v) for i in range(diamonds) for u, v in steps]
    )
    found = centrality(chain, "Betweenness")
    assert found[::3] == pytest.approx([v * (size - 1 - v) for v in range(0, size, 3)])


@given(weighted_multigraphs(), directions)
def test_distance_measures_are_those_of_networkx(local_ws, case, direction):
    handle, others = weighted(local_ws, *case), max(1, case[0] - 1)
    for parameters, reference in both_weightings(case, direction):
        away, towards = (
            [nx.single_source_dijkstra_path_length(g, v).values() for v in range(case[0])]
            for g in (reference, reference.reverse())
        )
        expected = {
            "Closeness": in_order(nx.closeness_centrality(reference.reverse(), distance="weight")),
            "Harmonic": in_order(nx.harmonic_centrality(reference, distance="weight")),
            "Harmonic Closeness": [sum(1 / x for x in d if x) / others for d in away],
            "Inverse average distance (estimate)": [(len(d) - 1) / (sum(d) or 1) for d in away],
            "Average distance": [sum(d) / max(1, len(d) - 1) for d in towards],
            "Lin": [len(d) ** 2 / (sum(d) or 1) for d in towards],
        }
        for algorithm, scores in expected.items():
            assert centrality(handle, algorithm, **parameters) == pytest.approx(scores), algorithm


@pytest.mark.parametrize("algorithm", ["Betweenness", "Closeness", "Harmonic", "Lin"])
def test_estimates_are_near(local_ws, algorithm):
    tree = graph(local_ws, 600, list(nx.barabasi_albert_graph(600, 2, seed=0).edges))
    exact, first, second = (
        np.array(centrality(tree, algorithm, direction="all edges", samples=200, **parameters))
        for parameters in ({}, {"estimate": True}, {"estimate": True, "seed": -1})
    )
    assert np.abs(first - exact).sum() < 0.2 * exact.sum()
    assert not np.array_equal(first, second)


def test_each_vertex_gets_a_sample_of_those_that_it_reaches(local_ws):
    reference = nx.disjoint_union(nx.barabasi_albert_graph(600, 2, seed=0), nx.path_graph(3))
    handle = graph(local_ws, 603, list(reference.edges))
    found = centrality(
        handle, "Inverse average distance (estimate)", direction="all edges", samples=100
    )
    exact = in_order(nx.closeness_centrality(reference, wf_improved=False))
    assert found == pytest.approx(exact, rel=0.15)
    assert found[600:] == exact[600:]


def test_hours_of_work_are_refused_with_a_way_out(local_ws):
    size = 600_000
    ends = pl.DataFrame({"src": range(size)}).with_columns(dst=(pl.col("src") + 1) % size, w=1)
    ring = table(local_ws, ends).use_table_as_graph(src="src", dst="dst")
    for slow in (
        ring.compute_centrality(weight="w"),
        ring.compute_centrality(algorithm="Betweenness"),
        ring.compute_effective_diameter(algorithm="exact"),
    ):
        with pytest.raises(kb.KiteboxesError, match=r"roughly [\d.]+ hours.*estimate.*run_anyway"):
            slow.compute()
    with pytest.raises(kb.KiteboxesError, match=r"roughly [\d.]+ hours.*max_error.*run_anyway"):
        ring.compute_diameter(max_error=0).compute()
    assert centrality(ring, "Average distance", max_diameter=3) == [2] * size


@given(weighted_multigraphs(), directions)
def test_matrix_measures_solve_their_equations(local_ws, case, direction):
    handle, size = weighted(local_ws, *case), case[0]
    for parameters, reference in both_weightings(case, direction, merge=sum):
        if not reference.edges:
            continue
        matrix = nx.to_numpy_array(reference)
        alpha = 1 / (1 + (matrix > 0).sum(axis=1).max()) / max(1, matrix.max())
        katz = 1.1 * np.linalg.solve(np.eye(size) - alpha * matrix.T, np.ones(size)) - 1
        assert centrality(handle, "Katz", **parameters) == pytest.approx(katz / math.hypot(*katz))
        if nx.is_directed_acyclic_graph(reference):
            with pytest.raises(kb.KiteboxesError, match="no cycle"):
                centrality(handle, "Eigenvector", **parameters)
        else:
            vector = np.array(centrality(handle, "Eigenvector", **parameters))
            largest = np.linalg.eigvals(matrix).real.max()
            assert matrix.T @ vector == pytest.approx(largest * vector, abs=1e-4)
            assert math.hypot(*vector) == pytest.approx(1)


def test_closeness_with_many_sources(local_ws):
    reference = nx.gnm_random_graph(300, 700, seed=0, directed=True)
    found = centrality(graph(local_ws, 300, list(reference.edges)), "Closeness")
    assert found == pytest.approx(in_order(nx.closeness_centrality(reference.reverse())))


def test_katz_where_rounds_gain_little(local_ws):
    reference = nx.lollipop_graph(80, 3)
    found = centrality(graph(local_ws, 83, list(reference.edges)), "Katz", direction="all edges")
    katz = 1.1 * np.array(in_order(nx.katz_centrality_numpy(reference, 1 / 81, 1, False))) - 1
    assert found == pytest.approx(katz / math.hypot(*katz))


def test_loops_count_along_with_parallel_edges(local_ws):
    handle = graph(local_ws, 2, [(0, 0), (0, 1), (0, 1)])
    found = centrality(handle, "Eigenvector", count_parallel_edges=True)
    assert found == pytest.approx([5**-0.5, 2 * 5**-0.5])


def test_eigenvector_of_a_long_path(local_ws):
    path = graph(local_ws, 200, list(nx.path_graph(200).edges))
    sine = np.sin(np.arange(1, 201) * np.pi / 201)
    found = centrality(path, "Eigenvector", direction="all edges")
    assert found == pytest.approx(sine / math.hypot(*sine), abs=1e-6)


@given(weighted_multigraphs())
def test_laplacian_and_sfigality(local_ws, case):
    handle, reference = weighted(local_ws, *case), simple(*case, merge=sum)
    if reference.edges:
        found = centrality(handle, "Laplacian", direction="all edges", weight="w")
        assert found == pytest.approx(in_order(nx.laplacian_centrality(reference, False)))
    plain = simple(*case[:2])
    outdone = [[len(plain[u]) > len(plain[v]) for u in plain[v]] for v in plain]
    expected = [sum(x) / len(x) if x else None for x in outdone]
    assert centrality(handle, "Sfigality", direction="all edges") == pytest.approx(expected)


def test_sfigality_counts_a_loop_twice(local_ws):
    looped = graph(local_ws, 3, [(0, 0), (0, 1), (1, 2)])  # The degrees are 3, 2 and 1.
    found = centrality(looped, "Sfigality", direction="all edges", count_parallel_edges=True)
    assert found == [0, 0.5, 1]


def test_no_weight_is_ignored(local_ws):
    with pytest.raises(kb.KiteboxesError, match="takes no weight"):
        centrality(weighted(local_ws, 4, PATH, [1, 1, 1]), "Sfigality", weight="w")


@given(weighted_multigraphs())
def test_hits_is_the_limit_of_kleinbergs_rounds(local_ws, case):
    found = weighted(local_ws, *case).compute_hits(weight="w")
    matrix = nx.to_numpy_array(simple(*case, direction="outgoing edges", merge=sum, loops=True))
    hub = authority = np.zeros(case[0])
    if matrix.any():
        rounds = matrix @ matrix.T
        for _ in range(16):
            rounds = rounds @ rounds / np.square(rounds).sum()
        hub = rounds.sum(axis=1) / rounds.sum()
        authority = matrix.T @ hub / (matrix.T @ hub).sum()
    assert values(found, "hub") == pytest.approx(hub, abs=1e-6)
    assert values(found, "authority") == pytest.approx(authority, abs=1e-6)


@given(weighted_multigraphs(), st.data())
def test_personalized_pagerank_is_that_of_networkx(partitioned_ws, case, data):
    size, edges, weights = case
    liked = [data.draw(st.sampled_from([1, 3, 0, None])) for _ in range(size)]
    attributes = {"p": pl.Series(liked, dtype=pl.Int64)}, {"w": pl.Series(weights, dtype=float)}
    found = graph(partitioned_ws, size, edges, *attributes).compute_personalized_pagerank(
        name="x", preference="p", weights="w", damping=0.3
    )
    if size and not any(liked):
        with pytest.raises(kb.KiteboxesError, match="positive on some vertex"):
            found.compute()
        return
    reference = simple(*case, direction="outgoing edges", merge=sum, loops=True)
    ranks = nx.pagerank(reference, 0.3, {v: p or 0 for v, p in enumerate(liked)}, tol=1e-13)
    assert values(found, "x") == pytest.approx([size * r for r in in_order(ranks)], abs=1e-8)


def test_forest_fires_favor_the_edge_that_all_must_cross(local_ws):
    barbell = list(nx.barbell_graph(6, 0).edges)
    handle = graph(local_ws, 13, [(6, 5), (3, 3), *barbell])

    def scores(seed):
        found = handle.score_edges_with_the_forest_fire_model(name="x", seed=seed)
        return values(found, "x", "edge_attributes")

    found = scores(-1)
    assert found[:2] == [1, 0]
    assert [edge for edge, x in zip(barbell, found[2:], strict=True) if x == 1] == [(5, 6)]
    assert found != scores(2)
    lonely = graph(local_ws, 1, [(0, 0)]).score_edges_with_the_forest_fire_model(name="x")
    assert values(lonely, "x", "edge_attributes") == [0]
