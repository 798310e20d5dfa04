"""PageRank until it converges: nine right digits, in few rounds."""

import networkx as nx
import numpy as np
import pytest

import kiteboxes as kb
from kiteboxes.kernels.programs.pagerank import PageRank
from tests.graphs import graph, values

GRAPHS = {
    "communities": lambda: nx.planted_partition_graph(20, 20, 0.3, 0.002, 0, directed=True),
    "grid": lambda: nx.grid_2d_graph(20, 20).to_directed(),
    "path": lambda: nx.path_graph(400, nx.DiGraph),
    "tree into a cycle": lambda: nx.DiGraph([(0, 5), *((v, v // 2) for v in range(1, 400))]),
}


def ranks_and_exact(ws, shape, damping):
    reference = nx.convert_node_labels_to_integers(GRAPHS[shape]())
    matrix = nx.to_numpy_array(reference, range(400))
    matrix /= matrix.sum(axis=1, keepdims=True).clip(1)
    exact = np.linalg.solve(np.eye(400) - damping * matrix.T, np.ones(400))
    ranked = graph(ws, 400, list(reference.edges)).compute_pagerank(damping=damping)
    return values(ranked, "page_rank"), exact / exact.mean()


@pytest.mark.parametrize("damping", [0.85, 0.99])
@pytest.mark.parametrize("shape", GRAPHS)
def test_nine_digits_are_right(local_ws, shape, damping):
    np.testing.assert_allclose(*ranks_and_exact(local_ws, shape, damping), rtol=5e-10)


def test_shards_extrapolate_together(ws):
    np.testing.assert_allclose(*ranks_and_exact(ws, "communities", 0.5), rtol=5e-10)


@pytest.mark.parametrize("shape", ["communities", "grid"])
def test_it_takes_half_the_rounds_of_power_iteration(shape, monkeypatch):
    rounds, apply = [], PageRank.apply
    monkeypatch.setattr(PageRank, "apply", lambda *args: rounds.append(1) or apply(*args))
    ranks_and_exact(kb.Workspace(engine=kb.Engine(disk_limit=0)), shape, 0.85)
    assert 0 < len(rounds) < 60  # Power iteration takes over 100.
