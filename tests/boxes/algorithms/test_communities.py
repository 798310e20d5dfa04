import random

import igraph
import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given

import kiteboxes as kb
from kiteboxes.kernels.graph import interruptible
from tests.boxes.algorithms.oracles import simple, weighted, weighted_multigraphs
from tests.graphs import graph, segments, values

METHODS = {
    "find_communities_with_the_louvain_method": "weight",
    "find_communities_with_the_leiden_method": "weight",
    "find_modular_clustering": "weights",
}
each_method = pytest.mark.parametrize("method", METHODS)


def find(handle, method, weight=None, **parameters):
    return getattr(handle, method)(name="c", **{METHODS[method]: weight}, **parameters)


def modularity(found):
    return values(found, "modularity", "c.graph_attributes")[0]


def labels(found):
    links = found.to_polars("c.belongs_to", columns=["base_id", "segment_id"])
    return links.sort("base_id")["segment_id"].to_list()


@each_method
def test_communities_are_numbered_by_falling_size_then_first_vertex(ws, method):
    cliques = nx.disjoint_union_all(nx.complete_graph(size) for size in (1, 4, 5, 4))
    found = find(graph(ws, 14, [*cliques.edges, (4, 5), (9, 10)]), method)
    assert labels(found) == [3] + [1] * 4 + [0] * 5 + [2] * 4


@each_method
@given(weighted_multigraphs((0.0, 0.5, 1.0, 4.0, None)))
def test_modularity_is_that_of_networkx(local_ws, method, case):
    size, edges, weights = case
    for weight in (None, "w"):
        found = find(weighted(local_ws, *case), method, weight)
        members = segments(found, "c")
        reference = simple(size, edges, weight and weights, merge=sum, loops=True)
        assert nx.community.is_partition(reference, members)
        if reference.size("weight"):
            assert modularity(found) == pytest.approx(nx.community.modularity(reference, members))
        else:
            assert (len(members), modularity(found)) == (size, None)


@each_method
def test_parallel_edges_can_count(local_ws, method):
    edges = [(0, 1), (1, 2), (2, 1), (2, 1), (2, 3), (3, 0), (0, 3), (0, 3)]
    found = find(graph(local_ws, 4, edges), method, count_parallel_edges=True)
    assert segments(found, "c") == [[0, 3], [1, 2]]
    assert modularity(found) == pytest.approx(6 / 8 - 1 / 2)


@pytest.mark.parametrize(("size", "count"), [(34, 60), (300, 400), (300, 3000)])
def test_quality_is_that_of_igraph(local_ws, size, count):
    edges = [(0, 0), *nx.gnm_random_graph(size, count, seed=0).edges]
    weights = [1 + i % 3 for i in range(len(edges))]
    reference = igraph.Graph(size, edges)
    igraph.set_random_number_generator(random.Random(0))
    theirs = [reference.community_multilevel(weights).modularity for _ in range(9)]
    for method in METHODS:
        found = find(weighted(local_ws, size, edges, weights), method, "w")
        assert modularity(found) > min(theirs) - 0.01
        assert modularity(found) == pytest.approx(reference.modularity(labels(found), weights))


@each_method
def test_a_seed_fixes_the_result(method):
    edges = list(nx.gnm_random_graph(5000, 9000, seed=1).edges)

    def run(seed):
        ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
        return labels(find(graph(ws, 5000, edges), method, seed=seed))

    assert run(-5) == run(-5) != run(6)


def large_graph(shape):
    """Just too many to be moved one by one. Neighbors have consecutive numbers, except at hubs."""
    igraph.set_random_number_generator(random.Random(0))
    if shape == "grid":
        return igraph.Graph.Lattice([150, 150], circular=False)
    if shape == "hubs":
        return igraph.Graph.Barabasi(8000, 6)
    ends = np.random.default_rng(0).integers(0, 8000, (70_000, 2))
    ends[25_000:, 1] = ends[25_000:, 0] // 40 * 40 + ends[25_000:, 1] % 40
    return igraph.Graph(8000, ends).simplify()


@pytest.mark.parametrize("shape", ["grid", "hubs", "planted"])
def test_moving_in_batches_is_as_good_as_igraph(local_ws, shape):
    reference = large_graph(shape)
    weights = [1 + i % 3 * (shape == "hubs") / 7 for i in range(reference.ecount())]
    theirs = reference.community_multilevel(weights).modularity
    given = weighted(local_ws, reference.vcount(), reference.get_edgelist(), weights)
    for method in list(METHODS)[:2]:
        found = find(given, method, "w")
        assert modularity(found) > 0.995 * theirs
        assert modularity(found) == pytest.approx(reference.modularity(labels(found), weights))
    leiden = igraph.VertexClustering(reference, labels(found))
    assert all(community.is_connected() for community in leiden.subgraphs())


@pytest.mark.parametrize("method", list(METHODS)[:2])
def test_threads_change_nothing(method, monkeypatch):
    edges = large_graph("hubs").get_edgelist()
    weights = np.random.default_rng(0).random(len(edges))

    def run():
        ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
        found = find(weighted(ws, 8000, edges, weights), method, "w")
        return labels(found), modularity(found)

    whole = run()
    monkeypatch.setattr(interruptible, "EDGES_PER_CALL", 9000)
    assert run() == whole


@pytest.mark.parametrize("method", list(METHODS)[:2])
def test_resolution_sets_the_size(local_ws, method):
    ring = graph(local_ws, 40, list(nx.ring_of_cliques(8, 5).edges))
    counts = [len(segments(find(ring, method, resolution=r), "c")) for r in (0.001, 1, 100)]
    assert counts == [1, 8, 40]


def test_modular_clustering_of_the_example_graph(local_ws):
    found = local_ws.create_example_graph().find_modular_clustering(
        weights="weight", max_iterations=-1
    )
    assert segments(found, "modular_clusters") == [["0", "1", "2"], ["3"]]


def test_modular_clustering_reaches_the_optimum_of_the_karate_club(local_ws):
    club = graph(local_ws, 34, list(nx.karate_club_graph().edges))
    assert modularity(find(club, "find_modular_clustering")) == pytest.approx(0.41979, abs=1e-5)


def test_modular_clustering_of_flight_routes(local_ws, reference_data):
    folder = reference_data / "flight-routes"
    airports = pl.read_csv(folder / "airports.csv", infer_schema=False)["airportID"].implode()
    ends = pl.col("src", "dst")
    routes = (
        pl.read_csv(folder / "routes.csv", infer_schema=False)
        .group_by(src="src_airportID", dst="dst_airportID")
        .agg(w=pl.col("airlineID").n_unique())
        .filter(pl.all_horizontal(ends.is_in(airports)), pl.col("w") > 1)
        .sort("src", "dst")
    )
    degrees = nx.Graph(routes.select(ends).rows()).degree
    hubs = {hub: i for i, hub in enumerate(v for v, degree in degrees if degree > 15)}
    routes = routes.with_columns(ends.replace_strict(hubs, default=None)).drop_nulls()
    assert (len(hubs), len(routes)) == (262, 7743)
    flights = weighted(local_ws, 262, routes.select(ends).rows(), routes["w"])
    for seed in range(3):
        found = find(flights, "find_modular_clustering", "w", seed=seed)
        assert modularity(found) >= 0.54
        assert len(segments(found, "c")) == 4
