"""A graph's key and direction, through the boxes that build and reshape it."""

from pathlib import Path

import networkx as nx
import pytest

import kiteboxes as kb
from tests.graphs import edge_list, graph, table, values

FIXTURES = Path(__file__).parent / "fixtures"
PAW = [(1, 0), (1, 2), (0, 2), (3, 2)]


def known(handle):
    return handle.state.key, handle.state.directed


def unordered(edges):
    return sorted(tuple(sorted(edge)) for edge in edges)


@pytest.fixture
def paw(local_ws):
    vertex, edge = {"name": list("abcd"), "n": [1, 1, 2, 2]}, {"w": [1, 2, 3, 4]}
    return graph(local_ws, 4, PAW, vertex, edge, directed=False)


def test_a_declared_key_matches_edges_and_names_the_nodes(ws):
    cities = table(ws, {"code": ["VIE", "BUD"], "id": [7, 7]}).use_table_as_vertices(key="code")
    routes = table(ws, {"a": ["BUD"], "b": ["VIE"]})
    made = cities.use_table_as_edges(routes, src="a", dst="b", directed=False).to_networkx()
    assert (type(made), list(made.edges)) == (nx.Graph, [("VIE", "BUD")])
    assert dict(made.nodes(data="id")) == {"VIE": 7, "BUD": 7}


def test_without_a_declared_key(local_ws):
    rows = table(local_ws, {"code": ["x", "y"], "id": [7, 8]})
    edges = table(local_ws, {"a": ["x"], "b": ["y"]})
    by_code = {"attr": "code", "src": "a", "dst": "b"}
    by_id = rows.use_table_as_vertices().use_table_as_edges(edges, **by_code)
    assert list(by_id.to_networkx().edges) == [(7, 8)]
    keyless = by_id.set_vertex_key()
    assert list(keyless.to_networkx().edges) == [(0, 1)]
    assert list(keyless.use_table_as_edges(edges, **by_code).to_networkx().edges) == [("x", "y")]
    with pytest.raises(kb.BoxError, match="no key, so set `attr`"):
        keyless.use_table_as_edges(edges, src="a", dst="b")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [(["a", "b", "b"], "must be unique.*'b'"), (["a", None], "missing.*rows 1")],
)
def test_a_key_must_be_unique_and_defined(ws, keys, problem):
    rows = table(ws, {"k": keys})
    for made in (
        rows.use_table_as_vertices(key="k"),
        rows.use_table_as_vertices().set_vertex_key(key="k"),
    ):
        with pytest.raises(kb.BoxError, match=problem):
            made.compute()


CHANGES = {
    "filter": (lambda g: g.filter_by_attributes(vertex={"n": "2"}, edge={"w": ">1"}), "id", False),
    "rename": (lambda g: g.rename_vertex_attributes(change={"id": "k", "n": "id"}), "k", False),
    "discard": (lambda g: g.discard_vertex_attributes(name=["id"]), None, False),
    "convert": (lambda g: g.convert_vertex_attribute_to_string(attr=["id"]), "id", False),
    "overwrite": (lambda g: g.copy_vertex_attribute(name="name", destination="id"), "id", False),
    "set key": (lambda g: g.set_vertex_key(key="name"), "name", False),
    "merge": (lambda g: g.merge_vertices_by_attribute(key="n"), "n", False),
    "merge, first": (lambda g: g.merge_vertices_by_attribute(key="n", others="first"), "id", False),
    "merge edges": (lambda g: g.merge_parallel_edges_by_attribute(key="w"), "id", False),
    "split vertices": (lambda g: g.split_vertices(rep="n"), None, False),
    "split edges": (lambda g: g.split_edges(rep="w"), "id", False),
    "reverse": (lambda g: g.reverse_edge_direction(), "id", False),
    "rejoin": (lambda g: g.discard_edges().graph_rejoin(g, edge=True), "id", False),
    "hide direction": (lambda g: g.discard_graph_attributes(name=["directed"]), "id", False),
    "copy edges": (
        lambda g: (
            g.segment_by_string_attribute(attr="n")
            .copy_edges_to_segmentation()
            .take_segmentation_as_base_graph()
        ),
        "id",
        False,
    ),
    "set direction": (lambda g: g.set_edge_direction(directed=True), "id", True),
    "add reversed": (lambda g: g.add_reversed_edges(), "id", True),
    "random edges": (lambda g: g.create_random_edges(), "id", True),
    "connect": (lambda g: g.connect_vertices_on_attribute(from_attr="n", to_attr="n"), "id", True),
    "discard edges": (lambda g: g.discard_edges(), "id", True),
    "edges as vertices": (lambda g: g.take_edges_as_vertices(), None, True),
}


@pytest.mark.parametrize("name", CHANGES)
def test_state_export_and_attribute_agree_after(paw, name):
    change, key, directed = CHANGES[name]
    changed = change(paw)
    assert known(changed) == (key, directed)
    made = changed.to_networkx()
    assert made.is_directed() == directed
    assert list(made) == (values(changed, key) if key else list(range(len(made))))
    assert values(changed, "directed", "graph_attributes") == [directed]
    assert "directed" not in made.graph


@pytest.mark.parametrize("directed", [True, False])
def test_setting_the_attribute_directed_sets_the_direction(paw, directed):
    start = paw.set_edge_direction(directed=not directed)
    changed = start.derive_graph_attribute(output="directed", expr=str(directed))
    expected = (nx.DiGraph if directed else nx.Graph)(PAW)
    assert type(changed.to_networkx()) is type(expected)
    ranks = values(changed.compute_pagerank(), "page_rank")
    by_networkx = nx.pagerank(expected)
    assert ranks == pytest.approx([4 * by_networkx[v] for v in range(4)], rel=1e-3)


