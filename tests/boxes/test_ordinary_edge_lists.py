"""Edge lists as people and other libraries write them."""

import igraph
import networkx as nx
import numpy as np
import pytest

from kiteboxes.errors import BoxError
from kiteboxes.io import text_files
from tests.graphs import edge_list


@pytest.fixture
def load(local_ws, tmp_path):
    def load(text, **parameters):
        (tmp_path / "edges").write_text(text)
        return local_ws.import_graph_text(tmp_path / "edges", **parameters)

    return load


def attributes(graph):
    return graph.to_polars("edge_attributes").to_dict(as_series=False)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("block_bytes", [30, 1000])
def test_the_default_edge_list_of_networkx(local_ws, tmp_path, monkeypatch, delimiter, block_bytes):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", block_bytes)
    label = 'it\'s "a", # b: {c}\\ \n é\x00'
    graph = nx.DiGraph()
    graph.add_edge(0, 1)
    graph.add_edge(1, 2, weight=2, label=label, open=True)
    graph.add_edge(2, 3, label="007", weight=np.float64(0.5), path=[(1, "a]"), {2: 3}])
    graph.add_edge(3, 0, weight=None, open=False, **{"a b": -3})
    nx.write_edgelist(graph, tmp_path / "edges", delimiter=delimiter)
    loaded = local_ws.import_graph_text(tmp_path / "edges")
    assert edge_list(loaded) == list(graph.edges)
    assert attributes(loaded) == {
        "weight": [None, 2.0, 0.5, None],
        "label": [None, label, "007", None],
        "open": [None, True, None, False],
        "path": [None, None, "[(1, 'a]'), {2: 3}]", None],
        "a b": [None, None, None, -3],
    }


def test_empty_dictionaries(load):
    graph = load("0 1 {}\n1 2 {}\n")
    assert (edge_list(graph), attributes(graph)) == ([(0, 1), (1, 2)], {})


@pytest.mark.parametrize(
    ("text", "parameters", "expected"),
    [
        ("src,dst\na, b\nb, c\n", {"header": True}, [("a", "b"), ("b", "c")]),
        ("src,dst\n1,2\nsrc,dst\n2,3\n", {"header": True}, [(1, 2), (2, 3)]),
        ('a "x, y"\n"x, y" b\n', {}, [("a", "x, y"), ("x, y", "b")]),
        ("2310009E13 1.10\n1e3 1.1\n", {}, [("2310009E13", "1.10"), ("1e3", "1.1")]),
        ("7\t2024-01-02 10:00\n", {}, [("7", "2024-01-02 10:00")]),
        ("1 2\t5 100\n2 3\t6 200\n", {}, [(1, 2), (2, 3)]),
    ],
)
def test_ids_are_as_written(load, text, parameters, expected):
    assert edge_list(load(text, **parameters)) == expected


def test_an_empty_field_between_tabs_shifts_nothing(load):
    graph = load("1\t2\t\t2019\n2\t3\t5\t2020\n", edge_fields=["weight", "year"])
    assert attributes(graph) == {"weight": [None, 5], "year": [2019, 2020]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person friend strength\nAnn Bob 0.5\n", "line 1: .* looks like a header.* set `header`"),
        ("Call report\t\n\t\nAnn\tBo\nBo\tCy\n", "line 1: .* looks like a header"),
        ("u v w\n1 2 3\n", "line 1: .* looks like a header"),
        ("from_airport,to_airport\nAUS,WLG\n", "looks like a header"),
        ("protein1 protein2\nP1 Q2\nR3 S4\n", "looks like a header"),
        ("0 1 {}\n1 2 {'weight': 2\n", "line 2: .* not a dictionary"),
        ("0 1 {}\nNew York 2 {}\n", "line 2: .* should have 2 fields"),
        ("1 2 0.5\n2 3 9007199254740993\n", "cannot be held exactly"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 5\n", "Use Import graph"),
        ("1;2;1.200\n2;3;870\n", "1.200 could have thousands points"),
        ("a b 1,5\nb c 2,5\n", "weight is not a number"),
        ("% bip unweighted\n1 1\n", "bipartite"),
    ],
)
def test_a_refusal_points_to_the_cause(load, text, message):
    with pytest.raises(BoxError, match=message):
        load(text)


def test_files_of_igraph(local_ws, tmp_path):
    graph = igraph.Graph.TupleList([("a", "b", 0.5), ("b", "c", 2)], weights=True)
    graph.write_ncol(str(tmp_path / "g.ncol"))
    graph.write_lgl(str(tmp_path / "g.lgl"))
    loaded = local_ws.import_graph_text(tmp_path / "g.ncol")
    assert (edge_list(loaded), attributes(loaded)) == (
        [("a", "b"), ("b", "c")],
        {"weight": [0.5, 2]},
    )
    with pytest.raises(BoxError, match="is an LGL file"):
        local_ws.import_graph_text(tmp_path / "g.lgl")


def test_direction_is_given_or_taken_from_the_file(load, tmp_path):
    for top, told, directed in [
        ("% asym unweighted", None, True),
        ("% sym unweighted", None, False),
        ("# Undirected graph: roads", None, False),
        ("% sym unweighted", True, True),
        ("", False, False),
    ]:
        assert load(f"{top}\n1 2\n", directed=told).state.directed is directed
    (more := tmp_path / "more").write_text("% sym unweighted\n2 3\n")
    with pytest.raises(BoxError, match="undirected, and the graph is directed"):
        load("1 2\n").add_graph_text(more)
    assert not load("1 2\n").add_graph_text(more, directed=False).state.directed
