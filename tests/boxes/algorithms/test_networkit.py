"""The boxes over NetworKit, on odd graphs, on random ones, and where they sample or refuse."""

import random

import igraph
import networkx as nx
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import kiteboxes as kb
from tests import typed_graphs
from tests.boxes.algorithms import networkit_checks as checks
from tests.boxes.algorithms.networkit_checks import CHECKS, Case, close, marked, scalar
from tests.graphs import edge_list, graph, segments, table, values

KITE = list(nx.krackhardt_kite_graph().edges)
TANGLE = (
    14,
    [*KITE, (0, 1), (1, 0), (4, 4), (9, 2), (8, 1), (11, 12), (12, 13), (13, 12)],
    [*(1 + i * 7 % 5 / 4 for i in range(len(KITE))), 0.5, 3, 2, 0, None, 1, 1.25, 2],
)
"""Loops, parallel edges, zero and null weights, an isolated vertex and a second component."""
ODD = {
    "no vertices": (0, []),
    "one vertex with a loop": (1, [(0, 0)]),
    "no edges": (3, []),
    "one edge": (2, [(1, 0)]),
    "directed path": (4, [(0, 1), (1, 2), (2, 3)]),
    "only a loop has weight": (3, [(0, 1), (1, 2), (2, 2)], [0, None, 1]),
    "undirected": (*TANGLE, False),
}
FIRST_VARIANTS = list({name.split()[0]: name for name in reversed(CHECKS)}.values())


@pytest.mark.parametrize(
    "check",
    [n if n in FIRST_VARIANTS else pytest.param(n, marks=pytest.mark.off_cluster) for n in CHECKS],
)
def test_a_tangled_graph(ws, check):
    CHECKS[check](Case(ws, *TANGLE))


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize(
    "check",
    [n if n in FIRST_VARIANTS else pytest.param(n, marks=pytest.mark.heavy) for n in CHECKS],
)
def test_odd_graphs(local_ws, check, odd):
    CHECKS[check](Case(local_ws, *ODD[odd]))


def random_case(ws, seed):
    draw = random.Random(seed)
    size = draw.randint(2, 12)
    edges = [tuple(draw.choices(range(size), k=2)) for _ in range(draw.randint(1, 3 * size))]
    weights = draw.choices([0, None, 0.1, 0.2, 0.3, 1, 1, 2, 7], k=len(edges))
    if seed % 3:
        weights = [weight and round(weight * 10) for weight in weights]
    return Case(ws, size, edges, weights, directed=seed % 2 == 0)


@pytest.mark.heavy
@pytest.mark.parametrize("check", CHECKS)
def test_random_graphs(local_ws, check):
    for seed in (1, 2):
        CHECKS[check](random_case(local_ws, seed))


def from_nx(ws, g, **vertex):
    return graph(ws, len(g), list(g.edges), vertex, directed=g.is_directed())


CAVES = nx.ring_of_cliques(6, 8)
CLIQUES = [list(range(first, first + 8)) for first in range(0, 48, 8)]


def test_planted_communities_are_found(local_ws):
    caves = from_nx(local_ws, CAVES)
    assert segments(caves.find_communities_with_infomap(), "communities") == CLIQUES
    assert segments(caves.find_overlapping_communities(), "communities") == CLIQUES
    for setting in [{"tolerance": 0.01}, {"method": "LFM"}, {"method": "Triangle expansion"}]:
        found = caves.find_the_community_around_a_vertex(source=12, **setting)
        assert marked(found, "in_community") == set(CLIQUES[1])
    pairs = table(local_ws, {"src": [2, 2], "dst": [3, 27]})
    near, far = values(
        caves.score_pairs_by_a_link_index(pairs, index="Algebraic distance"), "score"
    )
    assert near > far / 10


@pytest.mark.parametrize("measure", ["Harmonic Closeness", "Degree", "Betweenness"])
def test_a_central_group_spreads_over_the_stars(local_ws, measure):
    stars = nx.disjoint_union_all([nx.complete_bipartite_graph(2, 12), *[nx.star_graph(7)] * 2])
    found = from_nx(local_ws, stars).find_a_central_group(size=3, measure=measure)
    assert marked(found, "in_central_group") in ({0, 14, 22}, {1, 14, 22}, {0, 1, 14}, {0, 1, 22})
    assert measure == "Betweenness" or marked(found, "in_central_group") > {14, 22}


def test_top_closeness_on_a_wide_graph(local_ws):
    ladder = nx.disjoint_union(nx.ladder_graph(45), nx.path_graph(5))
    found = from_nx(local_ws, ladder).find_top_vertices_by_closeness(top=6, measure="Closeness")
    scores = nx.closeness_centrality(ladder)
    best = sorted(scores, key=scores.get, reverse=True)[:6]
    close(values(found, "closeness"), [scores[v] if v in best else None for v in ladder])


