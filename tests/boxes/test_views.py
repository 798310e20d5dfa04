import xml.etree.ElementTree as ElementTree

import networkx as nx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.widgets import pictures
from kiteboxes.widgets.scene import build_scene
from tests.graphs import graph, multigraphs, values


def placed(ws, size, edges, **vertex):
    return graph(ws, size, edges, {"at": [[float(i), float(i % 3)] for i in range(size)], **vertex})


def scene(view):
    return build_scene(view.state, view.workspace.engine, kb.Job())


@given(multigraphs().filter(lambda drawn: drawn[0]), st.integers(0, 3))
def test_the_view_is_the_ball_around_the_center(partitioned_ws, drawn, radius):
    size, edges = drawn
    view = placed(partitioned_ws, size, edges).graph_visualization(
        position="at", centers={"id": 0}, radius=radius
    )
    reference = nx.Graph([*edges, (0, 0)])
    ball = sorted(nx.ego_graph(reference, 0, radius))
    assert values(view, "key") == list(map(str, ball))
    shown = [(ball[a], ball[b]) for a, b, n in view.to_polars("edges").rows() for _ in range(n)]
    assert sorted(shown) == sorted(edge for edge in edges if set(edge) <= set(ball))


def test_a_cut_view_keeps_the_hubs_and_says_so(ws):
    view = placed(ws, 5, [(0, 1), (3, 4), (3, 4), (4, 2)]).graph_visualization(
        position="at", max_vertices=2
    )
    assert values(view, "key") == ["3", "4"]
    assert scene(view).caption == "Showing 2 of 5 vertices and 2 of 4 edges"


def test_a_map_leaves_out_what_has_no_place_and_puts_north_up(local_ws):
    places = [[60.0, 0.0], [0.0, 90.0], None, [1.0], [float("nan"), 0.0]]
    drawn = scene(graph(local_ws, 5, [], {"at": places}).graph_visualization(geo_coordinates="at"))
    scale, left, top = drawn.map
    # On a Mercator map, 60 degrees north is as far from the equator as 75.456 degrees of longitude.
    expected = [left, top - 75.456 * scale, left + 90 * scale, top]
    assert drawn.vertices["x", "y"].to_numpy().ravel() == pytest.approx(expected, abs=0.02)


def test_buckets_count_every_vertex_and_edge(ws):
    view = ws.create_example_graph().bucketed_visualization(
        x="income", y="gender", buckets=2, width="weight"
    )
    cells = view.to_polars(columns=["x_label", "y_label", "size"]).rows()
    assert cells == [
        ("1000", "Male", 1),
        ("2000", "Male", 1),
        ("undefined", "Male", 1),
        ("undefined", "Female", 1),
    ]
    assert view.to_polars("edges", columns=["src", "dst", "width"]).rows() == [
        (1, 3, 4),
        (1, 0, 3),
        (3, 0, 2),
        (0, 3, 1),
    ]
    merged = ws.create_example_graph().bucketed_visualization(x="name", y="age", buckets=1)
    assert merged.to_polars(columns=["x_label", "y_label", "size"]).rows() == [
        ("other", "2 – 50.3", 4)
    ]


@pytest.mark.parametrize("size", [0, 1, 4])
def test_pictures_are_well_formed_whatever_the_names(local_ws, size):
    names = ["<b>&\x00"] * size
    source = graph(local_ws, size, [(0, 0)] * bool(size), {"name": pl.Series(names, dtype=str)})
    clustered = source.compute_degree().find_connected_components(name="c")
    for view in [
        clustered.graph_visualization(label="name", color="name", size="degree", beside="c"),
        clustered.bucketed_visualization(x="name"),
    ]:
        picture = ElementTree.fromstring(pictures.graph_svg(scene(view)))
        assert ("<b>& " in [text.text for text in picture.iterfind(".//{*}text")]) == bool(size)
