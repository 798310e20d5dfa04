import math

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from tests.boxes.nested_segments import INNER_LINKS, LINKS, links, nested
from tests.graphs import edge_list, graph, multigraphs, values


def test_filter_by_attributes(ws):
    kept = ws.create_example_graph().filter_by_attributes(
        vertex={"age": ">10", "location": "any(>100)", "income": ""}
    )
    assert values(kept, "name") == ["Bob"]


def test_filters_on_vertices_and_edges(partitioned_ws):
    made = graph(
        partitioned_ws,
        4,
        [(0, 1), (0, 1), (1, 1), (1, 2), (3, 0)],
        {"^.*$": [True, True, None, True]},
        {"w": [1, 2, 3, 4, None]},
    ).filter_by_attributes(vertex={"^.*$": True}, edge={"w": "!2"})
    assert values(made, "id") == [0, 1, 3]
    assert edge_list(made) == [(0, 1), (1, 1)]
    assert values(made, "w", "edge_attributes") == [1, 3]


def test_a_bad_filter_names_its_attribute(local_ws):
    with pytest.raises(kb.BoxError, match="'vertex': For 'age': 'old' is not a number"):
        local_ws.create_example_graph().filter_by_attributes(vertex={"age": ">old"})


def test_filter_by_segment(partitioned_ws):
    kept = nested(partitioned_ws).filter_by_attributes(segmentation={"s": "any(1)"})
    assert links(kept, "s") == [(1, 0), (1, 1), (2, 1)]
    assert values(kept, "id", "s.vertices") == [0, 1, 2]
    assert links(kept, "s.t") == INNER_LINKS


def test_filtering_segments_updates_the_links_above_and_below(partitioned_ws):
    kept = nested(partitioned_ws).filter_by_attributes(vertex={"n": ">0"}, apply_to_graph=".s")
    assert links(kept, "s") == [(0, 0), (1, 0), (3, 2)]
    assert links(kept, "s.t") == [(0, 0), (2, 1)]
    assert kept.counts() == {"vertices": 4, "edges": 4}


def test_discarding_edges(ws):
    made = nested(ws)
    assert values(made.discard_loop_edges(), "w", "edge_attributes") == [1, 2, 4]
    assert made.discard_edges().counts() == {"vertices": 4}


def test_snowball_keeps_at_least_one_start(ws):
    ring = graph(ws, 6, [(i, (i + 1) % 6) for i in range(6)])
    sample = ring.create_snowball_sample(radius=2, seed=-1)
    assert sorted(values(sample, "distance_from_start_point")) == [0, 1, 2]
    assert sample.counts()["edges"] == 2


@given(multigraphs(), st.integers(0, 3), st.integers(0, 99))
def test_snowball_agrees_with_networkx(local_engine, shape, radius, seed):
    made = graph(kb.Workspace(engine=local_engine), *shape)
    sample = made.create_snowball_sample(ratio=0.2, radius=radius, attr_name="d", seed=seed)
    found = dict(zip(values(sample, "id"), values(sample, "d"), strict=True))
    peer = nx.DiGraph(shape[1])
    peer.add_nodes_from(range(shape[0]))
    starts = {vertex for vertex, hops in found.items() if hops == 0}
    expected = nx.multi_source_dijkstra_path_length(peer, starts, radius) if shape[0] else {}
    assert found == expected
    assert edge_list(sample) == [e for e in shape[1] if set(e) <= found.keys()]


def test_snowball_starts_follow_the_ratio(local_ws):
    made = graph(local_ws, 10_000, [])
    assert made.create_snowball_sample(ratio=0).counts()["vertices"] == 0
    assert abs(made.create_snowball_sample(ratio=0.1).counts()["vertices"] - 1000) < 4 * 30


def test_a_walk_around_a_ring(ws):
    ring = graph(ws, 4, [(i, (i + 1) % 4) for i in range(4)])
    walked = ring.sample_graph_by_random_walks(
        walks_from_one_point=1, walk_abortion_probability=0.01
    )
    reached = values(walked, "first_reached")
    assert reached == [(vertex - reached.index(0)) % 4 for vertex in range(4)]
    assert values(walked, "first_traversed", "edge_attributes") == reached


def test_walks_choose_edges_evenly_and_stop_at_dead_ends(local_ws):
    stars = 3000
    edges = [(3 * i, 3 * i + leaf) for i in range(stars) for leaf in (1, 1, 2)]
    walked = graph(local_ws, 3 * stars, edges).sample_graph_by_random_walks(
        start_points=10**6, walks_from_one_point=1, walk_abortion_probability=0.25
    )
    assert None not in values(walked, "first_reached")
    steps = values(walked, "first_traversed", "edge_attributes")
    for share in (steps[0::3], steps[1::3], steps[2::3]):
        taken = sum(step is not None for step in share)
        assert abs(taken - stars / 4) < 4 * math.sqrt(stars * 3 / 16)


def test_walks_are_cut_off(local_ws):
    ring = graph(local_ws, 50, [(i, (i + 1) % 50) for i in range(50)])
    walked = ring.sample_graph_by_random_walks(walk_abortion_probability=0.5)
    assert sum(step is not None for step in values(walked, "first_reached")) == 4


def test_walks_on_nothing_and_too_many(local_ws):
    assert values(graph(local_ws, 0, []).sample_graph_by_random_walks(), "first_reached") == []
    with pytest.raises(kb.BoxError, match="walks needs about"):
        nested(local_ws).sample_graph_by_random_walks(walks_from_one_point=10**15).compute()


def test_a_sample_of_segments_keeps_their_links(local_ws):
    sample = nested(local_ws).create_snowball_sample(ratio=1, apply_to_graph=".s")
    assert (links(sample, "s"), links(sample, "s.t")) == (LINKS, INNER_LINKS)
