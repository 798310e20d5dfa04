import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import cdist, pdist

import kiteboxes as kb
from tests.boxes.algorithms.oracles import simple, weighted, weighted_multigraphs
from tests.graphs import graph, values

ALGORITHMS = ["Pivot MDS", "Maxent-Stress"]


def points(handle):
    return np.array(values(handle, "position"))


def test_a_right_triangle(ws):
    triangle = weighted(ws, 3, [(0, 1), (0, 2), (1, 2), (2, 1)], [3, 4, 5, 9])
    placed = triangle.place_vertices_with_edge_lengths(length="w")
    assert pdist(points(placed)) == pytest.approx([3, 4, 5])
    assert pdist(points(triangle.place_vertices_with_forces())) == pytest.approx([1] * 3, abs=0.01)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("shape", [(20, 8), (5, 5, 5)])
def test_a_grid_gets_its_shape_back(local_ws, algorithm, shape):
    grid = nx.grid_graph(shape)
    edges = list(nx.convert_node_labels_to_integers(grid).edges)
    placed = weighted(
        local_ws, len(grid), edges, [7] * len(edges)
    ).place_vertices_with_edge_lengths(
        algorithm=algorithm, dimensions=len(shape), length="w", radius=3
    )
    found = points(placed)
    assert np.corrcoef(pdist(found), pdist(list(grid)))[0, 1] > 0.97
    assert np.mean([np.linalg.norm(found[u] - found[v]) for u, v in edges]) == pytest.approx(7, 0.3)


@given(weighted_multigraphs())
def test_every_vertex_is_placed_and_components_are_apart(local_ws, case):
    handle, parts = weighted(local_ws, *case), list(nx.connected_components(simple(*case)))
    for algorithm in ALGORITHMS:
        found = points(handle.place_vertices_with_edge_lengths(algorithm=algorithm, length="w"))
        assert len(found) == case[0]
        assert np.isfinite(found).all()
        for a, b in itertools.combinations(parts, 2):
            assert cdist(found[list(a)], found[list(b)]).min() > 0.2
    found = points(handle.place_vertices_with_forces(weight="w", iterations=20))
    assert np.isfinite(found).all()
    assert len(np.unique(found, axis=0)) == case[0]


def test_forces_gather_planted_communities(local_ws):
    planted = nx.planted_partition_graph(8, 50, 0.2, 0.004, seed=0)
    found = points(graph(local_ws, 400, list(planted.edges)).place_vertices_with_forces())
    nearest_center = cdist(found, found.reshape(8, 50, 2).mean(axis=1)).argmin(axis=1)
    assert np.mean(nearest_center == np.arange(400) // 50) > 0.95


def test_a_stronger_edge_is_shorter(local_ws):
    path = weighted(local_ws, 3, [(0, 1), (1, 2)], [10, 1])
    strong, _, weak = pdist(points(path.place_vertices_with_forces(weight="w")))
    assert 2 * strong < weak


def test_a_seed_fixes_each_layout():
    edges = list(nx.gnm_random_graph(150, 400, seed=0).edges)

    def layouts(seed):
        handle = graph(kb.Workspace(engine=kb.Engine(disk_limit=0)), 150, edges)
        placed = [
            handle.place_vertices_with_edge_lengths(algorithm=a, seed=seed) for a in ALGORITHMS
        ]
        placed.append(handle.place_vertices_with_forces(seed=seed, iterations=20))
        return [values(layout, "position") for layout in placed]

    for first, again, other in zip(layouts(-1), layouts(-1), layouts(2), strict=True):
        assert first == again != other