def test_a_set_direction_shows_to_sql_on_a_cluster(client):
    ws = kb.Workspace(engine=kb.Engine(client, disk_limit=0))
    undirected = graph(ws, 4, PAW).set_edge_direction()
    assert undirected.sql("select directed from graph_attributes").to_polars().item() is False


def test_adding_graph_text_follows_the_key_and_the_direction(paw, tmp_path):
    (tmp_path / "more").write_text("d e\n")
    added = paw.set_vertex_key(key="name").add_graph_text(tmp_path / "more")
    assert known(added) == ("name", False)
    assert edge_list(added, "name")[-2:] == [("d", "c"), ("d", "e")]


def test_generators_know_their_direction(local_ws):
    assert known(local_ws.create_barabasi_albert_graph(size=5)) == ("id", False)
    assert known(local_ws.create_barabasi_albert_graph(size=5, directed=True)) == ("id", True)
    assert known(local_ws.create_erdos_renyi_graph(size=5)) == ("id", True)


def test_undirected_edges_merge_whichever_way_they_are_stored(ws):
    edge = {"w": [1, 2, 4], "kind": ["x", "x", "y"]}
    made = graph(ws, 2, [(1, 0), (0, 1), (1, 0)], edge=edge).set_edge_direction()
    total = {"aggregate": {"w": ["sum"]}}
    assert values(made.merge_parallel_edges(**total), "w_sum", "edge_attributes") == [7]
    by_kind = made.merge_parallel_edges_by_attribute(key="kind", **total)
    assert values(by_kind, "w_sum", "edge_attributes") == [3, 4]


def test_line_graph_and_closure_of_an_undirected_graph(ws):
    made = graph(ws, 4, PAW, directed=False)
    number = {frozenset(edge): i for i, edge in enumerate(PAW)}
    expected = [[number[frozenset(e)] for e in pair] for pair in nx.line_graph(nx.Graph(PAW)).edges]
    line = made.replace_with_edge_graph().to_networkx()
    assert (type(line), unordered(line.edges)) == (nx.Graph, unordered(expected))
    closure = made.replace_edges_with_triadic_closure()
    assert unordered(edge_list(closure)) == [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3)]
    assert not closure.state.directed


def test_unions(paw):
    assert known(paw.graph_union(paw.discard_edges())) == ("id", False)
    assert list(
        paw.graph_union(paw.add_reversed_edges().set_edge_direction()).state.graph_attributes
    ) == ["directed"]
    assert known(paw.graph_union(paw.set_vertex_key(key="name"))) == (None, False)
    with pytest.raises(kb.BoxError, match="directed edges with undirected"):
        paw.graph_union(paw.add_reversed_edges())
    with pytest.raises(kb.BoxError, match="must be unique"):
        paw.graph_union(paw).to_networkx()


def test_views_of_an_undirected_graph_have_no_arrows(local_ws):
    both = graph(local_ws, 2, [(0, 1), (1, 0)], {"name": ["a", "b"], "at": [[0, 0], [1, 1]]})
    made = both.set_edge_direction().set_vertex_key(key="name")
    drawn = made.graph_visualization(position="at").state
    assert local_ws.engine.frame(drawn.vertices)["key"].to_list() == ["a", "b"]
    for view in (drawn, made.bucketed_visualization(x="name").state):
        assert not view.directed
        assert local_ws.engine.frame(view.edges)["count"].to_list() == [2]


def test_snapshots_keep_key_and_direction(paw, tmp_path):
    saved = paw.set_vertex_key(key="name").use_base_graph_as_segmentation(name="copy")
    saved.set_vertex_key().add_reversed_edges().save_to_snapshot(tmp_path / "s").compute()
    opened = paw.workspace.import_snapshot(tmp_path / "s")
    assert known(opened) == (None, True)
    assert known(opened.take_segmentation_as_base_graph()) == ("name", False)


@pytest.mark.parametrize(("name", "key"), [("version-1-undirected", "id"), ("version-2", "code")])
def test_stored_snapshots_of_an_undirected_path(local_ws, name, key):
    opened = local_ws.import_snapshot(FIXTURES / name)
    assert known(opened) == (key, False)
    assert unordered(opened.to_networkx().edges) == [("a", "b"), ("b", "c")]
    assert opened.create_random_edges().to_networkx().is_directed()


def test_it_is_an_error_if_no_row_matches(ws):
    people = table(ws, {"k": [1, 2]}).use_table_as_vertices(key="k")
    rows = table(ws, {"a": ["p1", "p1"], "b": ["p2", "p3"]})
    members = {"base_id_column": "a", "seg_id_column": "b"}
    segmented = people.segment_by_string_attribute(attr="k")
    for made in (
        people.use_table_as_edges(rows, src="a", dst="b"),
        people.use_table_as_vertex_attributes(
            rows.sql("select distinct a from input"), id_column="a"
        ),
        people.use_table_as_segmentation(rows, **members),
        segmented.use_table_as_segmentation_links(
            table(ws, {"a": ["p1"], "b": [1]}), seg_id_attr="k", **members
        ),
    ):
        with pytest.raises(kb.BoxError, match=r"Every row.* as 'p1', and the graph has .* 1, 2\."):
            made.compute()
