import math
from collections import Counter
from typing import get_args

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.operations.sharding import EDGE_CUTS, Method
from tests.graphs import edge_list, graph, multigraphs, table, values

METHODS = get_args(Method)
STAR_AND_RING = [(0, v) for v in range(30)] + [(v, (v + 1) % 30) for v in range(30)]


def shards_of(sharded, method):
    if method in EDGE_CUTS:
        return values(sharded, "shard")
    return values(sharded, "shard", "edge_attributes")


def replicas(edges, homes):
    """How many shards each vertex has edges on."""
    pairs = {(end, home) for edge, home in zip(edges, homes, strict=True) for end in edge}
    return Counter(vertex for vertex, _ in pairs)


def mirrors_of(edges, homes):
    """For each vertex and shard, whether it is a source there plus whether it is a target."""
    placed = zip(edges, homes, strict=True)
    roles = {(end, home, role) for edge, home in placed for role, end in enumerate(edge)}
    return Counter(each[:2] for each in roles)


def replication(edges, homes):
    counts = replicas(edges, homes)
    return counts.total() / len(counts)


def random_replication(edges, shards):
    degrees = Counter(end for edge in edges for end in set(edge))
    return shards / len(degrees) * sum(1 - (1 - 1 / shards) ** d for d in degrees.values())


def figures(sharded):
    return sharded.to_polars("graph_attributes").row(0, named=True)


@pytest.mark.parametrize("method", METHODS)
def test_every_domain_gives_the_same_shards(ws, local_ws, method):
    def shards(workspace):
        start = graph(workspace, 31, STAR_AND_RING)
        return shards_of(start.shard_graph(method=method, shards=7, imbalance=1, seed=-3), method)

    found = shards(ws)
    assert found == shards(local_ws)
    assert max(Counter(found).values()) == math.ceil(len(found) / 7)


@pytest.mark.parametrize("method", METHODS)
@given(multigraphs(12, 40), st.integers(1, 9), st.sampled_from([1, 1.05, 1.5]))
def test_no_shard_exceeds_the_bound(partitioned_ws, method, given_graph, shards, imbalance):
    size, edges = given_graph
    start = graph(partitioned_ws, size, edges)
    found = shards_of(start.shard_graph(method=method, shards=shards, imbalance=imbalance), method)
    assert len(found) == (size if method in EDGE_CUTS else len(edges))
    assert set(found) <= set(range(shards))
    bound = max(math.ceil(len(found) / shards), imbalance * len(found) / shards)
    assert all(load <= bound for load in Counter(found).values())


@pytest.mark.parametrize("method", ["hash", "dbh"])
def test_figures_follow_from_the_shards(ws, method):
    edges = [*STAR_AND_RING, (3, 4), (4, 3)]
    sharded = graph(ws, 32, edges).shard_graph(method=method, shards=4, imbalance=2)
    found = shards_of(sharded, method)
    homes = [found[src] for src, _ in edges] if method == "hash" else found
    cut = sum(found[src] != found[dst] for src, dst in edges) if method == "hash" else 0
    copies = replicas(edges, homes)
    sharding = sharded.state.sharding
    assert sharding.shards == 4
    assert ws.engine.frame(kb.Table.of(home=sharding.shard))["home"].to_list() == homes
    assert figures(sharded) == pytest.approx(
        {
            "!vertex_count": 32,
            "!edge_count": 62,
            "replication_factor": copies.total() / 30,
            "cut_fraction": cut / 62,
            "cut_vertex_fraction": sum(n > 1 for n in copies.values()) / 30,
            "imbalance": max(Counter(found).values()) * 4 / len(found),
            "bytes_per_round": 8 * cut if method == "hash" else 16 * (copies.total() - 30),
            "random_cut_fraction": 0.75,
            "random_replication_factor": random_replication(edges, 4),
        }
    )


@pytest.mark.parametrize("method", ["hash", "best"])
@pytest.mark.parametrize("size", [0, 3])
def test_a_graph_without_edges_sends_nothing(partitioned_ws, method, size):
    found = figures(graph(partitioned_ws, size, []).shard_graph(method=method))
    assert (found["bytes_per_round"], found["replication_factor"]) == (0, None)


@pytest.mark.parametrize("method", METHODS)
def test_the_seed_matters(local_ws, method):
    start = graph(local_ws, 31, STAR_AND_RING)
    a, b = (shards_of(start.shard_graph(method=method, seed=seed), method) for seed in (1, 2))
    assert a != b


@pytest.mark.parametrize("method", ["ldg", "best"])
def test_separate_cliques_are_not_cut(local_ws, method):
    edges = [(a, b) for a in range(40) for b in range(a) if a % 4 == b % 4]
    sharded = graph(local_ws, 40, edges).shard_graph(method=method, shards=4)
    assert figures(sharded)["bytes_per_round"] == 0


