"""The built-in vertex programs, against published answers and independent implementations."""

import dataclasses
import math
from collections import Counter

import networkx as nx
import numpy as np
import polars as pl
import pytest
import scipy.sparse
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.kernels.programs.pagerank import PageRank
from kiteboxes.operations import gather_or_shard
from kiteboxes.state.graph import Sharding
from tests.graphs import graph, multigraphs, segments, values


@kb.box()
def deal_edges(graph: kb.Graph, *, shards: int) -> kb.Graph:
    """Edge i goes to shard i modulo `shards`. With 0, the default sharding stays."""
    if not shards:
        return graph
    rows = graph.edges.rows
    shard = ops.derive(pl.col("i") % shards, rows, i=ops.row_numbers(rows))
    return dataclasses.replace(graph, sharding=Sharding(shard, shards))


@pytest.fixture(params=["one piece", "three shards"])
def build(request):
    """Makes graphs that run in one piece, or in three shards with five ranges of masters."""
    whole = request.param == "one piece"
    ws = request.getfixturevalue("local_ws" if whole else "partitioned_ws")
    return lambda *args, **kwargs: graph(ws, *args, **kwargs).deal_edges(shards=0 if whole else 3)


@st.composite
def weighted(draw, weights):
    size, edges = draw(multigraphs())
    drawn = draw(st.lists(weights, min_size=len(edges), max_size=len(edges)))
    assume(not edges or any(w is not None and w >= 0 for w in drawn))
    return size, edges, drawn


def networkx_graph(size, edges, weights):
    """Without the edges whose weight is None."""
    made = nx.MultiDiGraph()
    made.add_nodes_from(range(size))
    made.add_weighted_edges_from(
        (*e, w) for e, w in zip(edges, weights, strict=True) if w is not None
    )
    return made


def start_at(vertex, size):
    return {"start": pl.Series([0 if v == vertex else None for v in range(size)], dtype=pl.Int64)}


def distances(handle, **parameters):
    found = handle.compute_distance_via_shortest_path(starting_distance="start", **parameters)
    return values(found, "shortest_distance")


def groups_of(labels):
    return sorted([v for v, own in enumerate(labels) if own == label] for label in set(labels))


def test_lynxkite_results_on_the_example_graph(ws):
    example = ws.create_example_graph()
    ranks = values(example.compute_pagerank(iterations=5), "page_rank")
    assert ranks == pytest.approx([1.80917, 1.80917, 0.19083, 0.19083], abs=1e-5)
    mutual = example.find_connected_components(name="cc", directions="require both directions")
    assert segments(mutual, "cc") == [["0", "1"], ["2"], ["3"]]
    assert values(mutual, "size", "cc.vertices") == [2, 1, 1]
    edges = [(0, 1), (1, 0), (2, 0), (2, 1)]
    same = graph(ws, 4, edges, {"start": [None, None, 1000, None]}, {"w": [1.0, 2.0, 3.0, 4.0]})
    assert distances(same, edge_distance="w") == [1003, 1004, 1000, None]


@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_graphalytics_on_shards(ws, reference_data, kind, monkeypatch):
    monkeypatch.setattr(gather_or_shard, "MOST_GATHERED_BYTES", 0)

    def read(suffix):
        return np.loadtxt(reference_data / "graphalytics" / f"example-{kind}{suffix}", ndmin=2)

    ids, rows = read(".v")[:, 0], read(".e")
    edges = np.searchsorted(ids, rows[:, :2]).tolist()
    example = graph(
        ws, len(ids), edges, start_at(0, len(ids)), {"w": rows[:, 2]}, kind == "directed"
    )
    example = example.deal_edges(shards=3)
    hops = [None if d > len(ids) else d for d in read("-BFS")[:, 1]]
    assert distances(example) == hops
    lengths = [None if d == math.inf else d for d in read("-SSSP")[:, 1]]
    assert distances(example, edge_distance="w") == pytest.approx(lengths)
    ranks = values(example.compute_pagerank(iterations=2), "page_rank")
    assert ranks == pytest.approx(read("-PR")[:, 1] * len(ids), abs=1e-12)
    components = example.find_connected_components(name="found")
    assert segments(components, "found") == groups_of(read("-WCC")[:, 1])
    communities = example.find_communities_with_label_propagation(name="found", iterations=2)
    assert segments(communities, "found") == groups_of(read("-CDLP")[:, 1])
    shares = values(example.compute_clustering_coefficient(name="found"), "found")
    assert shares == pytest.approx(read("-LCC")[:, 1])