def test_a_search_that_is_cut_short_at_a_tie_does_not_win(local_ws):
    edges = [(0, 3), (0, 5), (1, 4), (2, 7), (3, 8), (5, 9), (5, 8), (7, 8)]
    handle = graph(local_ws, 10, edges, directed=False)
    assert marked(
        handle.find_top_vertices_by_closeness(top=1, measure="Closeness"), "closeness"
    ) == {8}


@pytest.mark.parametrize("directed", [False, True])
def test_sampled_betweenness_keeps_its_bound(local_ws, directed):
    g = nx.barabasi_albert_graph(2500, 1, seed=1)
    g.add_edges_from((v, v + 7) for v in range(0, 2400, 40))
    g = g.to_directed() if directed else g
    counts = igraph.Graph.from_networkx(g).betweenness()
    exact = np.array(counts) * (1 if directed else 2) / 2500 / 2499
    found = from_nx(local_ws, g).estimate_betweenness_within_an_error(max_error=0.05)
    assert exact.max() > 0.5
    assert 1e-6 < np.abs(values(found, "betweenness") - exact).max() < 0.05


@pytest.mark.heavy
def test_sampled_resistances_are_near_the_exact(local_ws):
    core = nx.barabasi_albert_graph(1900, 4, seed=1)
    core.add_edges_from((v, 1900 + v) for v in range(150))
    core.add_edges_from((1900 + v, 1901 + v) for v in range(0, 50, 2))
    g = nx.disjoint_union(nx.path_graph(3), core)
    handle = from_nx(local_ws, g)
    inverse = np.linalg.inv(checks.laplacian(core) + 1 / len(core))
    resistance = inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse
    found = values(handle.compute_electrical_closeness(max_error=0.3), "electrical_closeness")
    assert found[:3] == [None] * 3
    assert found[3:] == pytest.approx((len(core) - 1) / resistance.sum(1), rel=0.15)
    found = values(handle.compute_electrical_closeness(measure="Forest"), "electrical_closeness")
    assert found == pytest.approx(checks.forest(g), rel=0.1)
    found = values(handle.compute_spanning_edge_centrality(), "edge_spanning_centrality", "edges")
    close(found, [1 if u < 3 else resistance[u - 3, v - 3] for u, v in g.edges], 0.1)


def test_the_adjusted_rand_index_of_large_segments_does_not_overflow(local_ws):
    a = np.arange(200_000) % 2
    b = np.where(np.arange(200_000) % 7, a, 2)
    found = (
        graph(local_ws, len(a), [], {"a": a.astype(str), "b": b.astype(str)})
        .segment_by_string_attribute(attr="a", name="a")
        .segment_by_string_attribute(attr="b", name="b")
        .compare_segmentations(first="a", second="b")
    )
    assert values(found, "value")[1] == pytest.approx(adjusted_rand_score(a, b))


def test_a_seed_decides_the_result(local_ws):
    """A second copy of the graph is another entity, so nothing comes from the cache."""
    g = nx.gnm_random_graph(150, 400, seed=1)
    copies = [from_nx(local_ws, g, copy=[i] * len(g)) for i in range(2)]
    for run in [
        lambda h, seed: segments(h.find_communities_with_infomap(seed=seed), "communities"),
        lambda h, seed: segments(h.find_overlapping_communities(seed=seed), "communities"),
        lambda h, seed: edge_list(h.randomize_edges_keeping_degrees(seed=seed)),
        lambda h, seed: values(h.find_an_independent_set(seed=seed), "independent"),
        lambda h, seed: values(h.simulate_an_epidemic(source=0, seed=seed), "exposed"),
    ]:
        assert run(copies[0], 1) == run(copies[1], 1) != run(copies[0], 2)


@pytest.mark.parametrize("directed", [True, False])
def test_randomizing_keeps_the_types(local_ws, directed):
    def ends(handle):
        edges = set(typed_graphs.edges(handle))
        if not directed:
            edges = {(min(u, v), kind, max(u, v)) for u, kind, v in edges}
        return sorted((end, kind) for u, kind, v in edges for end in (u, v))

    bank = typed_graphs.bank(local_ws).set_edge_direction(directed=directed)
    for seed in range(3):
        found = bank.randomize_edges_keeping_degrees(seed=seed)
        assert ends(found) == ends(bank)
        for u, kind, v in typed_graphs.edges(found):
            assert (u.split(":")[0] == v.split(":")[0]) == (kind == "PAYS")


