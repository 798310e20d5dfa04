import math

import igraph
import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from tests.boxes.algorithms.oracles import simple, weighted, weighted_multigraphs
from tests.graphs import graph, multigraphs, segments, values

sparse_multigraphs = multigraphs(most_vertices=10, most_edges=12)


def of_edges(handle, name="x"):
    return values(handle, name, "edge_attributes")


def of_graph(handle, name="x"):
    return values(handle, name, "graph_attributes")[0]


def test_every_box_on_the_example_graph(ws):
    example = ws.create_example_graph()
    assert values(example.find_vertex_coloring(), "color") == [2, 1, 3, 1]
    bounds = example.compute_diameter()
    assert of_graph(bounds, "diameter_lower") == of_graph(bounds, "diameter_upper") == 1
    assert of_graph(example.compute_effective_diameter(name="x")) == 1
    by_age = example.compute_assortativity(name="x", attribute="age")
    assert of_graph(by_age) == pytest.approx(-0.033, abs=0.01)
    tree = example.find_optimal_spanning_tree(name="x", weight="weight")
    assert of_edges(tree) == [None, None, 1, 1]
    assert of_edges(example.find_bridges(name="x")) == [False] * 4
    assert values(example.find_articulation_points(name="x"), "x") == [False] * 4
    assert values(example.find_topological_order(name="x", allow_cycles=True), "x") == [2, 3, 0, 1]
    strong = example.find_strongly_connected_components(name="x")
    assert segments(strong, "x") == [["0", "1"], ["2"], ["3"]]


@given(weighted_multigraphs((-2.0, 0.0, 1.0, 1.5, None)), st.integers(-3, 3))
def test_spanning_trees(local_ws, case, seed):
    size, edges, weights = case
    for optimize, merge, optimum in [
        ("Maximal weight", max, nx.maximum_spanning_tree),
        ("Minimal weight", min, nx.minimum_spanning_tree),
    ]:
        found = weighted(local_ws, *case).find_optimal_spanning_tree(
            name="x", weight="w", optimize=optimize, seed=seed
        )
        chosen = [i for i, mark in enumerate(of_edges(found)) if mark == 1]
        best, tree = optimum(simple(*case, merge=merge)), simple(size, [edges[i] for i in chosen])
        assert len(chosen) == len(best.edges)
        assert list(nx.connected_components(tree)) == list(nx.connected_components(best))
        assert sum(weights[i] for i in chosen) == best.size("weight")


def test_spanning_trees_break_ties_by_the_seed(local_ws):
    full = graph(local_ws, 9, list(nx.complete_graph(9).edges))
    first, second = (of_edges(full.find_optimal_spanning_tree(name="x", seed=s)) for s in (1, 2))
    assert first.count(1) == second.count(1) == 8
    assert first != second


@given(sparse_multigraphs)
def test_bridges_and_articulation_points(local_ws, case):
    size, edges = case
    handle, reference = graph(local_ws, *case), simple(*case)
    bridges, links = set(map(frozenset, nx.bridges(reference))), list(map(frozenset, edges))
    assert of_edges(handle.find_bridges(name="x")) == [link in bridges for link in links]
    single = [link in bridges and links.count(link) == 1 for link in links]
    assert of_edges(handle.find_bridges(name="x", count_parallel_edges=True)) == single
    points = set(nx.articulation_points(reference))
    assert values(handle.find_articulation_points(name="x"), "x") == [
        v in points for v in range(size)
    ]


@given(sparse_multigraphs)
def test_strong_components_and_topological_order(local_ws, case):
    handle, reference = graph(local_ws, *case), simple(*case, direction="outgoing edges")
    strong = sorted(map(sorted, nx.strongly_connected_components(reference)))
    assert segments(handle.find_strongly_connected_components(name="x"), "x") == strong
    condensed = nx.condensation(reference, strong)
    generations = enumerate(nx.topological_generations(condensed))
    expected = [
        (level, v) for level, found in generations for c in sorted(found) for v in strong[c]
    ]
    found = handle.find_topological_order(allow_cycles=True).to_polars().sort("topological_order")
    assert found.select("topological_level", "id").rows() == expected
    assert found["topological_order"].to_list() == list(range(case[0]))