@settings(max_examples=6)
@given(weighted(st.sampled_from([None, -1.0, 0.0, math.nan, 0.5, 2.0, 7.0])))
def test_pagerank_converges_to_that_of_networkx(build, case):
    size, edges, weights = case
    handle = build(size, edges, edge={"w": pl.Series(weights, dtype=pl.Float64)})
    ranked = handle.compute_pagerank(weights="w", damping=0.6)
    kept = [w if w and w > 0 else None for w in weights]
    expected = nx.pagerank(networkx_graph(size, edges, kept), 0.6, tol=1e-15, max_iter=1000)
    ranks = [expected[v] * size for v in range(size)]
    assert values(ranked, "page_rank") == pytest.approx(ranks, abs=1e-9)
    assert sum(map(len, ranked.dropped().values())) == kept.count(None) - weights.count(0)


def test_pagerank_directions_and_extreme_dampings(local_ws):
    star = graph(local_ws, 3, [(0, 1), (0, 2)])

    def ranks(**parameters):
        return pytest.approx(values(star.compute_pagerank(**parameters), "page_rank"))

    assert ranks(damping=1, iterations=1, direction="incoming edges") == [7 / 3, 1 / 3, 1 / 3]
    assert ranks(damping=1, iterations=1, direction="all edges") == [2, 0.5, 0.5]
    assert ranks(damping=0) == [1, 1, 1]
    assert ranks(iterations=0) == [1, 1, 1]
    with pytest.raises(kb.KiteboxesError, match="may never settle"):
        ranks(damping=1)
    with pytest.raises(kb.KiteboxesError, match="Rescale"):
        graph(local_ws, 2, [(0, 1)] * 2, edge={"w": [1e308] * 2}).compute_pagerank(
            weights="w"
        ).compute()


@given(multigraphs(most_vertices=30))
def test_components_are_those_of_networkx(build, case):
    size, edges = case
    expected = nx.weakly_connected_components(networkx_graph(size, edges, [1] * len(edges)))
    found = build(size, edges).find_connected_components(name="found")
    assert segments(found, "found") == sorted(map(sorted, expected))


@given(
    weighted(st.sampled_from([None, 0, 1, 2, 5, 9]) | st.integers(-2, 9)),
    st.lists(st.none() | st.integers(-3, 9), min_size=8, max_size=8),
    st.none() | st.integers(0, 3),
    st.booleans(),
)
@settings(max_examples=40)
def test_distances_are_those_of_plain_bellman_ford(build, case, starts, hops, unit):
    size, edges, lengths = case
    vertex = {"start": pl.Series(starts[:size], dtype=pl.Int64)}
    handle = build(size, edges, vertex, {"w": pl.Series(lengths, dtype=pl.Int64)})
    expected = before = [math.inf if s is None else s for s in starts[:size]]
    for _ in range(size + 1 if hops is None else hops):
        before, expected = expected, list(expected)
        for (u, v), length in zip(edges, [1] * len(edges) if unit else lengths, strict=True):
            if length is not None:
                expected[v] = min(expected[v], before[u] + length)
    parameters = {"edge_distance": None if unit else "w", "iterations": hops}
    if hops is None and expected != before:
        with pytest.raises(kb.KiteboxesError, match="cycle of negative total length"):
            distances(handle, **parameters)
    else:
        found = distances(handle, **parameters)
        assert found == [None if d == math.inf else d for d in expected]
        assert not any(isinstance(d, float) for d in found)


