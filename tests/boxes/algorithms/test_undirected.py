"""On the karate club as an undirected graph, the defaults give NetworkX's and igraph's values."""

import random

import igraph
import networkx as nx
import pytest

import kiteboxes as kb
from tests.boxes.algorithms.oracles import in_order
from tests.graphs import edge_list, graph, segments, table, values

CLUB = nx.karate_club_graph()
PLAIN = nx.empty_graph(34)
PLAIN.add_edges_from(CLUB.edges)
_random = random.Random(0)
EDGES = [(u, v) if _random.random() < 0.5 else (v, u) for u, v in CLUB.edges]
WEIGHTS = [CLUB.edges[edge]["weight"] for edge in EDGES]


def karate(ws):
    clubs = {"club": [CLUB.nodes[v]["club"] for v in CLUB]}
    return graph(ws, 34, EDGES, clubs, {"w": WEIGHTS}, directed=False)


def of_graph(handle, name, of=""):
    [value] = values(handle, name, f"{of}graph_attributes")
    return value


def test_clustering_and_assortativity_from_an_edge_table(ws):
    rows = table(ws, {"a": [u for u, _ in EDGES], "b": [v for _, v in EDGES]})
    club = rows.use_table_as_graph(src="a", dst="b", directed=False)
    shares = values(club.compute_clustering_coefficient(name="x"), "x")
    assert shares == pytest.approx(in_order(nx.clustering(PLAIN)))
    assert sum(shares) / 34 == pytest.approx(0.571, abs=5e-4)
    assortativity = of_graph(club.compute_assortativity(name="x"), "x")
    assert assortativity == pytest.approx(nx.degree_assortativity_coefficient(PLAIN))
    assert assortativity == pytest.approx(-0.476, abs=5e-4)


@pytest.mark.parametrize(
    ("box", "given", "reference"),
    [
        ("compute_degree", {}, lambda: dict(CLUB.degree)),
        ("compute_degree", {"direction": "incoming edges"}, lambda: dict(CLUB.degree)),
        ("compute_degree", {"direction": "symmetric neighbors"}, lambda: dict(CLUB.degree)),
        ("count_triangles", {"bothdir": True}, lambda: nx.triangles(CLUB)),
        ("find_k_core_decomposition", {}, lambda: nx.core_number(CLUB)),
        ("compute_centrality", {}, lambda: nx.harmonic_centrality(PLAIN)),
        ("compute_centrality", {"algorithm": "Closeness"}, lambda: nx.closeness_centrality(PLAIN)),
        (
            "compute_centrality",
            {"algorithm": "Betweenness", "weight": "w"},
            lambda: nx.betweenness_centrality(CLUB, normalized=False, weight="weight"),
        ),
        (
            "compute_centrality",
            {"algorithm": "Eigenvector"},
            lambda: nx.eigenvector_centrality_numpy(PLAIN),
        ),
        (
            "compute_pagerank",
            {"weights": "w"},
            lambda: {
                v: 34 * rank for v, rank in nx.pagerank(CLUB, tol=1e-13, max_iter=999).items()
            },
        ),
        (
            "compute_distance_via_shortest_path",
            {"source": 16, "edge_distance": "w"},
            lambda: nx.single_source_dijkstra_path_length(CLUB, 16),
        ),
        (
            "run_vertex_program",
            {"initial": "1", "gather": "w", "apply": "gathered", "iterations": 1},
            lambda: dict(CLUB.degree(weight="weight")),
        ),
    ],
)
def test_vertex_measures(local_ws, box, given, reference):
    found = getattr(karate(local_ws), box)(name="x", **given)
    assert values(found, "x") == pytest.approx(in_order(reference()))


def test_hits(local_ws):
    found = karate(local_ws).compute_hits()
    for name, scores in zip(["hub", "authority"], nx.hits(PLAIN), strict=True):
        assert values(found, name) == pytest.approx(in_order(scores))


