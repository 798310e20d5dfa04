"""Sums that are equal but for rounding tie, so the unit of the weights changes no result."""

import random

import igraph
import networkx as nx
import polars as pl
import pytest

from tests.graphs import graph, segments, values

TRIANGLE = [(0, 1), (1, 2), (0, 2)]
GRID = list(nx.convert_node_labels_to_integers(nx.grid_2d_graph(8, 8)).edges)
LENGTHS = random.Random(0).choices([1, 2, 3], k=len(GRID))


def grid(ws, unit, dtype=pl.Float64):
    lengths = pl.Series([length / unit for length in LENGTHS], dtype=dtype)
    return graph(ws, 64, GRID, edge={"w": lengths}, directed=False)


def betweenness(handle):
    return values(handle.compute_centrality(name="x", algorithm="Betweenness", weight="w"), "x")


@pytest.mark.parametrize(
    ("lengths", "through"),
    [
        ([1, 2, 3], 0.5),
        ([0.1, 0.2, 0.3], 0.5),
        ([0.1, 0.2, 0.3000001], 1),
        ([10**12, 10**12, 2 * 10**12 + 1], 1),
    ],
)
def test_betweenness_round_a_triangle(local_ws, lengths, through):
    assert betweenness(graph(local_ws, 3, TRIANGLE, edge={"w": lengths})) == [0, through, 0]


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
@pytest.mark.parametrize("unit", [10, 7e20])
def test_betweenness_on_a_grid_is_that_of_igraph(local_ws, unit, dtype):
    ours, reference = grid(local_ws, unit, dtype), igraph.Graph(GRID)
    assert betweenness(ours) == pytest.approx(reference.betweenness(weights=LENGTHS))
    of_edges = values(ours.compute_edge_betweenness(name="x", weight="w"), "x", "edge_attributes")
    assert of_edges == pytest.approx(reference.edge_betweenness(weights=LENGTHS))


def test_parallel_edges_tie(local_ws):
    twins = graph(local_ws, 2, [(0, 1)] * 3, edge={"w": [0.1 + 0.2, 0.3, 0.4]})
    found = twins.compute_edge_betweenness(name="x", weight="w")
    assert values(found, "x", "edge_attributes") == [1, 1, 0]


def test_a_vertex_at_the_distance_limit_counts(local_ws):
    path = graph(local_ws, 3, TRIANGLE[:2], edge={"w": [0.1, 0.2]})
    found = path.compute_centrality(name="x", weight="w", max_diameter=0.3)
    assert values(found, "x") == pytest.approx([0, 1 / 0.1, 1 / 0.2 + 1 / 0.3])


@pytest.mark.parametrize("unit", [10, 0.7])
@pytest.mark.parametrize("k", [1, 25])
def test_the_same_routes_come_in_the_same_order(local_ws, unit, k):
    for source, target in [(0, 63), (7, 56), (60, 2), (24, 39)]:
        whole, scaled = (
            grid(local_ws, u).find_k_shortest_paths(source=source, target=target, weight="w", k=k)
            for u in (1, unit)
        )
        assert values(scaled, "vertex_id") == values(whole, "vertex_id")


def test_the_minimum_cut_is_the_one_nearest_the_source(local_ws):
    pipes = graph(local_ws, 3, [(0, 1), (0, 1), (1, 2)], edge={"w": [0.1, 0.2, 0.3]})
    found = pipes.compute_maximum_flow(source=0, target=2, capacity="w")
    assert values(found, "flow_cut", "edge_attributes") == [True, True, False]


def test_a_cycle_of_length_zero_is_not_negative(ws):
    cycle = graph(ws, 3, [(0, 1), (1, 2), (2, 0)], edge={"w": [0.3, -0.1, -0.2]})
    found = cycle.compute_distance_via_shortest_path(name="x", source=0, edge_distance="w")
    assert values(found, "x") == pytest.approx([0, 0.3, 0.2])


def test_votes_tie(ws):
    whole, scaled = (
        grid(ws, unit).find_communities_with_label_propagation(name="s", weight="w", iterations=4)
        for unit in (1, 10)
    )
    assert segments(scaled, "s") == segments(whole, "s")


def test_a_branch_that_breaks_even_is_left_out(local_ws):
    vertex = {"root": [0, None, None], "gain": [1.0, 0.1, 0.2]}
    path = graph(local_ws, 3, TRIANGLE[:2], vertex, {"w": [0.3, 0.0]})
    found = path.find_steiner_tree(edge_costs="w", root_costs="root", gain="gain")
    assert values(found, "node") == [1, None, None]