def test_negative_lengths_on_a_long_path(build):
    path = [(v, v + 1) for v in range(199)]
    downhill = build(200, path, start_at(0, 200), {"w": [-1] * 199})
    assert distances(downhill, edge_distance="w") == list(range(0, -200, -1))
    ring = build(200, [*path, (199, 0)], start_at(0, 200), {"w": [-1] * 199 + [198]})
    with pytest.raises(kb.KiteboxesError, match="cycle of negative total length"):
        distances(ring, edge_distance="w")


def test_weighted_distances_agree_with_networkx(build):
    random = np.random.default_rng(0)
    edges, lengths = random.integers(0, 300, (1500, 2)).tolist(), random.random(1500)
    expected = nx.single_source_dijkstra_path_length(networkx_graph(300, edges, lengths), 0)
    found = distances(build(300, edges, start_at(0, 300), {"w": lengths}), edge_distance="w")
    assert found == [expected.get(v) for v in range(300)]


def test_hops_in_a_graph_large_enough_for_threads(local_ws):
    size, edges = 40_000, np.random.default_rng(0).integers(0, 40_000, (400_000, 2))
    links = scipy.sparse.coo_array((np.ones(len(edges)), edges.T), (size, size))
    expected = scipy.sparse.csgraph.dijkstra(links, indices=0, unweighted=True)
    found = distances(graph(local_ws, size, edges.tolist(), start_at(0, size)))
    assert [math.inf if d is None else d for d in found] == expected.tolist()


def test_distances_from_one_source(ws):
    example = ws.create_example_graph()
    from_bob = example.compute_distance_via_shortest_path(source="Bob", attr="name")
    assert values(from_bob, "shortest_distance") == [1, 1, 0, None]
    with pytest.raises(kb.BoxError, match="No vertex has the 'name' 'Al'"):
        from_bob.set(source="Al").compute()
    with pytest.raises(kb.BoxError, match="either `source` or `starting_distance`"):
        example.compute_distance_via_shortest_path()


def test_a_starting_distance_needs_no_id(local_ws):
    pair = graph(local_ws, 2, [(0, 1)], {"start": [5, None]})
    assert distances(pair.discard_vertex_attributes(name=["id"])) == [5, 6]


def test_integer_distances_are_never_rounded(local_ws):
    with pytest.raises(kb.KiteboxesError, match="would not be exact"):
        distances(graph(local_ws, 2, [(0, 1)], {"start": [2**53, None]}))


def votes(vertex, edges, weights, labels):
    counted = Counter()
    for (u, v), weight in zip(edges, weights, strict=True):
        for end, other in [(u, v), (v, u)]:
            if end == vertex and weight:
                counted[labels[other]] += weight
    return counted


def communities(handle, **parameters):
    found = handle.find_communities_with_label_propagation(name="found", **parameters)
    return segments(found, "found")


@given(weighted(st.sampled_from([None, 0, 1, 1, 2])), st.integers(0, 4), st.booleans())
def test_counted_label_propagation_is_synchronous(build, case, rounds, by_degree):
    size, edges, weights = case
    degrees = Counter(end for edge in edges for end in edge)
    labels = [(-degrees[v] * by_degree, v) for v in range(size)]
    for _ in range(rounds):
        counts = [votes(v, edges, weights, labels) for v in range(size)]
        labels = [max(sorted(c), key=c.get, default=labels[v]) for v, c in enumerate(counts)]
    handle = build(size, edges, edge={"w": pl.Series(weights, dtype=pl.Int64)})
    variant = "degree-ordered" if by_degree else "classic"
    assert communities(handle, weight="w", iterations=rounds, variant=variant) == groups_of(labels)


