"""With no settings, a box gives what its title promises, or asks."""

import networkx as nx
import pytest

import kiteboxes as kb
from kiteboxes.kernels.algorithms import diameter as diameters
from tests.boxes.algorithms.oracles import in_order
from tests.graphs import edge_list, graph, table, values


def test_the_hub_is_the_most_central(local_ws):
    star = graph(local_ws, 4, [(0, 1), (1, 0), (0, 2), (2, 0), (0, 3), (3, 0)])
    assert values(star.compute_centrality(), "centrality") == [3, 2, 2, 2]


def test_the_estimate_of_closeness_estimates_closeness(local_ws):
    reference = nx.disjoint_union(nx.barabasi_albert_graph(600, 2, seed=0), nx.path_graph(2))
    ours = graph(local_ws, 602, list(reference.edges), directed=False)
    exact = in_order(nx.closeness_centrality(reference))

    def estimate(samples):
        found = ours.compute_centrality(algorithm="Closeness (estimate)", samples=samples)
        return values(found, "centrality")

    assert estimate(602) == pytest.approx(exact)
    assert estimate(100) == pytest.approx(exact, rel=0.15, abs=0.01)


def diameter(handle, **given):
    found = handle.compute_diameter(name="d", **given).to_polars("graph_attributes")
    return found.select("^d(_.*)?$").row(0, named=True)


def test_the_diameter_is_exact(local_ws):
    reference = nx.connected_watts_strogatz_graph(300, 4, 0.02, seed=0)
    ours, widest = graph(local_ws, 300, list(reference.edges)), nx.diameter(reference)
    assert diameter(ours) == {"d": widest, "d_lower": widest, "d_upper": widest}
    assert diameter(ours, max_error=0) == {"d": widest}
    assert diameter(ours, max_error=0.5).keys() == {"d_lower", "d_upper"}


def test_a_costly_diameter_is_only_bounded(local_ws, monkeypatch):
    monkeypatch.setattr(diameters, "EXACT_SECONDS", 0)
    found = diameter(graph(local_ws, 202, list(nx.cycle_graph(202).edges)))
    assert found["d"] is None
    assert found["d_lower"] == 101 < found["d_upper"] <= 111


def test_a_projection_asks_which_side_to_keep(local_ws):
    vertex = {"kind": ["person", "person", "film"], "is_person": [True, True, False]}
    saw = graph(local_ws, 3, [(0, 2), (2, 1)], vertex)
    with pytest.raises(kb.BoxError, match="set `value` to a value of 'kind'"):
        saw.project_bipartite_graph(side="kind")
    with pytest.raises(kb.BoxError, match="No vertex has the 'kind' 'people'"):
        saw.project_bipartite_graph(side="kind", value="people").compute()
    assert edge_list(saw.project_bipartite_graph(side="is_person")) == [(0, 1), (1, 0)]
    once = saw.project_bipartite_graph(side="kind", value="person", both_ways=False)
    assert edge_list(once) == [(0, 1)]
    assert not once.state.directed


def test_vertices_are_found_by_the_key(local_ws):
    airports = table(local_ws, {"code": ["2", "1", "0"], "id": [0, 1, 2]})
    flights = table(local_ws, {"a": ["2", "1"], "b": ["1", "0"]})
    routes = airports.use_table_as_vertices(key="code").use_table_as_edges(
        flights, src="a", dst="b"
    )
    assert values(routes.find_shortest_path(source=2, target=0), "vertex_id") == [0, 1, 2]
    assert values(routes.compute_distance_via_shortest_path(source=2, name="x"), "x") == [0, 1, 2]
    flow = routes.compute_maximum_flow(source=2, target=0)
    assert values(flow, "flow", "graph_attributes") == [1]
    with pytest.raises(kb.BoxError, match="no key, so set `attr`"):
        routes.discard_vertex_attributes(name="code").find_shortest_path(source=2, target=0)


def test_no_usable_weight_at_all_is_an_error(local_ws):
    ranked = graph(local_ws, 2, [(0, 1)], edge={"w": [-1]}).compute_pagerank(weights="w")
    with pytest.raises(kb.BoxError, match="Every row is left out"):
        ranked.compute()


def test_a_loop_of_length_zero_is_no_error(local_ws):
    looped = graph(local_ws, 2, [(0, 0), (0, 1)], edge={"w": [0, 2]})
    assert values(looped.compute_centrality(weight="w"), "centrality") == [0, 0.5]
