"""Dispersion, against NetworkX."""

import networkx as nx
import pytest
from hypothesis import example, given

from tests.graphs import graph, multigraphs, values


def test_lynxkite_example(ws):
    result = graph(ws, 4, [(0, 1), (0, 2), (1, 2), (1, 3), (2, 1), (2, 3)]).compute_dispersion()
    assert values(result, "dispersion", "edge_attributes") == [0, 0, 1, 0, 1, 0]
    normalized = values(result, "normalized_dispersion", "edge_attributes")
    assert normalized == pytest.approx([0, 0, 1 / 7, 0, 1 / 7, 0])


@given(multigraphs(most_edges=30))
@example((1, [(0, 0)]))
@example((34, list(nx.karate_club_graph().to_directed().edges)))
@example((30, list(nx.gnm_random_graph(30, 130, seed=1, directed=True).edges)))
def test_agrees_with_networkx(local_ws, shape):
    size, edges = shape
    simple = nx.Graph([(u, v) for u, v in edges if u != v])
    expected = [None if u == v else nx.dispersion(simple, u, v, normalized=False) for u, v in edges]
    result = graph(local_ws, size, edges).compute_dispersion()
    assert values(result, "dispersion", "edge_attributes") == expected