def test_edge_measures(local_ws):
    club, reference = karate(local_ws), igraph.Graph(EDGES)
    found = club.compute_edge_betweenness(name="x", weight="w").compute_dispersion()
    assert values(found, "x", "edge_attributes") == pytest.approx(
        reference.edge_betweenness(weights=WEIGHTS)
    )
    dispersion = nx.dispersion(CLUB, normalized=False)
    assert values(found, "dispersion", "edge_attributes") == [
        max(dispersion[u][v], dispersion[v][u]) for u, v in EDGES
    ]


def test_components_and_cliques(local_ws):
    club = karate(local_ws)
    strong = club.find_strongly_connected_components(name="s")
    mutual = club.find_connected_components(name="s", directions="require both directions")
    assert segments(strong, "s") == segments(mutual, "s") == [list(CLUB)]
    cliques = sorted(sorted(clique) for clique in nx.find_cliques(CLUB) if len(clique) > 2)
    assert segments(club.find_maximal_cliques(name="s", bothdir=True), "s") == cliques


def test_paths_and_flows(ws):
    club = karate(ws)
    path = club.find_shortest_path(source=26, target=16, weight="w")
    assert values(path, "distance")[-1] == nx.dijkstra_path_length(CLUB, 26, 16)
    flow = club.compute_maximum_flow(source=33, target=0, capacity="w")
    total = nx.maximum_flow_value(CLUB, 33, 0, capacity="weight")
    assert of_graph(flow, "flow") == total
    gained = [0] * 34
    for (src, dst), amount in zip(EDGES, values(flow, "flow", "edge_attributes"), strict=True):
        gained[src] -= amount
        gained[dst] += amount
    assert gained == [total, *[0] * 32, -total]


def test_segment_metrics(local_ws):
    clubs = karate(local_ws).segment_by_string_attribute(attr="club", name="s")
    members = segments(clubs, "s")
    modularity = of_graph(clubs.compute_modularity_of_segmentation(weight="w"), "modularity", "s.")
    assert modularity == pytest.approx(nx.community.modularity(CLUB, members))
    dominance = values(clubs.compute_hub_dominance(name="x", as_stored=True), "x", "s.vertices")
    assert dominance == [max(d for _, d in CLUB.subgraph(m).degree) / 16 for m in members]


def test_a_steiner_tree_uses_edges_either_way(ws):
    vertex = {"root": [None, None, 0], "gain": [9, 0, 0]}
    path = graph(ws, 3, [(0, 1), (2, 1), (0, 2)], vertex, {"w": [1, 2, 5]}, directed=False)
    found = path.find_steiner_tree(edge_costs="w", root_costs="root", gain="gain")
    assert values(found, "arc", "edge_attributes") == [1, 1, None]
    assert of_graph(found, "profit") == 6


def test_predicted_edges_are_added_once(local_ws):
    placed = karate(local_ws).map_hyperbolic_coordinates()
    grown = placed.predict_edges_with_hyperbolic_positions(
        radial="radial", angular="angular", size=5
    )
    pairs = edge_list(grown)
    assert len(pairs) == len(set(map(frozenset, pairs))) == len(EDGES) + 5


def test_a_projection_is_undirected_too(local_ws):
    davis = nx.convert_node_labels_to_integers(nx.davis_southern_women_graph())
    sides = {"side": [davis.nodes[v]["bipartite"] for v in davis]}
    ours = graph(local_ws, len(davis), list(davis.edges), sides, directed=False)
    women = ours.project_bipartite_graph(side="side", value=0)
    reference = nx.bipartite.weighted_projected_graph(davis, range(18))
    found = zip(edge_list(women), values(women, "weight", "edge_attributes"), strict=True)
    assert list(found) == sorted(((u, v), w) for u, v, w in reference.edges(data="weight"))
    with pytest.raises(kb.BoxError, match="Set `side`"):
        ours.project_bipartite_graph()
