"""The CSR that algorithms share: what it holds, and that it is built once."""

import itertools
from collections import defaultdict

import numpy as np
import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.kernels.graph import interruptible, sorted_adjacency
from kiteboxes.kernels.graph import network as network_module
from kiteboxes.kernels.graph.network import Edges, Network, Rules
from tests.graphs import graph, segments, values


def expected_pairs(src, dst, weights, rules):
    found = defaultdict(list)
    for u, v, weight in zip(src.tolist(), dst.tolist(), weights, strict=True):
        if weight and (rules.loops or u != v):
            found[(u, v) if rules.directed else (min(u, v), max(u, v))].append(weight)
    merge = sum if rules.adds_up else min
    return [
        (*ends, weight)
        for ends, own in sorted(found.items())
        for weight in (own if rules.parallel else [merge(own)])
    ]


def listed(csr):
    rows = np.repeat(np.arange(csr.size), np.diff(csr.offsets))
    return list(zip(rows.tolist(), csr.neighbors.tolist(), strict=True))


@pytest.mark.parametrize(("size", "count"), [(0, 0), (1, 3), (9, 0), (40, 300), (5_000_000, 200)])
def test_each_form_has_the_sorted_edges(size, count, monkeypatch):
    monkeypatch.setenv("KITEBOXES_LARGE_ROWS", "0")
    monkeypatch.setattr(sorted_adjacency, "ARCS_PER_BLOCK", 50)
    monkeypatch.setattr(interruptible, "EDGES_PER_CALL", 70)
    random = np.random.default_rng(size)
    used = random.integers(0, size or 1, 20, np.uint32)
    src, dst = random.choice(used, (2, count))
    given = random.choice([None, 0, 1, 2, 5], count).tolist()
    forms = list(itertools.product([False, True], repeat=5))
    for weighted, *flags in forms[-11:-10] if size > 100 else forms:
        rules, weights = Rules(*flags), pl.Series(given, dtype=pl.Int64) if weighted else None
        network = Network(Edges(src, dst, size, size), weights, rules)
        pairs = expected_pairs(src, dst, given if weighted else [1] * count, rules)
        arcs = [(u, v, number) for number, (u, v, _) in enumerate(pairs)]
        arcs = sorted(arcs if rules.directed else arcs + [(v, u, n) for u, v, n in arcs])
        csr = network.adjacency()
        assert listed(csr) == [(u, v) for u, v, _ in arcs]
        assert csr.weights.tolist() == [pairs[n][2] for *_, n in arcs if weighted]
        assert network.adjacency(numbered=True).weights.tolist() == [n for *_, n in arcs]
        assert network.pairs.src.tolist() == [u for u, _, _ in pairs]
        assert network.pairs.dst.tolist() == [v for _, v, _ in pairs]
        assert not weighted or network.pairs.weights.tolist() == [w for *_, w in pairs]
        ends = np.array([u for u, *_ in arcs], int)
        strengths = np.bincount(ends, csr.weights if weighted else None, size)
        assert np.array_equal(network.strengths, strengths)
        loopless = sorted_adjacency.without_loops(csr)
        assert listed(loopless) == [(u, v) for u, v, _ in arcs if u != v]
        assert loopless.weights.tolist() == [pairs[n][2] for u, v, n in arcs if weighted and u != v]


def test_a_second_algorithm_builds_nothing(engine, monkeypatch):
    ws = kb.Workspace(engine=engine)
    small = graph(ws, 73, [(0, 1), (1, 2), (2, 0), (2, 3), (3, 3), (71, 0)])
    engine.memory.clear()
    engine.history.clear()
    assert values(
        small.compute_centrality(algorithm="Sfigality", direction="all edges"), "centrality"
    )
    # Where kernels run in this process, one that sorted for itself would now fail.
    monkeypatch.setattr(network_module, "sorted_adjacency", None)
    assert segments(small.find_communities_with_the_louvain_method(name="c"), "c")
    close = small.compute_centrality(algorithm="Harmonic Closeness", direction="all edges")
    assert values(close, "centrality")[3] == pytest.approx((1 + 1 / 2 + 1 / 2 + 1 / 3) / 72)
    ran = [name for name, _ in engine.history]
    assert (ran.count("adjacency"), ran.count("drop_loops")) == (1, 1)


def test_searches_for_patterns_share_their_csr(tmp_path, monkeypatch):
    monkeypatch.setenv("KITEBOXES_LARGE_ROWS", "0")
    engine = kb.Engine(cache=tmp_path)
    ring = graph(kb.Workspace(engine=engine), 6, [(v, (v + 1) % 6) for v in range(6)] + [(0, 1)])

    def lengths(**settings):
        return ring.find_cycles(**settings).to_polars(columns=["length"])["length"].to_list()

    def builds():
        return [name for name, _ in engine.history].count("numbered_adjacency")

    assert lengths(max_length=6) == [6, 6]
    first = builds()
    assert lengths(max_length=7) == [6, 6]
    assert builds() == first > 0