@pytest.mark.parametrize("whole", [True, False])
def test_a_power_law_fits_as_in_igraph(ws, whole):
    draw = np.random.default_rng(0)
    sample = draw.zipf(2.3, 3000) if whole else 1 + draw.pareto(1.3, 3000)
    sample = np.r_[sample, draw.integers(1, 4, 3000)].tolist()
    handle = graph(ws, len(sample) + 2, [], {"x": [*sample, None, 0]})
    chosen = handle.fit_a_power_law(attr="x")
    assert scalar(chosen, "power_law_exponent") == pytest.approx(2.3, abs=0.15)
    assert scalar(chosen, "power_law_minimum") > 3
    found, expected = (
        handle.fit_a_power_law(attr="x", minimum=4),
        igraph.power_law_fit(sample, 4, p_precision=0.5),
    )
    assert scalar(found, "power_law_exponent") == pytest.approx(expected.alpha, abs=1e-3)
    assert scalar(found, "power_law_distance") == pytest.approx(expected.D, abs=5e-3)
    assert scalar(found, "power_law_tail_size") == sum(x >= 4 for x in sample)


@pytest.mark.parametrize("sample", [[], [3, 3], [None, -1, 0, np.inf, np.nan, 2]])
def test_too_few_values_have_no_power_law(local_ws, sample):
    handle = graph(local_ws, len(sample), [], {"x": pl.Series(sample, dtype=pl.Float64)})
    assert scalar(handle.fit_a_power_law(attr="x"), "power_law_exponent") is None


def simple(handle):
    edges = edge_list(handle)
    g = nx.Graph(edges)
    assert len(g.edges) == len(edges)
    assert not nx.number_of_selfloops(g)
    return g


def test_watts_strogatz(ws):
    ring = simple(ws.create_watts_strogatz_graph(size=200, neighbors=3, probability=0))
    assert nx.utils.edges_equal(ring.edges, nx.circulant_graph(200, [1, 2, 3]).edges)
    world = simple(ws.create_watts_strogatz_graph(size=200, neighbors=3, probability=0.2))
    assert len(world.edges) == 600
    assert len(world.edges - ring.edges - {(v, u) for u, v in ring.edges}) in range(90, 150)


def test_rmat(ws):
    edges = np.array(simple(ws.create_rmat_graph(scale=13, edge_factor=1)).edges)
    assert 7500 < len(edges) <= 8192
    for bit in (0, 12):
        shares = np.bincount((edges >> bit & 1).sum(1)) / len(edges)
        assert shares == pytest.approx([0.57, 0.38, 0.05], abs=0.03)


def test_power_law_graph(ws):
    g = simple(ws.create_power_law_graph(size=4000, exponent=2, min_degree=2, max_degree=6))
    law = 1 / np.arange(2, 7) ** 2
    assert np.array(nx.degree_histogram(g)[2:]) / 4000 == pytest.approx(law / law.sum(), abs=0.03)
    assert abs(nx.degree_assortativity_coefficient(g)) < 0.05


def test_the_smallest_generated_graphs(local_ws):
    assert len(simple(local_ws.create_watts_strogatz_graph(size=4, neighbors=1, probability=1))) > 2
    assert len(simple(local_ws.create_rmat_graph(scale=1, edge_factor=100)).edges) == 1
    assert len(simple(local_ws.create_power_law_graph(size=2, min_degree=1, max_degree=1))) == 2


@pytest.mark.heavy
def test_what_would_take_hours_or_all_memory_is_refused(local_ws):
    size = 2_000_000
    ends = pl.select(src=pl.int_range(size - 1)).with_columns(dst=pl.col("src") + 1)
    path = table(local_ws, ends).use_table_as_graph(src="src", dst="dst")
    with pytest.raises(kb.BoxError, match="of memory"):
        path.compute_distance_table().compute()
    with pytest.raises(kb.BoxError, match="of memory"):
        local_ws.create_rmat_graph(scale=30, edge_factor=1000).compute()
    for slow in [
        path.count_reachable_vertices(),
        path.find_top_vertices_by_closeness(),
        path.find_a_central_group(),
        path.estimate_betweenness_within_an_error(max_error=0.001),
        path.compute_electrical_closeness(),
        path.compute_spanning_edge_centrality(max_error=0.001),
        path.randomize_edges_keeping_degrees(rounds=10**6),
    ]:
        with pytest.raises(kb.BoxError, match="run_anyway"):
            slow.compute()


@pytest.mark.parametrize(
    ("box", "settings", "message"),
    [
        ("extract_backbone", {"method": "Simmelian", "weight": "w"}, "takes no weight"),
        ("find_a_central_group", {"measure": "Degree", "weight": "w"}, "takes no weight"),
        ("find_top_vertices_by_closeness", {"measure": "Closeness", "weight": "w"}, "no weight"),
        ("find_a_matching_with_capacities", {"capacities": "x"}, "whole number"),
        ("find_communities_with_infomap", {"weight": "w"}, "too large to add up"),
        ("compute_distance_table", {"weight": "w"}, "too large to add up"),
    ],
)
def test_bad_input_is_named(local_ws, box, settings, message):
    handle = graph(local_ws, 3, [(0, 1), (1, 2)], {"x": [1.0, 1.5, 2.0]}, {"w": [1e308, 1e308]})
    with pytest.raises(kb.BoxError, match=message):
        getattr(handle, box)(**settings).compute()
