"""Betweenness on graphs large enough for each of its ways to search."""

import igraph
import networkx as nx
import numpy as np
import pytest

from kiteboxes.kernels.algorithms import multi_source_brandes
from tests.graphs import graph, values

GRAPHS = {
    "short paths": lambda: nx.gnm_random_graph(700, 2000, seed=0, directed=True),
    "long paths": lambda: nx.convert_node_labels_to_integers(
        nx.grid_2d_graph(3, 200)
    ).to_directed(),
}


def check(ws, reference, **parameters):
    size, edges = len(reference), list(reference.edges)
    handle, expected = graph(ws, size, edges), igraph.Graph(size, edges, directed=True)
    sources = None
    if parameters:
        sources = np.random.default_rng(0).choice(size, parameters["samples"], False).tolist()
    scale = size / len(sources or reference)
    found = values(handle.compute_centrality(algorithm="Betweenness", **parameters), "centrality")
    assert found == pytest.approx(scale * np.array(expected.betweenness(sources=sources)))
    scored = handle.compute_edge_betweenness(**parameters)
    found = values(scored, "edge_betweenness", "edge_attributes")
    assert found == pytest.approx(scale * np.array(expected.edge_betweenness(sources=sources)))


@pytest.mark.parametrize("parameters", [{}, {"estimate": True, "samples": 37}])
@pytest.mark.parametrize("shape", GRAPHS)
def test_it_is_that_of_igraph(local_ws, shape, parameters):
    check(local_ws, GRAPHS[shape](), **parameters)


def test_too_many_paths_in_a_corner_of_a_graph_with_short_paths(local_ws):
    """Beside a star, a chain of diamonds has 2 ** 600 shortest paths."""
    steps = [(0, 1), (0, 2), (1, 3), (2, 3)]
    reference = nx.DiGraph((3 * i + u, 3 * i + v) for i in range(600) for u, v in steps)
    reference.add_edges_from((1801, leaf) for leaf in range(1802, 2600))
    assert multi_source_brandes.MOST_PATHS < 2**600
    check(local_ws, reference)
