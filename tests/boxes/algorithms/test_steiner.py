"""The Steiner tree, against the exhaustive optimum."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.kernels.algorithms.steiner_tree import best_tree
from tests.graphs import graph, multigraphs, values


def solve(ws, edges, cost, root, gain):
    given = graph(
        ws, len(gain), edges, {"root": np.array(root, float), "gain": gain}, {"cost": cost}
    )
    return given.find_steiner_tree(edge_costs="cost", root_costs="root", gain="gain")


def optimum(arcs, gain):
    """Tries every set of vertices, and every order of joining them to the last vertex."""
    size = len(gain) - 1
    sets = np.arange(1 << size)
    inside = np.c_[sets[:, None] >> np.arange(size) & 1, np.ones(len(sets))]
    entry = np.full((size, len(sets)), np.inf)
    for src, dst, cost in arcs:
        entry[dst] = np.minimum(entry[dst], np.where(inside[:, src], cost, np.inf))
    profit = np.where(sets == 0, 0.0, -np.inf)
    for _ in range(size):
        for v in range(size):
            without = sets[inside[:, v] == 0]
            joined = profit[without] + gain[v] - entry[v, without]
            profit[without | 1 << v] = np.maximum(profit[without | 1 << v], joined)
    return profit.max()


def random_results(count, size=10):
    """(profit, optimum, bound) on random instances in which something can be earned."""
    random, results = np.random.default_rng(0), []
    while len(results) < count:
        src, dst = random.integers(size, size=(2, 15))
        cost = random.integers(1, 21, 15)
        roots = random.choice(size, 2, replace=False)
        if len(results) % 2:
            other = random.integers(size, size=(2, 15))
            back = *other, random.integers(1, 21, 15)
        else:
            back = dst, src, cost
        src, dst = np.r_[src, back[0], size, size], np.r_[dst, back[1], roots]
        cost = np.r_[cost, back[2], random.integers(0, 21, 2)].astype(float)
        gain = np.r_[random.integers(1, 41, size) * (random.random(size) < 0.5), 0.0]
        if best := optimum(zip(src, dst, cost, strict=True), gain):
            _, profit, bound = best_tree(src, dst, cost, gain)
            results.append((profit, best, bound))
    return np.array(results).T


def test_the_gap_is_as_small_as_the_help_says():
    """These are the first of the 2,000 graphs that it speaks of."""
    profit, best, bound = random_results(200)
    assert (profit <= best).all()
    assert (best <= bound).all()
    assert (profit == best).mean() >= 0.99
    assert (1 - profit / best).max() <= 0.038


def test_lynxkite_example(ws):
    edges = [(0, 1), (0, 2), (1, 2), (2, 4), (3, 5), (4, 3)]
    result = solve(ws, edges, [4, 2, 5, 3, 4, 11], [0, -1, -1, -1, -1, -1], [0, 0, 0, 0, None, 62])
    assert result.to_polars("graph_attributes").select("profit", "profit_upper_bound").row(0) == (
        42,
        42,
    )
    assert values(result, "arc", "edge_attributes") == [None, 1, None, 1, 1, 1]
    assert values(result, "node") == [1, None, 1, 1, 1, 1]
    assert values(result, "rootpoints") == [1, None, None, None, None, None]


@given(multigraphs(most_vertices=6), st.integers(0, 1000))
def test_the_answer_is_a_forest_with_the_stated_profit(local_ws, shape, seed):
    (size, edges), random = shape, np.random.default_rng(seed)
    cost = random.integers(0, 6, len(edges))
    root, gain = random.integers(-4, 6, size), random.integers(-3, 12, size)
    result = solve(local_ws, edges, cost, root, gain)
    chosen, reached, roots = (
        np.flatnonzero(values(result, *column))
        for column in (("arc", "edge_attributes"), ("node",), ("rootpoints",))
    )
    tree = nx.MultiDiGraph([*(edges[i] for i in chosen), *((size, v) for v in roots)])
    tree.add_node(size)
    assert nx.is_arborescence(tree)
    assert sorted(tree) == [*reached, size]
    totals = result.to_polars("graph_attributes").row(0, named=True)
    assert totals["profit"] == gain[reached].sum() - cost[chosen].sum() - root[roots].sum()
    arcs = [(*edge, c) for edge, c in zip(edges, cost, strict=True)]
    arcs += [(size, v, c) for v, c in enumerate(root) if c >= 0]
    assert totals["profit"] <= optimum(arcs, [*gain, 0]) <= totals["profit_upper_bound"]


def test_whole_numbers_stay_whole_and_edges_without_a_cost_are_reported(local_ws):
    given = graph(
        local_ws, 2, [(0, 1)] * 3, {"root": [1, None], "gain": [0, 9]}, {"cost": [None, 3, 2]}
    )
    result = given.find_steiner_tree(edge_costs="cost", root_costs="root", gain="gain")
    assert repr(values(result, "profit", "graph_attributes")) == "[6]"
    assert result.dropped()["'cost' is undefined or out of range"].height == 1


@pytest.mark.parametrize(
    ("cost", "message"), [(-1.0, "must not be negative"), (1e300, "small enough")]
)
def test_bad_costs(local_ws, cost, message):
    with pytest.raises(kb.KiteboxesError, match=message):
        solve(local_ws, [(0, 1)], [cost], [0, 0], [1, 1]).compute()
