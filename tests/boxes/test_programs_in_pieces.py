"""A vertex program goes over its edges in short calls, and notices Stop between them."""

import numpy as np
import pytest

import kiteboxes as kb
from kiteboxes import environment
from kiteboxes.kernels.graph import adjacency, interruptible, union_find
from kiteboxes.kernels.programs import (
    custom,
    label_propagation,
    mirrors,
    shard_distances,
    tiled_matrix,
)
from kiteboxes.runtime import stopping
from tests.graphs import graph, segments, values

SIZE, EDGES = 300, 2000


def pagerank(g):
    return values(g.compute_pagerank(name="x", weights="w", iterations=3), "x")


def components(g):
    few = g.filter_by_attributes(edge={"w": "<2"})
    return segments(few.find_connected_components(name="x"), "x")


def distances(g, **settings):
    found = g.compute_distance_via_shortest_path(
        name="x", starting_distance="start", edge_distance="w", **settings
    )
    return values(found, "x")


def three_hops(g):
    return distances(g, iterations=3)


def communities(g):
    return segments(g.find_communities_with_label_propagation(name="x", iterations=3), "x")


def own_program(g):
    steps = {"initial": "1", "gather": "sent * w", "apply": "gathered", "iterations": 2}
    return values(g.run_vertex_program(name="x", **steps), "x")


def sharded(g):
    return own_program(g.shard_graph(method="random", shards=3))


@pytest.fixture
def random_graph(tmp_path_factory):
    """Makes the same graph with a new engine each time, so that no result comes from a cache."""
    random = np.random.default_rng(0)
    edges = random.integers(SIZE, size=(EDGES, 2)).tolist()
    attributes = {"start": [0] + [None] * (SIZE - 1)}, {"w": random.integers(1, 12, EDGES)}

    def make():
        engine = kb.Engine(cache=tmp_path_factory.mktemp("cache"))
        return graph(kb.Workspace(engine=engine), SIZE, edges, *attributes)

    return make


@pytest.mark.parametrize(
    "answer", [pagerank, components, distances, three_hops, communities, own_program, sharded]
)
def test_the_size_of_the_pieces_changes_no_result(random_graph, monkeypatch, answer):
    whole = answer(random_graph())
    monkeypatch.setattr(interruptible, "EDGES_PER_CALL", 70)
    assert answer(random_graph()) == whole


def test_dijkstra_goes_on_where_it_paused(random_graph, monkeypatch):
    in_one_go = distances(random_graph())
    monkeypatch.setattr(interruptible, "EDGES_PER_CALL", 70)
    monkeypatch.setattr(shard_distances, "MOST_PASSES", 0)
    assert distances(random_graph()) == in_one_go


@pytest.mark.parametrize(
    ("answer", "module", "kernel"),
    [
        (pagerank, tiled_matrix, "_place"),
        (pagerank, tiled_matrix, "_add_along"),
        (components, union_find, "_unite_ends"),
        (distances, adjacency, "_place"),
        (distances, shard_distances, "dijkstra"),
        (three_hops, shard_distances, "_relax"),
        (communities, label_propagation, "_mark_around"),
        (communities, label_propagation, "_count_votes"),
        (own_program, custom.Custom, "_delivered"),
    ],
    ids=lambda value: getattr(value, "__name__", value).rpartition(".")[2],
)
def test_stop_is_noticed_after_one_piece(random_graph, monkeypatch, answer, module, kernel):
    monkeypatch.setattr(environment, "THREADS", 1)
    monkeypatch.setattr(interruptible, "EDGES_PER_CALL", 70)
    monkeypatch.setattr(shard_distances, "MOST_PASSES", 0)
    run, calls, stop_at = getattr(module, kernel), [], None

    def counted(*args, **kwargs):
        calls.append(kernel)
        if len(calls) == stop_at:
            stopping.stop(stopping.current_request())
        return run(*args, **kwargs)

    monkeypatch.setattr(module, kernel, counted)
    answer(random_graph())
    assert len(calls) >= (3 if answer in (components, three_hops) else EDGES // 70)
    calls.clear()
    stop_at = 2
    with pytest.raises(kb.Cancelled):
        answer(random_graph())
    assert len(calls) == 2


@pytest.mark.parametrize("largest", [0, 63, 64, 5000, 2**32 - 1])
def test_mirrors_are_numbered_in_ascending_order(largest, monkeypatch):
    monkeypatch.setattr(interruptible, "EDGES_PER_CALL", 70)
    monkeypatch.setattr(mirrors, "is_large", lambda count: True)
    values = np.random.default_rng(0).integers(largest + 1, size=300, dtype=np.uint32)
    values[7] = largest
    distinct, codes = mirrors.renumber([values[:200], values[:0], values[200:]])
    expected = np.unique(values, return_inverse=True)
    np.testing.assert_equal((distinct, np.concatenate(codes)), expected)
