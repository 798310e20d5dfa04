import itertools
import math
import re

import igraph
import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiteboxes import KiteboxesError
from kiteboxes.kernels.algorithms import cliques as clique_kernels
from kiteboxes.kernels.graph.network import Edges, Network
from tests.boxes.algorithms.oracles import in_order, simple
from tests.graphs import graph, multigraphs, segments, table, values

dense_multigraphs = multigraphs(most_vertices=8, most_edges=60)


def linked(size, edges, bothdir):
    return simple(size, [(u, v) for u, v in edges if not bothdir or (v, u) in edges])


def numbered(handle, name):
    """The members of each segment, in the order of the segments."""
    links = handle.to_polars(f"{name}.belongs_to", columns=["segment_id", "base_id"])
    return links.group_by("segment_id").agg("base_id").sort("segment_id")["base_id"].to_list()


def test_lynxkites_results(ws):
    example = ws.create_example_graph()
    clustering = example.compute_clustering_coefficient(below_two_neighbors=1)
    assert values(clustering, "clustering_coefficient") == [0.5, 0.5, 1, 1]
    assert values(example.find_k_core_decomposition(), "core") == [2, 2, 2, 0]
    assert values(example.count_triangles(), "triangle_count") == [1, 1, 1, 0]
    kite = graph(ws, 4, [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)])
    assert values(kite.compute_embeddedness(), "embeddedness", "edge_attributes") == [1, 1, 2, 1, 1]
    assert numbered(kite.find_triangles(), "triangles") == [[0, 1, 2], [1, 2, 3]]
    assert numbered(kite.find_infocom_communities(), "communities") == [[0, 1, 2, 3]]
    clique = graph(ws, 4, [(0, 2), (1, 0), (1, 2), (1, 3), (3, 0), (3, 2)])
    assert numbered(clique.find_maximal_cliques(), "maximal_cliques") == [[0, 1, 2, 3]]


@pytest.mark.parametrize("bothdir", [False, True])
def test_triangles_of_edges_stored_both_ways(local_ws, bothdir):
    edges = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 4), (3, 5), (4, 5)]
    found = graph(local_ws, 6, edges + [e[::-1] for e in edges]).find_triangles(bothdir=bothdir)
    assert segments(found, "triangles") == [[0, 1, 2], [1, 2, 3], [3, 4, 5]]


@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_graphalytics_clustering(local_ws, reference_data, kind):
    def read(suffix):
        path = reference_data / "graphalytics" / f"example-{kind}{suffix}"
        return pl.read_csv(path, separator=" ", has_header=False)

    edges, expected = read(".e"), read("-LCC")
    found = (
        table(local_ws, edges)
        .use_table_as_graph(src=edges.columns[0], dst=edges.columns[1])
        .compute_clustering_coefficient(
            name="x", directed=kind == "directed", below_two_neighbors=0
        )
    )
    assert dict(found.to_polars().select("id", "x").rows()) == pytest.approx(dict(expected.rows()))


def check_triangle_measures(ws, size, edges):
    handle, reference, arcs = graph(ws, size, edges), simple(size, edges), set(edges)
    assert values(handle.count_triangles(name="x"), "x") == in_order(nx.triangles(reference))
    plain = handle.compute_clustering_coefficient(name="x", directed=False, below_two_neighbors=0)
    assert values(plain, "x") == pytest.approx(in_order(nx.clustering(reference)))
    present = [[p in arcs for p in itertools.permutations(reference[v], 2)] for v in reference]
    directed = handle.compute_clustering_coefficient(name="x", below_two_neighbors="undefined")
    assert values(directed, "x") == pytest.approx([sum(p) / len(p) if p else None for p in present])
    common = [len(set(reference[u]) & set(reference[v])) for u, v in edges]
    assert values(handle.compute_embeddedness(name="x"), "x", "edge_attributes") == common


@given(dense_multigraphs)
def test_triangle_measures(partitioned_ws, case):
    check_triangle_measures(partitioned_ws, *case)


