"""Graphs of NetworkX, igraph and NetworKit, in and out."""

import sys
from collections import Counter

import igraph
import networkit
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from tests.graphs import edge_list, graph, multigraphs, table, values


def test_networkx_in_and_out(ws):
    given_graph = nx.MultiDiGraph(title="friends")
    given_graph.add_node("b", age=np.int32(3), place=np.array([1.0, 2.0]))
    given_graph.add_edges_from([("b", "a", {"w": 1}), ("b", "a", {"w": 2.5}), ("a", "a", {})])
    found = ws.import_graph_object(given_graph)
    assert found.to_polars().rows() == [(3, "b", [1.0, 2.0]), (None, "a", None)]
    given_graph.nodes["b"]["place"] = [1.0, 2.0]
    assert nx.utils.graphs_equal(found.to_networkx(), given_graph)


@given(multigraphs(), st.booleans())
def test_each_library_round_trips(local_ws, shape, directed):
    size, edges = shape

    def weighted(pairs, weights):
        ends = (pair if directed else sorted(pair) for pair in pairs)
        return Counter((*pair, weight) for pair, weight in zip(ends, weights, strict=True))

    weights = np.arange(len(edges)) / 2
    made = graph(local_ws, size, edges, edge={"weight": weights})
    for convert in (kb.Handle.to_networkx, kb.Handle.to_igraph, kb.Handle.to_networkit):
        back = local_ws.import_graph_object(convert(made, directed=directed))
        assert values(back, "id") == list(range(size))
        assert back.to_igraph().is_directed() == directed
        found = values(back, "weight", "edge_attributes") if edges else []
        assert weighted(edge_list(back), found) == weighted(edges, weights)


def test_values_of_no_one_type_are_kept_as_text(local_ws):
    grid = nx.path_graph([(0, 0), (0, 1)])
    grid.add_node((0, 0), mixed=1, big=2**70, nested={"a": 1}, numbers=[1], exact=2**53 + 1)
    grid.add_node((0, 1), mixed="one", big=1, numbers=[2.5, None], exact=0.5, thing=range(2))
    found = local_ws.import_graph_object(grid)
    assert found.to_polars().to_dict(as_series=False) == {
        "big": [2**70, 1],
        "exact": ["9007199254740993", "0.5"],
        "id": ["(0, 0)", "(0, 1)"],
        "mixed": ["1", "one"],
        "nested_a": [1, None],
        "numbers": [[1.0], [2.5, None]],
        "thing": [None, "range(0, 2)"],
    }
    assert "'mixed'" in " ".join(found.notes)
    assert type(found.to_networkx()) is nx.Graph


def test_named_keys_of_parallel_edges_stay(local_ws):
    found = local_ws.import_graph_object(nx.MultiGraph([(1, 2, "bus", {}), (1, 2, "rail", {})]))
    assert values(found, "key", "edge_attributes") == ["bus", "rail"]


def test_igraph_names_and_networkit_gaps(local_ws):
    named = igraph.Graph.TupleList([("x", "y")], directed=True)
    assert edge_list(local_ws.import_graph_object(named)) == [("x", "y")]
    holed = networkit.Graph(4, directed=True)
    holed.addEdge(3, 0)
    holed.removeNode(1)
    found = local_ws.import_graph_object(holed)
    assert (values(found, "id"), edge_list(found)) == ([0, 2, 3], [(3, 0)])


def test_a_variable_is_followed_and_an_object_is_copied(local_ws, monkeypatch):
    path = nx.path_graph(2)
    monkeypatch.setattr(sys.modules["__main__"], "some_path", path, raising=False)
    followed, copied = local_ws.import_graph_object("some_path"), local_ws.import_graph_object(path)
    path.add_edge(1, 2)
    assert (followed.counts()["edges"], copied.counts()["edges"]) == (2, 1)


def test_what_cannot_be_converted_is_refused(local_ws):
    made = graph(local_ws, 2, [(0, 1)], {"kind": ["a", "a"]}, {"weight": np.array([np.nan])})
    with pytest.raises(kb.KiteboxesError, match="several vertices have 'a'"):
        made.to_networkx(key="kind")
    with pytest.raises(kb.KiteboxesError, match="Did you mean 'weight'"):
        made.to_networkit(weight="wieght")
    with pytest.raises(kb.BoxError, match="not a graph"):
        table(local_ws, {"a": [1]}).to_igraph()
    with pytest.raises(kb.KiteboxesError, match="not a list"):
        local_ws.import_graph_object([(0, 1)])


def test_karate_club(ws):
    club = ws.import_well_known_graph_dataset()
    friendships = igraph.Graph.Famous("Zachary").as_directed().get_edgelist()
    assert sorted(edge_list(club)) == sorted(friendships)
    assert sum(values(club, "y")) == 17
    assert np.array_equal(values(club, "x"), np.eye(34))
