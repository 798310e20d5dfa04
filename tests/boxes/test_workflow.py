import pytest

import kiteboxes as kb
from tests.boxes.nested_segments import INNER_LINKS, LINKS, links, nested, segment
from tests.graphs import edge_list, graph, table, values


@pytest.mark.parametrize(
    ("kind", "source", "name", "expected"),
    [
        ("vertex", "vertices", "gender", ["Male", "Female", "Male", "Male"]),
        ("edge", "edge_attributes", "weight", [1, 2, 3, 4]),
        ("graph", "graph_attributes", "greeting", ["Hello world! 😀 "]),
    ],
)
def test_copy_rename_and_discard_attributes(ws, kind, source, name, expected):
    made = getattr(ws.create_example_graph(), f"copy_{kind}_attribute")(name=name, destination="a")
    made = getattr(made, f"rename_{kind}_attributes")(change={"a": "b"})
    frame = getattr(made, f"discard_{kind}_attributes")(name=[name]).to_polars(source)
    assert frame["b"].to_list() == expected
    assert not {"a", name} & set(frame.columns)


def test_renaming_swaps_and_never_overwrites(local_ws):
    made = graph(local_ws, 1, [], {"a": [1], "b": [2]})
    swapped = made.rename_vertex_attributes(change={"a": "b", "b": "a", "id": ""})
    assert swapped.to_polars().to_dicts() == [{"a": 2, "b": 1}]
    with pytest.raises(kb.BoxError, match="'a' and 'b' would share the name 'b'"):
        made.rename_vertex_attributes(change={"a": "b"})


def test_copy_rename_and_discard_segmentations(ws):
    made = nested(ws).copy_segmentation(name="s", destination="a").discard_segmentation(name="s")
    made = made.rename_segmentation(before="a", after="b").rename_segmentation(
        before="b", after="b"
    )
    assert list(made.state.segmentations) == ["b"]
    assert (links(made, "b"), links(made, "b.t")) == (LINKS, INNER_LINKS)


def test_copy_graph_attribute_from_other_graph(ws):
    made = graph(ws, 0, []).copy_graph_attribute_from_other_graph(
        ws.create_example_graph(), graph_attribute="greeting", save_as="hi"
    )
    assert values(made, "hi", "graph_attributes") == ["Hello world! 😀 "]


def test_taking_parts_as_graphs(ws):
    made = nested(ws)
    edges = made.take_edges_as_vertices().to_polars(columns=["src_id", "edge_w", "dst_n"])
    assert edges.rows() == [(0, 1, 1), (1, 2, 0), (2, 3, 0), (0, 4, 1)]
    segments = made.take_segmentation_as_base_graph(apply_to_graph=".s")
    assert links(segments, "t") == INNER_LINKS
    assert segments.to_polars("graph_attributes").columns == ["!edge_count", "!vertex_count"]
    memberships = made.take_segmentation_links_as_base_graph(apply_to_graph=".s.t")
    assert memberships.to_polars(columns=["base_id", "segment_id"]).rows() == INNER_LINKS


def test_union(ws):
    a = graph(ws, 2, [(0, 1)], {"x": [1, 2], "only": ["p", "q"]}, {"w": [7]})
    united = a.graph_union(graph(ws, 1, [(0, 0)], {"x": [0.5]}))
    assert united.to_polars().rows() == [(0, "p", 1), (1, "q", 2), (0, None, 0.5)]
    assert edge_list(united, "x") == [(1, 2), (0.5, 0.5)]
    assert values(united, "w", "edge_attributes") == [7, None]


def test_union_keeps_segmentations(partitioned_ws):
    made = nested(partitioned_ws)
    united = made.graph_union(made.copy_segmentation(name="s", destination="own"))
    for path in (None, ".s", ".s.t"):
        united = united.expose_internal_vertex_id(apply_to_graph=path)
    assert links(united, "s") == LINKS + [(v + 4, s + 3) for v, s in LINKS]
    assert links(united, "s.t") == INNER_LINKS + [(s + 3, t + 2) for s, t in INNER_LINKS]
    assert links(united, "own") == [(v + 4, s) for v, s in LINKS]


def test_union_of_segmentations(partitioned_ws):
    made = nested(partitioned_ws)
    twice = made.graph_union(made, apply_to_a=".s", apply_to_b=".s")
    twice = twice.expose_internal_vertex_id(apply_to_graph=".s")
    assert links(twice, "s") == LINKS + [(v, s + 3) for v, s in LINKS]
    padded = made.graph_union(partitioned_ws.create_vertices(size=2), apply_to_a=".s")
    assert links(padded, "s") == LINKS
    assert values(padded, "ordinal", "s.vertices") == [None, None, None, 0, 1]


def test_union_keeps_all_graph_attributes(local_ws):
    example = local_ws.create_example_graph()
    other = example.correlate_two_attributes(attr_a="age", attr_b="income")
    other = other.rename_graph_attributes(
        change={"greeting": "", "correlation of age and income": "greeting"}
    )
    united = example.graph_union(example).graph_union(other).to_polars("graph_attributes")
    assert united.rows() == [(12, 12, pytest.approx(1), "Hello world! 😀 ")]