def test_triangle_measures_with_hubs(local_ws):
    edges = list(nx.powerlaw_cluster_graph(500, 5, 0.7, seed=0).edges)
    check_triangle_measures(local_ws, 500, edges + [e[::-1] for e in edges[::3]] + edges[::7])


@given(dense_multigraphs)
def test_cores(local_ws, case):
    size, edges = case
    handle = graph(local_ws, size, edges)
    assert values(handle.find_k_core_decomposition(), "core") == in_order(
        nx.core_number(simple(*case))
    )
    expected = igraph.Graph(size, [(u, v) for u, v in edges if u != v]).coreness()
    assert values(handle.find_k_core_decomposition(count_parallel_edges=True), "core") == expected


@given(dense_multigraphs, st.booleans(), st.integers(1, 4))
def test_triangles_and_cliques(partitioned_ws, case, bothdir, least):
    handle, reference = graph(partitioned_ws, *case), linked(*case, bothdir)
    triangles = [sorted(c) for c in nx.enumerate_all_cliques(reference) if len(c) == 3]
    assert numbered(handle.find_triangles(name="x", bothdir=bothdir), "x") == sorted(triangles)
    cliques = [sorted(c) for c in nx.find_cliques(reference) if len(c) >= least]
    found = handle.find_maximal_cliques(name="x", bothdir=bothdir, min=least)
    assert numbered(found, "x") == sorted(cliques, key=lambda c: (-len(c), c))


@pytest.mark.parametrize("threshold", [0, 0.4, 0.6, 1])
@pytest.mark.parametrize(("size", "count"), [(0, 0), (5, 2), (30, 90), (20, 90)])
def test_infocom_communities(local_ws, size, count, threshold):
    reference = nx.gnm_random_graph(size, count, seed=0)
    joined = nx.empty_graph([frozenset(c) for c in nx.find_cliques(reference) if len(c) >= 3])
    for x, y in itertools.combinations(list(joined), 2):
        a, b = len(x), len(y)
        if len(x & y) >= max(1, math.ceil(threshold * (a + b) * (a * a + b * b) / (4 * a * b))):
            joined.add_edge(x, y)
    expected = [sorted(set().union(*group)) for group in nx.connected_components(joined)]
    handle = graph(local_ws, size, list(reference.edges))
    found = handle.find_infocom_communities(adjacency_threshold=threshold)
    assert numbered(found, "communities") == sorted(expected, key=lambda c: (-len(c), c))


def test_cliques_of_more_neighbors_than_a_word_has_bits(local_ws):
    reference = nx.complete_graph(150)
    reference.remove_edges_from([(3, 140), (64, 65), (65, 128), (7, 70), (70, 149)])
    reference.update(nx.gnm_random_graph(300, 2000, seed=0).edges - nx.complete_graph(150).edges)
    cliques = map(sorted, igraph.Graph(300, list(reference.edges)).maximal_cliques(3))
    found = graph(local_ws, 300, list(reference.edges)).find_maximal_cliques(name="x")
    assert numbered(found, "x") == sorted(cliques, key=lambda c: (-len(c), c))


def test_too_many_cliques_are_refused_with_their_number(local_ws):
    turan = graph(local_ws, 90, list(nx.turan_graph(90, 30).edges))
    with pytest.raises(KiteboxesError, match=r"an estimated [\d,]+ cliques") as refusal:
        turan.find_maximal_cliques().compute()
    estimate = re.search(r"estimated ([\d,]+)", str(refusal.value))[1]
    assert int(estimate.replace(",", "")) == pytest.approx(3**30, rel=0.7)
    with pytest.raises(KiteboxesError, match=r"roughly [\d,]+ days.*run_anyway"):
        turan.find_maximal_cliques(min=31).compute()


def test_cliques_that_outgrow_memory_stop_the_search(monkeypatch):
    monkeypatch.setattr(clique_kernels, "BYTES_PER_LINK", 1e7)
    src, dst = np.array(nx.turan_graph(90, 30).edges).T
    with pytest.raises(KiteboxesError, match="would not fit in memory"):
        clique_kernels.maximal_cliques(Network(Edges(src, dst, 90, 90)), 3, True)
