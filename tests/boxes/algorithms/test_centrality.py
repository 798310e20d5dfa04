import networkx as nx
import pytest
from hypothesis import given

from tests.boxes.algorithms.oracles import (
    directions,
    in_order,
    simple,
    weighted,
    weighted_multigraphs,
)
from tests.graphs import graph, values


def centrality(handle, algorithm, **parameters):
    return values(handle.compute_centrality(algorithm=algorithm, **parameters), "centrality")


def test_betweenness_of_a_path(ws):
    assert centrality(graph(ws, 4, [(0, 1), (1, 2), (2, 3)]), "Betweenness") == [0, 2, 2, 0]


@given(weighted_multigraphs(), directions)
def test_betweenness_is_that_of_networkx(local_ws, case, direction):
    size, edges, weights = case
    for weight in (None, "w"):
        reference = simple(size, edges, weight and weights, direction=direction).to_directed()
        expected = nx.betweenness_centrality(reference, normalized=False, weight="weight")
        found = centrality(
            weighted(local_ws, *case), "Betweenness", direction=direction, weight=weight
        )
        assert found == pytest.approx(in_order(expected))