@given(multigraphs(most_vertices=20, most_edges=40), st.integers(-2, 2))
def test_label_propagation_ends_stable_however_sharded(local_ws, partitioned_ws, case, seed):
    size, edges = case
    found = communities(graph(local_ws, size, edges), seed=seed)
    assert communities(graph(partitioned_ws, size, edges).deal_edges(shards=3), seed=seed) == found
    labels = {v: i for i, members in enumerate(found) for v in members}
    for v in range(size):
        counted = votes(v, edges, [1] * len(edges), labels)
        assert counted[labels[v]] == max(counted.values(), default=0)


def test_label_propagation_finds_planted_communities(local_ws):
    planted = nx.planted_partition_graph(10, 50, 0.4, 0.004, seed=1)
    found = communities(graph(local_ws, 500, list(planted.edges)))
    assert found == [list(range(start, start + 50)) for start in range(0, 500, 50)]


def test_label_propagation_ends_when_its_free_rounds_are_used_up(local_ws, monkeypatch):
    monkeypatch.setattr("kiteboxes.kernels.programs.label_propagation.FREE_ROUNDS", 0)
    assert communities(graph(local_ws, 5, [(0, 1), (2, 3), (2, 4)])) == [[0, 1], [2, 3, 4]]


def test_a_given_sharding_is_the_one_that_runs(local_ws, monkeypatch):
    sizes, index = [], PageRank.index
    monkeypatch.setattr(PageRank, "index", lambda p, e: sizes.append(len(e.src)) or index(p, e))
    club = graph(local_ws, 34, list(nx.karate_club_graph().edges))
    sharded = club.shard_graph(method="grid", shards=4)
    found = values(sharded.compute_pagerank(iterations=3), "page_rank")
    assert sorted(sizes) == sorted(Counter(values(sharded, "shard", "edge_attributes")).values())
    assert found == pytest.approx(values(club.compute_pagerank(iterations=3), "page_rank"))


def test_label_propagation_with_few_vertices_on_many_edges(local_ws, monkeypatch):
    """The edges fill several partitions and the vertices one, which is then cut up."""
    engine = kb.Engine(disk_limit=0)
    monkeypatch.setattr(engine.domain, "partitions", lambda rows: rows // 35 + 1)
    edges = list(nx.karate_club_graph().edges)
    spread = graph(kb.Workspace(engine=engine), 34, edges).deal_edges(shards=3)
    assert communities(spread) == communities(graph(local_ws, 34, edges))


@pytest.mark.parametrize("shards", [0, 2])
def test_a_graph_large_enough_for_tiles_and_threads(local_ws, shards):
    random, size = np.random.default_rng(0), 150_000
    src, dst = (size * random.random((2, 620_000)) ** 2).astype(int)
    pairs = pl.DataFrame({"src": src, "dst": dst}).unique(maintain_order=True)
    weights = 1 + random.random(len(pairs))
    matrix = scipy.sparse.csr_array((weights, (pairs["src"], pairs["dst"])), (size, size))
    large = graph(local_ws, size, pairs.rows(), start_at(0, size), {"w": weights})
    large = large.deal_edges(shards=shards)
    for name, links in [("w", matrix), (None, matrix.sign())]:
        ranks, leaving = np.ones(size), np.maximum(links.sum(axis=1), 1)
        for _ in range(3):
            ranks = 0.85 * (ranks / leaving) @ links
            ranks += 1 - ranks.mean()
        found = values(large.compute_pagerank(weights=name, iterations=3), "page_rank")
        np.testing.assert_allclose(found, ranks, rtol=1e-12)
        found = [math.inf if d is None else d for d in distances(large, edge_distance=name)]
        np.testing.assert_allclose(found, scipy.sparse.csgraph.dijkstra(links, indices=0))
    _, labels = scipy.sparse.csgraph.connected_components(matrix, connection="weak")
    sizes = values(large.find_connected_components(name="found"), "size", "found.vertices")
    assert sizes == list(Counter(labels).values())
