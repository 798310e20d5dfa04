"""A handle answers as a data frame would, and a mistake names its real cause."""

import networkx as nx
import polars as pl
import pytest

import kiteboxes as kb
from tests.graphs import graph, table, values

TRIANGLES = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3), (2, 3)]


def clustered(ws):
    return graph(ws, 6, TRIANGLES).find_communities_with_the_leiden_method(name="communities")


def test_schema_columns_and_repr_compute_nothing():
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    ranked = graph(ws, 2, [(0, 1)], {"name": ["a", "b"]}, {"km": [1.5]}).compute_pagerank()
    assert ranked.schema == {"id": pl.Int64, "name": pl.String, "page_rank": pl.Float64}
    assert ranked.columns == ["id", "name", "page_rank"]
    assert repr(ranked).splitlines() == [
        "Graph compute_pagerank_1 (directed, key 'id')",
        "  vertex attributes: id (Int64), name (String), page_rank (Float64)",
        "  edge attributes: km (Float64)",
    ]
    assert repr(ranked.sql("select name from vertices")) == "Table sql_1\n  columns: name (String)"
    assert not ws.engine.history
    assert "not connected" in repr(ws.add("compute_degree"))
    ws.remove(ranked)
    assert "removed" in repr(ranked)


def test_head(ws):
    numbers = table(ws, {"x": range(8)})
    assert numbers.head()["x"].to_list() == [0, 1, 2, 3, 4]
    assert (numbers.head(0).height, numbers.head(99).height) == (0, 8)
    assert graph(ws, 6, TRIANGLES).head(2, "edges").rows() == [(1, 0), (2, 1)]
    with pytest.raises(kb.KiteboxesError, match=r"as in head\(5, 'edges'\)"):
        numbers.head("edges")


def test_habits_from_data_frames_get_directions(local_ws):
    numbers = table(local_ws, {"x": [1]})
    with pytest.raises(AttributeError, match="Use `counts`"):
        _ = numbers.shape
    with pytest.raises(TypeError, match="to_polars"):
        numbers["x"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda g: g.compute_pagerank(weights="comment"), "'comment' is String.*Convert edge attr"),
        (lambda g: g.compute_pagerank(weights="age"), "'age' is a vertex attribute"),
        (lambda g: g.segment_by_numeric_attribute(attr="Name"), "'name' is String.*to number"),
        (lambda g: g.graph_visualization(size="name"), "'name' is String"),
        (lambda g: g.merge_vertices_by_attribute(key="parts"), "'parts' is a segmentation"),
    ],
)
def test_an_attribute_that_does_not_fit_is_not_called_missing(local_ws, call, cause):
    with pytest.raises(kb.BoxError, match=cause) as raised:
        call(local_ws.create_example_graph().find_connected_components(name="parts"))
    assert "Did you mean" not in str(raised.value)


def test_a_segmentation_reads_as_a_column(ws, tmp_path):
    found, expected = clustered(ws), [0, 0, 0, 1, 1, 1]
    assert found.to_polars()["communities"].to_list() == expected
    assert values(found.sql("select communities from vertices"), "communities") == expected
    between = found.sql("select src_id from edges where src_communities != dst_communities")
    assert values(between, "src_id") == [2]
    assert found.filter_with_sql(filter="communities = 1").counts() == {"vertices": 3, "edges": 3}
    assert list(nx.get_node_attributes(found.to_networkx(), "communities").values()) == expected
    found.export_graph(tmp_path / "g.graphml").compute()
    written = nx.get_node_attributes(nx.read_graphml(tmp_path / "g.graphml"), "communities")
    assert list(written.values()) == expected
    found.export_to_csv(tmp_path / "v.csv").compute()
    assert pl.read_csv(tmp_path / "v.csv")["communities"].to_list() == expected


def test_the_column_follows_filters_unions_and_snapshots(local_ws, tmp_path):
    kept = clustered(local_ws).filter_by_attributes(vertex={"id": "[2,4]"})
    assert kept.graph_union(kept).to_polars()["communities"].to_list() == [0, 1, 1, 2, 3, 3]
    first = kept.filter_by_attributes(vertex={"id": "0"}, apply_to_graph="communities")
    first.save_to_snapshot(tmp_path / "s").compute()
    loaded = local_ws.import_snapshot(tmp_path / "s")
    assert loaded.to_polars()["communities"].to_list() == [0, None, None]


def test_a_segmentation_that_may_overlap_is_a_column_only_on_request(local_ws):
    cliques = graph(local_ws, 6, TRIANGLES).find_maximal_cliques(name="cliques", min=2)
    assert cliques.columns == cliques.sql("select * from vertices").columns == ["id"]
    with pytest.raises(kb.BoxError, match=r"in several.*cliques\.belongs_to"):
        cliques.sql("select cliques from vertices").to_polars()
    assert values(cliques.set(min=3), "cliques") == [0, 0, 0, 1, 1, 1]
    halves = clustered(local_ws).derive_vertex_attribute(output="half", expr="id % 2")
    assert "communities" not in halves.merge_vertices_by_attribute(key="half").columns


def test_a_real_attribute_keeps_its_name(local_ws):
    example = local_ws.create_example_graph().segment_by_string_attribute(
        attr="gender", name="gender"
    )
    assert values(example, "gender") == ["Male", "Female", "Male", "Male"]


def test_the_ends_of_an_edge_are_no_workspace_parameters(local_ws):
    states = graph(local_ws, 3, [(0, 1), (1, 2)], {"state": ["a", "a", "b"]}, {"n": [5, 5]})
    local_ws.parameter("least", 2)
    for written in ["src$state = dst$state", "src$$state = dst$$state"]:
        kept = states.filter_with_sql(edge_filter=kb.Parametric(f"n >= $least and {written}"))
        assert values(kept, "dst_id", "edges") == [1]


def test_python_combines_a_graph_with_further_inputs(ws):
    bonus = table(ws, {"id": [1, 0], "points": [10, 20]})
    other = graph(ws, 3, [(0, 1), (1, 2)])
    code = 'vs["x"]: int = vs.id.map(two.set_index("id").points) + len(three.es)'
    assert values(graph(ws, 2, []).compute_in_python(code, bonus, other), "x") == [22, 12]