def test_union_with_an_empty_graph_without_edges(partitioned_ws):
    united = partitioned_ws.create_vertices(size=0).graph_union(nested(partitioned_ws))
    assert edge_list(united) == [(0, 1), (1, 2), (2, 2), (0, 1)]


def test_rejoin_across_two_filters(ws):
    made = graph(ws, 6, [])
    target = made.filter_by_attributes(vertex={"id": ">0"}).filter_by_attributes(
        vertex={"id": "!3"}
    )
    source = made.filter_by_attributes(vertex={"id": "0,2,3,5"})
    source = source.rename_vertex_attributes(change={"id": "x"})
    assert values(target.graph_rejoin(source, attrs=["x"]), "x") == [None, 2, None, 5]


def test_rejoin_between_edges_and_vertices(partitioned_ws):
    made = nested(partitioned_ws)
    taken = made.take_edges_as_vertices().filter_by_attributes(vertex={"edge_w": ">1"})
    rejoined = made.discard_loop_edges().graph_rejoin(taken, attrs=["dst_id"])
    assert values(rejoined, "dst_id", "edge_attributes") == [None, 2, 1]
    assert values(taken.graph_rejoin(made.discard_loop_edges(), edge_attrs="w"), "w") == [
        2,
        None,
        4,
    ]


def test_rejoin_edges_and_segmentations(partitioned_ws):
    made = nested(partitioned_ws)
    target = made.discard_segmentation(name="s").discard_edges()
    target = target.filter_by_attributes(vertex={"id": ">0"})
    rejoined = target.graph_rejoin(made, segs=["s"], edge=True)
    assert edge_list(rejoined) == [(1, 2), (2, 2)]
    assert values(rejoined, "w", "edge_attributes") == [2, 3]
    assert (links(rejoined, "s"), links(rejoined, "s.t")) == (LINKS[1:], INNER_LINKS)


def test_rejoin_into_a_segmentation(partitioned_ws):
    made = nested(partitioned_ws)
    source = made.take_segmentation_as_base_graph(apply_to_graph=".s").compute_degree()
    rejoined = made.graph_rejoin(source, attrs="degree", edge=True, apply_to_target=".s")
    assert values(rejoined, "degree", "s.vertices") == [1, 2, 1]
    assert links(rejoined, "s") == LINKS


def test_rejoin_where_vertices_and_edges_come_from_one_table(local_ws):
    rows = table(local_ws, {"key": [1, 2, 3], "boss": [None, 1, 1]})
    made = rows.use_table_as_vertices().use_table_as_edges(rows, attr="key", src="key", dst="boss")
    taken = made.take_edges_as_vertices()
    assert values(made.graph_rejoin(taken, attrs="dst_key"), "dst_key", "edge_attributes") == [1, 1]
    forced = made.graph_rejoin(taken, attrs="dst_key", onto="vertices")
    assert values(forced, "dst_key") == [None, 1, 1]


@pytest.mark.parametrize("wanted", [{"attrs": "n"}, {"edge": True}, {"edge_attrs": "w"}])
def test_rejoin_refuses_unrelated_items(local_ws, wanted):
    made = nested(local_ws)
    with pytest.raises(kb.BoxError, match="no common origin"):
        made.graph_rejoin(made.split_vertices(rep="n"), **wanted)


def test_compare_segmentation_edges(ws):
    golden = graph(ws, 3, [(0, 1), (0, 1), (1, 2), (2, 0), (2, 2)])
    backwards = graph(ws, 4, [(2, 1), (1, 2), (3, 0)])
    made = segment(graph(ws, 3, []), "g", golden, [(0, 0), (1, 1), (2, 2)])
    made = segment(made, "t", backwards, [(0, 2), (1, 1), (2, 0)])
    made = made.compare_segmentation_edges(golden="g", test="t")
    scores = made.to_polars("t.graph_attributes", columns=["precision", "recall"])
    assert scores.rows() == [(1 / 2, 1 / 4)]
    assert values(made, "present_in_t", "g.edge_attributes") == [1, None, None, None, None]
    assert values(made, "present_in_g", "t.edge_attributes") == [1, None, None]


def test_comparing_needs_segments_that_mirror_vertices(local_ws):
    with pytest.raises(kb.BoxError, match="only one member"):
        nested(local_ws).compare_segmentation_edges(golden="s", test="s").compute()


def test_compute_inputs(ws):
    made = graph(ws, 1, [], {"engine": [str(id(ws))]}).add_random_vertex_attribute()
    trigger, attribute = made.compute_inputs(), made.state.vertex_attributes["random"]
    assert not ws.engine.has(attribute)
    trigger.compute()
    assert ws.engine.has(attribute)


def test_a_comment_is_saved(ws, tmp_path):
    note = ws.comment("# Read *this*")
    ws.save(tmp_path / "saved.json")
    opened = kb.Workspace.load(tmp_path / "saved.json", engine=ws.engine)
    assert opened[note.box_id].parameters == {"comment": "# Read *this*"}
