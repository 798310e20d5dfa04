import itertools
import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from tests.boxes.nested_segments import INNER_LINKS, LINKS, links, nested
from tests.graphs import edge_list, graph, multigraphs, values


def test_create_vertices(ws):
    assert ws.create_vertices(size=7).to_polars().rows() == [(i,) for i in range(7)]
    assert ws.create_vertices(size=0).counts() == {"vertices": 0}


def test_too_many_vertices_are_refused(local_ws):
    with pytest.raises(kb.BoxError, match="GB of memory"):
        local_ws.create_vertices(size=10**14).compute()


def test_connect_vertices_on_one_attribute(ws):
    made = graph(ws, 5, [], {"a": ["x", None, "x", None, "y"]})
    made = made.copy_vertex_attribute(name="a", destination="b")
    connected = made.connect_vertices_on_attribute(from_attr="a", to_attr="b")
    assert edge_list(connected) == [(0, 2), (2, 0)]


def test_connect_vertices_on_two_attributes(partitioned_ws):
    made = graph(partitioned_ws, 4, [(3, 3)], {"boss": ["0", "0", None, "9"]})
    connected = made.connect_vertices_on_attribute(from_attr="boss", to_attr="id")
    assert edge_list(connected) == [(0, 0), (1, 0)]


def test_reversing(ws):
    made = graph(ws, 2, [(0, 1), (1, 1)], edge={"w": [5, None]})
    assert edge_list(made.reverse_edge_direction()) == [(1, 0), (1, 1)]
    both = made.add_reversed_edges(distattr="copy")
    assert both.to_polars("edges").rows() == [
        (1, 0, 5, 0),
        (1, 0, None, 1),
        (0, 1, 5, 1),
        (1, 1, None, 1),
    ]


def test_paths_of_two_edges(ws):
    made = graph(ws, 3, [(0, 1), (1, 2), (1, 0)], edge={"w": [1, 2, 3]})
    closure = made.replace_edges_with_triadic_closure()
    columns = ["src_id", "dst_id", "edge_ab_w", "edge_bc_w"]
    assert closure.to_polars("edges", columns=columns).rows() == [
        (0, 2, 1, 2),
        (0, 0, 1, 3),
        (1, 1, 3, 1),
    ]
    assert edge_list(made.replace_with_edge_graph(), "edge_w") == [(1, 2), (1, 3), (3, 1)]


@given(multigraphs())
def test_paths_agree_with_brute_force(partitioned_engine, shape):
    made, edges = graph(kb.Workspace(engine=partitioned_engine), *shape), shape[1]
    pairs = itertools.product(range(len(edges)), repeat=2)
    paths = [(e, f) for e, f in pairs if edges[e][1] == edges[f][0]]
    line_graph = made.expose_internal_edge_id().replace_with_edge_graph()
    assert sorted(edge_list(line_graph, "edge_id")) == paths
    closure = edge_list(made.replace_edges_with_triadic_closure())
    assert sorted(closure) == sorted((edges[e][0], edges[f][1]) for e, f in paths)


def test_split_edges(ws):
    made = graph(ws, 1, [(0, 0)] * 6, edge={"n": [2.9, None, 0.5, -3, math.nan, 1]})
    split = made.split_edges(rep="n")
    assert split.to_polars("edge_attributes").rows() == [(0, 2.9), (1, 2.9), (0, 1)]
    assert split.dropped()["'n' is undefined or below 1"].height == 4


@pytest.mark.parametrize("times", [math.inf, 1e30, 2**62])
def test_too_many_copies_are_refused(local_ws, times):
    with pytest.raises(kb.BoxError, match="copies needs about"):
        graph(local_ws, 2, [], {"n": [times, times]}).split_vertices(rep="n").compute()


def test_split_vertices(ws):
    split = nested(ws).split_vertices(rep="n")
    assert values(split, "index") == [0, 1, 0, 0]
    assert values(split, "w", "edge_attributes") == [1, 1, 4, 4]
    assert links(split, "s") == [(0, 0), (0, 0), (1, 0), (1, 1), (3, 2)]


def test_splitting_segments_copies_the_links_above_and_below(partitioned_ws):
    split = nested(partitioned_ws).split_vertices(rep="n", apply_to_graph=".s")
    assert links(split, "s") == [(0, 0), (1, 0), (3, 2), (3, 2)]
    assert values(split, "segment_index", "s.belongs_to") == [0, 0, 0, 1]
    assert links(split, "s.t") == [(0, 0), (2, 1), (2, 1)]


@given(multigraphs(), st.lists(st.integers(0, 3), min_size=8, max_size=8))
def test_split_vertices_agrees_with_brute_force(partitioned_engine, shape, times):
    size, edges = shape
    made = graph(
        kb.Workspace(engine=partitioned_engine),
        size,
        edges,
        {"n": pl.Series(times[:size], dtype=pl.UInt8)},
    )
    columns = ["src_id", "src_index", "dst_id", "dst_index"]
    assert made.split_vertices(rep="n").to_polars("edges", columns=columns).rows() == [
        (a, i, b, j) for a, b in edges for i in range(times[a]) for j in range(times[b])
    ]


@pytest.mark.parametrize("path", [None, ".s"])
@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("add_reversed_edges", {}),
        ("reverse_edge_direction", {}),
        ("replace_edges_with_triadic_closure", {}),
        ("split_edges", {"rep": "w"}),
        ("connect_vertices_on_attribute", {"from_attr": "n", "to_attr": "id"}),
        ("discard_edges", {}),
        ("discard_loop_edges", {}),
        ("filter_by_attributes", {"edge": {"w": ">2"}}),
        ("sample_graph_by_random_walks", {}),
    ],
)
def test_changing_edges_leaves_the_links(local_ws, kind, parameters, path):
    changed = getattr(nested(local_ws), kind)(**parameters, apply_to_graph=path).compute()
    assert (links(changed, "s"), links(changed, "s.t")) == (LINKS, INNER_LINKS)


def test_new_segments_have_no_members(local_ws):
    changed = nested(local_ws).replace_with_edge_graph(apply_to_graph=".s")
    assert values(changed, "edge_w", "s.vertices") == [5, 6]
    assert values(changed, "base_id", "s.belongs_to") == []