@pytest.mark.parametrize(("shards", "cells"), [(16, 7), (13, 7)])
def test_grid_keeps_a_vertex_to_a_row_and_a_column(local_ws, shards, cells):
    edges = [(a, b) for a in range(60) for b in range(60)]
    sharded = graph(local_ws, 60, edges).shard_graph(method="grid", shards=shards, imbalance=99)
    assert max(replicas(edges, shards_of(sharded, "grid")).values()) == cells


def test_degree_based_hashing_cuts_only_the_hubs(local_ws):
    edges = [edge for leaf in range(2, 50) for edge in [(0, leaf), (leaf, 1)]]
    sharded = graph(local_ws, 50, edges).shard_graph(method="dbh", shards=4, imbalance=4)
    assert {v for v, n in replicas(edges, shards_of(sharded, "dbh")).items() if n > 1} == {0, 1}


@pytest.mark.parametrize("wrong", [{"imbalance": 0.9}, {"shards": 0}, {"method": "metis"}])
def test_bad_parameters_are_refused(local_ws, wrong):
    with pytest.raises(kb.BoxError, match=next(iter(wrong))):
        graph(local_ws, 2, [(0, 1)]).shard_graph(**wrong)


def test_wiki_vote_at_30_shards(local_ws, reference_data):
    frame = pl.read_csv(
        reference_data / "wiki-Vote.txt",
        separator="\t",
        comment_prefix="#",
        has_header=False,
        new_columns=["src", "dst"],
    )
    votes = table(local_ws, frame).use_table_as_graph(src="src", dst="dst")
    edges, factor = edge_list(votes), {}
    for method in set(METHODS) - set(EDGE_CUTS):
        homes = shards_of(votes.shard_graph(method=method, shards=30), method)
        assert max(Counter(homes).values()) <= 1.05 * len(edges) / 30
        factor[method] = replication(edges, homes)
    assert factor["random"] == pytest.approx(random_replication(edges, 30), rel=0.02)
    assert factor["hdrf"] <= 3.9
    assert factor["best"] < 2.2
    assert max(factor["greedy"], factor["dbh"], factor["grid"]) < 0.6 * factor["random"]
    hashed, low = (figures(votes.shard_graph(method=m, shards=30)) for m in EDGE_CUTS)
    assert hashed["cut_fraction"] == pytest.approx(1 - 1 / 30, rel=0.01)
    assert low["cut_fraction"] < 0.85


def test_comparison_weighs_cost_against_saving(ws):
    import altair

    start = graph(ws, 31, STAR_AND_RING)
    compared = start.compare_sharding_methods(
        methods=["best", "dbh"], shards=4, rounds=10, bandwidth=0.001
    )
    rows = compared.to_polars().rows(named=True)
    assert [row["method"] for row in rows] == ["best", "dbh"]
    staying, moved = (
        8 * sum(n for (v, home), n in mirrors_of(STAR_AND_RING, homes).items() if v // 8 != home)
        for homes in ([i // 15 for i in range(60)], [dst // 8 for _, dst in STAR_AND_RING])
    )
    for row in rows:
        homes = shards_of(start.shard_graph(method=row["method"], shards=4), row["method"])
        sent = 16 * (replicas(STAR_AND_RING, homes).total() - 30)
        assert row["bytes_per_round"] == sent
        mirrors = mirrors_of(STAR_AND_RING, homes)
        at_master = [max(n for (v, _), n in mirrors.items() if v == own) for own in range(30)]
        assert row["traffic_per_round"] == 8 * (mirrors.total() - sum(at_master))
        default = min(10 * staying, 60 * (6 + 1e-5) + 10 * moved)
        saved = (default - 10 * row["traffic_per_round"]) / 1000
        assert row["seconds_saved"] == pytest.approx(saved)
        net = row["seconds_saved"] - row["seconds_to_shard"] - row["seconds_to_move"]
        assert row["net_seconds_saved"] == pytest.approx(net)
    plot = compared.output("plot")
    altair.Chart.from_dict({**plot.state.spec, "data": {"values": plot.to_polars().to_dicts()}})


def test_a_method_pays_from_the_round_that_the_comparison_names(local_ws):
    cliques = [(a, b) for a in range(40) for b in range(a) if a % 4 == b % 4]
    start = graph(local_ws, 40, cliques)

    def compared(rounds):
        methods = {"methods": ["best", "random"], "shards": 4, "bandwidth": 1e-4}
        return start.compare_sharding_methods(**methods, rounds=rounds).to_polars()

    rounds, never = compared(1)["rounds_to_pay_off"]
    assert never is None
    before, then = (compared(count)["net_seconds_saved"][0] for count in (rounds - 1, rounds))
    assert before < 0 < then