def test_cycles_are_named(local_ws):
    acyclic = graph(local_ws, 3, [(2, 1), (1, 0)]).find_topological_order(name="x")
    assert values(acyclic, "x") == [2, 1, 0]
    with pytest.raises(kb.KiteboxesError, match=r"'id' 1, 2, 4\."):
        graph(
            local_ws, 5, [(0, 1), (1, 2), (2, 1), (2, 3), (4, 4)]
        ).find_topological_order().compute()


@given(multigraphs(most_edges=40))
def test_coloring_is_proper_and_greedy(local_ws, case):
    colors, reference = (
        values(graph(local_ws, *case).find_vertex_coloring(), "color"),
        simple(*case),
    )
    for v in reference:
        around = {colors[u] for u in reference[v]}
        assert colors[v] == min(set(range(1, case[0] + 1)) - around)


@given(sparse_multigraphs, st.sampled_from([0.1, 0.6, 0.9, 1]))
def test_diameters(local_ws, case, ratio):
    handle = graph(local_ws, *case)
    hops = [sorted(d.values()) for _, d in nx.all_pairs_shortest_path_length(simple(*case))]
    widest = max((d[-1] for d in hops), default=None)
    assert of_graph(handle.compute_diameter(name="x", max_error=0)) == widest
    if hops:
        bounds = handle.compute_diameter(name="x", max_error=0.5)
        lower, upper = of_graph(bounds, "x_lower"), of_graph(bounds, "x_upper")
        assert lower <= widest <= upper <= 1.5 * lower
    needed = [max(1, d[math.ceil(ratio * len(d)) - 1]) for d in hops if len(d) > 1]
    found = handle.compute_effective_diameter(name="x", ratio=ratio, algorithm="exact")
    assert of_graph(found) == pytest.approx(np.mean(needed) if needed else None)


@pytest.mark.parametrize("edges", [150, 250, 600])
def test_diameter_after_many_searches(local_ws, edges):
    reference = nx.disjoint_union(nx.gnm_random_graph(200, edges, seed=0), nx.cycle_graph(11))
    found = graph(local_ws, 211, list(reference.edges)).compute_diameter(name="x", max_error=0)
    assert of_graph(found) == igraph.Graph(211, list(reference.edges)).diameter()


def test_effective_diameter_from_a_sample(local_ws):
    ring = graph(local_ws, 200, list(nx.cycle_graph(200).edges))
    assert of_graph(ring.compute_effective_diameter(name="x", approximations=5)) == 90


@given(multigraphs(), st.data())
def test_assortativity_is_pearsons_correlation(partitioned_ws, case, data):
    size, edges = case
    small = [data.draw(st.sampled_from([0, 1, 5, None])) for _ in range(size)]
    large = pl.Series(small, dtype=pl.Int64) + 10**12
    pairs = [(small[u], small[v]) for u, v in edges if None not in (small[u], small[v])]
    xs, ys = ([pair[end] for pair in pairs] for end in (0, 1))
    expected = np.corrcoef(xs, ys)[0, 1] if len(set(xs)) > 1 < len(set(ys)) else None
    handle = graph(partitioned_ws, size, edges, {"a": large})
    found = handle.compute_assortativity(name="x", attribute="a")
    assert of_graph(found) == pytest.approx(expected, abs=1e-9)
    assert sum(map(len, found.dropped().values())) == len(edges) - len(pairs)


@pytest.mark.parametrize("directed", [True, False])
def test_degree_assortativity(local_ws, directed):
    reference = nx.gnm_random_graph(30, 150, seed=0, directed=True)
    found = graph(local_ws, 30, list(reference.edges)).compute_assortativity(
        name="x", directed=directed
    )
    expected = nx.degree_assortativity_coefficient(reference if directed else nx.Graph(reference))
    assert of_graph(found) == pytest.approx(expected)


def test_spanning_trees_tell_huge_integers_apart(local_ws):
    weights = [2**60 + 1, 2**60, 2**60 + 2]
    triangle = graph(local_ws, 3, [(0, 1), (1, 2), (2, 0)], edge={"w": weights})
    for seed in range(4):
        found = triangle.find_optimal_spanning_tree(name="x", weight="w", seed=seed)
        assert of_edges(found) == [1, None, 1]
