"""Graph files: other people's, worked examples, round trips, and bad input."""

import datetime as dt
import gzip
import itertools

import igraph
import networkit
import networkx as nx
import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import kiteboxes as kb
from kiteboxes.errors import OutOfMemory
from kiteboxes.io.files import source_file
from kiteboxes.io.graphs import graphml
from kiteboxes.io.graphs.files import read_file
from kiteboxes.io.graphs.sources import Source
from kiteboxes.runtime import memory_limits
from tests.graphs import edge_list, graph, multigraphs, values

_numbers = itertools.count()


@pytest.fixture
def read(local_ws, tmp_path):
    """Imports text, or bytes, from a file with this extension."""

    def run(extension, content, **parameters):
        path = tmp_path / f"{next(_numbers)}.{extension}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return local_ws.import_graph(path, **parameters)

    return run


def written(handle, folder, extension, **parameters):
    path = folder / f"{next(_numbers)}.{extension}"
    handle.export_graph(path, **parameters).compute()
    return path


def round_trip(handle, folder, extension, **parameters):
    return handle.workspace.import_graph(written(handle, folder, extension, **parameters))


def columns(handle, table="vertices"):
    return handle.to_polars(table).to_dict(as_series=False)


def is_directed(handle):
    return columns(handle, "graph_attributes").get("directed") != [False]


@pytest.mark.parametrize(
    ("name", "vertices", "edges", "directed"),
    [
        ("air-routes-small.graphml", 47, 1390, True),
        ("arctic.gexf", 1715, 6676, True),
        ("polblogs.gml", 1490, 19090, True),
        ("lastfm.net", 1239, 3963, False),
        ("chesapeake.mtx", 39, 170, False),
    ],
)
def test_reference_files(local_ws, reference_data, name, vertices, edges, directed):
    found = local_ws.import_graph(reference_data / "formats" / name)
    assert found.counts() == {"vertices": vertices, "edges": edges}
    assert is_directed(found) == directed
    assert any("undirected" in note for note in found.notes) != directed


def test_the_example_graph_in_every_domain(ws, tmp_path):
    example = ws.create_example_graph()
    back = round_trip(example, tmp_path, "GraphML.gz")
    assert edge_list(back, "name") == edge_list(example, "name")
    assert values(back, "income") == [1000, None, 2000, None]
    assert values(back, "location")[0] == "[40.71448,-74.00598]"
    assert values(back, "greeting", "graph_attributes") == ["Hello world! 😀 "]


XML_TEXT = st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.sampled_from('<&"\r\n\t')
)
TRICKY = st.sampled_from(["", " a ", "[]", "&amp;", "007", "edge [", "NaN", "# no", "*Arcs", "\\"])
KINDS = {
    pl.Int64: st.integers(-(2**63), 2**63 - 1),
    pl.Float64: st.floats(),
    pl.String: XML_TEXT | TRICKY,
    pl.Boolean: st.booleans(),
}


def attributes(data, size, names, kinds):
    chosen = data.draw(st.dictionaries(st.sampled_from(names), st.sampled_from(kinds), max_size=3))
    return {
        name: pl.Series(
            data.draw(st.lists(st.none() | KINDS[kind], min_size=size, max_size=size)), dtype=kind
        )
        for name, kind in chosen.items()
    }


@pytest.mark.parametrize("extension", ["graphml", "gexf", "gml"])
@given(multigraphs(5, 8), st.booleans(), st.data())
def test_formats_with_attributes_round_trip(local_ws, tmp_path, extension, shape, directed, data):
    size, edges = shape
    names, kinds = ["label", "weight", "key", "self"], list(KINDS)[:3]
    keys = st.integers(-(2**63), 2**63 - 1)
    if extension != "gml":
        names, kinds = [*names, 'a <"b">', "é"], list(KINDS)
        keys = data.draw(st.sampled_from([keys, KINDS[pl.String]]))
    ids = data.draw(st.lists(keys, min_size=size, max_size=size, unique=True))
    vertex = attributes(data, size, names, kinds) | ({"id": ids} if size else {})
    edge = attributes(data, len(edges), names, kinds)
    if extension == "gml":  # It declares nothing, so an attribute needs a value to exist.
        vertex, edge = (
            {n: c for n, c in each.items() if n == "id" or c.count()} for each in (vertex, edge)
        )
    given_graph = graph(local_ws, size, edges, vertex, edge)
    direction = "directed" if directed else "undirected"
    back = round_trip(given_graph, tmp_path, extension, direction=direction)
    assert is_directed(back) == directed
    for table in ("vertices", "edges"):
        assert_frame_equal(back.to_polars(table), given_graph.to_polars(table), check_exact=True)


WEIGHTS = [st.integers(-(2**52), 2**52), st.floats(-1e300, 1e300, allow_subnormal=False)]


@given(multigraphs(), st.booleans(), st.sampled_from(WEIGHTS), st.data())
def test_pajek_round_trips(local_ws, tmp_path, shape, directed, weight, data):
    size, edges = shape
    label = (st.text(st.characters(exclude_categories=["Cs"])) | TRICKY).map("v{}".format)
    ids = data.draw(st.lists(label, min_size=size, max_size=size, unique=True))
    weights = [data.draw(weight) for _ in edges]
    given_graph = graph(local_ws, size, edges, {"id": ids}, {"weight": weights} if edges else {})
    direction = "directed" if directed else "undirected"
    back = round_trip(given_graph, tmp_path, "net", direction=direction)
    assert is_directed(back) == directed
    assert values(back, "id") == ids
    assert repr(columns(back, "edges")) == repr(columns(given_graph, "edges"))


@given(multigraphs(), st.booleans(), st.sampled_from(WEIGHTS), st.data())
def test_matrix_market_round_trips(local_ws, tmp_path, shape, directed, weight, data):
    size, edges = shape
    weights = [data.draw(weight) for _ in edges]
    given_graph = graph(local_ws, size, edges, edge={"weight": weights} if edges else {})
    direction = "directed" if directed else "undirected"
    back = round_trip(given_graph, tmp_path, "mtx.gz", direction=direction)
    assert is_directed(back) == directed
    assert values(back, "id") == list(range(1, size + 1))
    ordered = edges if directed else [sorted(edge, reverse=True) for edge in edges]
    assert edge_list(back) == [(a + 1, b + 1) for a, b in ordered]
    assert columns(back, "edge_attributes").get("weight", []) == weights


@given(multigraphs(), st.booleans(), st.booleans())
def test_metis_round_trips(local_ws, tmp_path, shape, vertex_weights, edge_weights):
    size, edges = shape
    edges = sorted({(a, b) for a, b in edges if a < b})
    vertex = {"weight": pl.int_range(size, eager=True)} if vertex_weights else {}
    edge = {"weight": pl.int_range(1, len(edges) + 1, eager=True)} if edge_weights else {}
    given_graph = graph(local_ws, size, edges, vertex, edge)
    back = round_trip(given_graph, tmp_path, "graph")
    expected = given_graph.to_polars("edges").with_columns(pl.col("src_id", "dst_id") + 1)
    assert_frame_equal(back.to_polars("edges"), expected)
    assert back.counts()["vertices"] == size


def test_other_programs_read_what_we_write(local_ws, tmp_path):
    edges = [(0, 1), (2, 1), (2, 3)]
    made = graph(local_ws, 5, edges, {"label": list('aé"<e')}, {"weight": [1, 2, 3]})
    path = {e: str(written(made, tmp_path, e)) for e in ["graphml", "gexf", "gml", "net", "mtx"]}
    for found in [
        nx.read_graphml(path["graphml"], int),
        nx.read_gexf(path["gexf"], int),
        nx.read_gml(path["gml"], "id"),
    ]:
        assert list(found.edges(data="weight")) == [(0, 1, 1), (2, 1, 2), (2, 3, 3)]
        assert "".join(label for _, label in found.nodes(data="label")) == 'aé"<e'
    assert list(nx.read_pajek(path["net"]).edges()) == [(str(a), str(b)) for a, b in edges]
    assert igraph.Graph.Read_GraphMLz(str(written(made, tmp_path, "graphml.gz"))).ecount() == 3
    assert scipy.io.mmread(path["mtx"], spmatrix=False).toarray()[2].tolist() == [0, 2, 0, 3, 0]
    metis = networkit.graphio.METISGraphReader().read(str(written(made, tmp_path, "metis")))
    assert sorted(metis.iterEdgesWeights()) == [(0, 1, 1), (1, 2, 2), (2, 3, 3)]


def test_graphml_with_defaults_mixed_edges_and_nesting(read):
    found = read(
        "graphml",
        """<graphml>
        <key id="c" for="node" attr.name="*" attr.type="boolean"><default>true</default></key>
        <key id="i" for="node" attr.name="id" attr.type="string"/>
        <key id="n" for="all" attr.type="long"/>
        <graph edgedefault="undirected">
          <node id="007"><data key="c"> False </data><data key="i">Bond</data></node>
          <node id="7"><graph><node id="inner"/></graph></node>
          <edge id="e" source="7" target="007"><data key="n">9007199254740993</data></edge>
          <edge id="e" source="7" target="007" directed="true"><data key="n"/></edge>
          <edge source="inner" target="new"/>
        </graph></graphml>""",
    )
    assert {name: values(found, name) for name in ["id", "id_2", "*"]} == {
        "id": ["007", "7", "inner", "new"],
        "id_2": ["Bond", None, None, None],
        "*": [False, True, True, True],
    }
    assert edge_list(found) == [("7", "007"), ("7", "007"), ("inner", "new")]
    assert columns(found, "edge_attributes") == {
        "directed": [False, True, False],
        "id": ["e", "e", None],
        "n": [2**53 + 1, None, None],
    }
    for word in ["does not declare", "2 of the edges are undirected", "nested", "'id_2'"]:
        assert word in " ".join(found.notes)


def test_gexf_with_drawing_and_time(read, tmp_path):
    found = read(
        "gexf",
        """<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz"><graph>
        <attributes class="node" mode="dynamic"><attribute id="s" title="score" type="float"/>
        </attributes><nodes>
          <node id="a" label="A" start="2020-01-01"><viz:position x="1" y="2"/>
            <attvalues><attvalue for="s" value="1.5" start="2021"/></attvalues></node>
          <node id="b"/></nodes>
        <edges><edge source="b" target="a" weight="2.5"/><edge source="b" target="a"/></edges>
        </graph></gexf>""".encode("utf-16"),
    )
    assert not is_directed(found)
    assert edge_list(found) == [("b", "a")] * 2
    assert values(found, "weight", "edge_attributes") == [2.5, 1]
    assert values(found, "start") == ["2020-01-01", None]
    assert values(found, "score") == [[{"value": "1.5", "start": "2021", "end": ""}], None]
    again = nx.read_gexf(written(found, tmp_path, "gexf"))
    assert again.nodes["a"]["viz"]["position"] == {"x": 1, "y": 2, "z": 0}
    assert not again.is_directed()


def test_gml_as_other_programs_write_it(read):
    text = """Creator "graph [ me" graph [ name "two\nlines" # a " comment
        node [ id 2 label "Zoë" graphics [ x 1 y 2.5 ] ] node [ id 1 size 1e-05 ]
        edge [ source 1 target 2 key 0 ] edge [ source 2 target 1 key 0 w NaN label INF ] ]"""
    found = read("gml", text.encode("cp1252"))
    assert columns(found) == {
        "graphics_x": [1, None],
        "graphics_y": [2.5, None],
        "id": [2, 1],
        "label": ["Zoë", None],
        "size": [None, 1e-5],
    }
    assert edge_list(found) == [(1, 2), (2, 1)]
    assert values(found, "key", "edge_attributes") == [0, 0]
    assert values(found, "label", "edge_attributes") == [None, float("inf")]
    assert values(found, "name", "graph_attributes") == ["two\nlines"]
    assert not is_directed(found)


def test_gml_with_repeated_keys_large_ids_and_mixed_values(read):
    found = read(
        "gml",
        """graph [ directed 1
        node [ id 9007199254740993 tag "a&amp;&#233;" tag "b" n 1 line [ p [ x 1 ] p [ x 2.5 ] ] ]
        node [ id 9007199254740992 tag "_networkx_list_start" tag "c" n "one" label bare ]
        edge [ target 9007199254740993 source 9007199254740992 ] ]""",
    )
    assert columns(found) == {
        "id": [2**53 + 1, 2**53],
        "label": [None, "bare"],
        "line_p": [[{"x": 1}, {"x": 2.5}], None],
        "n": ["1", "one"],
        "tag": [["a&é", "b"], ["c"]],
    }
    assert edge_list(found) == [(2**53, 2**53 + 1)]


@pytest.mark.filterwarnings("ignore:One or more unknown entities")
def test_gml_agrees_with_igraph(local_ws, reference_data):
    path = reference_data / "formats" / "polblogs.gml"
    ours, theirs = local_ws.import_graph(path), igraph.Graph.Read_GML(str(path))
    assert edge_list(ours) == [(a + 1, b + 1) for a, b in theirs.get_edgelist()]
    assert values(ours, "value") == theirs.vs["value"]


def test_graphml_of_yed(read):
    found = read(
        "graphml",
        """<graphml xmlns="http://graphml.graphdrawing.org/xmlns"
        xmlns:y="http://www.yworks.com/xml/graphml"><key id="g" for="node" yfiles.type="graphics"/>
        <graph><node id="a"><data key="g"><y:ShapeNode><y:NodeLabel>A</y:NodeLabel></y:ShapeNode>
        </data></node><edge source="a" target="b"/></graph></graphml>""",
    )
    assert columns(found) == {"id": ["a", "b"], "label": ["A", None]}


@pytest.mark.parametrize("layout", ["array", "coordinate"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
def test_matrices_that_scipy_writes(local_ws, tmp_path, layout, symmetry):
    low = np.array([[0, 0, 0], [1 + 2j, 0, 0], [0, 3.5 - 1j, 0]])
    high = {"general": 2 * low, "symmetric": low, "skew-symmetric": -low, "hermitian": low.conj()}
    matrix = low + high[symmetry].T + np.diag([0, 0, 5 * (symmetry != "skew-symmetric")])
    stored = matrix if layout == "array" else scipy.sparse.coo_array(matrix)
    scipy.io.mmwrite(tmp_path / "a.mtx", stored, symmetry=symmetry)
    edges, found = columns(local_ws.import_graph(tmp_path / "a.mtx"), "edges"), matrix * 0
    entries = np.array(edges["edge_weight"]) + 1j * np.array(edges["edge_imaginary"])
    np.add.at(found, (np.array(edges["src_id"]) - 1, np.array(edges["dst_id"]) - 1), entries)
    assert (found == (np.tril(matrix) if symmetry == "symmetric" else matrix)).all()


def test_pajek_with_several_sections(read):
    text = '*Vertices 3\n1 "a"\n\n2 "a"\n*Arcs :1 "likes"\n2 1 5\n\n*Edgeslist\n3 1 2\n*Edges\n'
    found = read("net", ("\ufeff" + text + "*Partition p\n*Vertices 3\n1\n").replace("\n", "\r\n"))
    assert columns(found) == {"id": [1, 2, 3], "label": ["a", "a", None]}
    assert edge_list(found) == [(2, 1), (3, 1), (3, 2)]
    assert columns(found, "edge_attributes") == {
        "directed": [True, False, False],
        "relation": ["likes", None, None],
        "weight": [5, 1, 1],
    }
    assert "*partition" in " ".join(found.notes)


def test_matrices_that_are_not_plain(read):
    wide = read("mtx", "%%MatrixMarket matrix array integer general\n1 3\n4\n0\n6")
    assert edge_list(wide) == [(1, 2), (1, 4)]
    assert values(wide, "is_column") == [False, True, True, True]
    mirrored = read("mtx", "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n0\n2\n")
    assert edge_list(mirrored) == [(2, 1), (3, 2), (1, 2), (2, 3)]
    skew = read("mtx", "%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 3\n")
    assert skew.to_polars("edges").rows() == [(1, 3, 2), (2, -3, 1)]


def test_matrices_that_scipy_alone_would_refuse_or_crash_on(read):
    found = read("mtx", MATRIX + "2 2 3\n+1\t2  +1.5e+1\n % note\n\n2 1 0\n2 1 -.5 ")
    assert found.to_polars("edges").rows() == [(2, 15.0, 1), (1, 0.0, 2), (1, -0.5, 2)]
    assert read("mtx", MATRIX + "2 2 0").counts() == {"vertices": 2, "edges": 0}


def test_metis_with_sizes_and_several_weights(read):
    found = read(
        "txt", "% note\n3 1 111 2\n9 1 2 3 7\n% note\n8 3 4\n7 5 6 1 7\n\n", format="metis"
    )
    assert found.to_polars().rows() == [(1, 9, 1, 2), (2, 8, 3, 4), (3, 7, 5, 6)]
    assert edge_list(found) == [(1, 3)]
    assert values(found, "weight", "edge_attributes") == [7]


@pytest.mark.parametrize("newline", ["\r", "\r\n"])
def test_other_line_ends_and_trimmed_empty_lines(read, newline):
    pajek = read("net", newline.join(["*Vertices 2", "*Arcs", "1 2 1.5"]))
    assert pajek.to_polars("edges").rows() == [(2, 1.5, 1)]
    assert read("graph", newline.join(["4 1", "2", "1"])).counts() == {"vertices": 4, "edges": 1}


LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
MATRIX = "%%MatrixMarket matrix coordinate real general\n"
TRIANGLE = "%%MatrixMarket matrix array real symmetric\n"


@pytest.mark.parametrize(
    ("extension", "content", "message"),
    [
        ("graphml", f'<!DOCTYPE g [<!ENTITY e0 "ha">{LAUGHS}]><graphml>&e12;</graphml>', "DOCTYPE"),
        ("gexf", "<gexf>" + "<a>" * 100_000, "nested more than 100"),
        ("gml", "graph [" + " a [" * 100_000, "nested too deeply"),
        ("graphml", "<graphml><graph>", "no element found: line 1"),
        ("graphml", "<gexf/>", "outermost element is <gexf>"),
        ("graphml", "<graphml><graph/><graph/></graphml>", "holds 2"),
        ("graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedges"),
        ("gexf", '<gexf><graph><node id="a"/><node id="a"/></graph></gexf>', "several .* 'a'"),
        ("gexf", '<gexf><graph><edge source="a" target="a" weight="1,5"/></graph></gexf>', "1,5"),
        ("gml", "graph [ edge [ source 1 target 2 ] ]", "undefined source 1"),
        ("gml", b'graph [ name "\x81" ]', "Set `encoding`"),
        ("gml", "graph [ node [ id 1 w 1,5 ] ]", "`w 1,5` has neither"),
        ("gml", "graph [ node [ id 1 2 ] ]", "'node . id 1 2' should be a key"),
        ("gml", "graph [ node [ id ] a ]", "has no value"),
        ("gml", "graph [ node [ id 1 ]", "brackets"),
        ("gml", "graph [ node [ id 1 ] node [ ] ]", "Each node needs one `id`"),
        ("gml", "# only a comment", "holds 0"),
        ("graphml", "<graphml><graph><data/></graph></graphml>", "lacks its `key`"),
        ("mtx", MATRIX + "2 2 1\n1 0 1\n", "Line 3: Column index out of bounds"),
        ("mtx", MATRIX + "2 2 1\n1 2 1 1\n", "line 3: .* should be 3 numbers"),
        ("mtx", "2 2 0\n", "must begin with"),
        ("net", "*Vertices 2\n*Arcs\n1 5\n", "Invalid vertex ID"),
        ("net", "*Vertices 2\n*Arcs\n1 2 0,5\n", "1 2 0,5"),
        ("net", "*Vertices 99999999999999\n", "GB of memory"),
        ("mtx", MATRIX + "2 2 1\n1 2 1,5\n", "line 3: Cannot read '1 2 1,5'"),
        ("mtx", MATRIX + "2 2 2\n1 2 1\n", "Expected another 1 lines"),
        ("mtx", MATRIX + "% note\n\n2 2 2\n1 2 1\n% note\n3 1 1\n", "Line 7: Row index"),
        ("mtx", MATRIX.replace("real", "integer") + "2 2 1\n1 2 1.5\n", "the declared type"),
        ("mtx", TRIANGLE + "2 2\n1\n2\n", "should have 3 entries, but has 2"),
        ("graph", "2 1\n2\nx\n", "line 3: .* only numbers"),
        ("graph", "2 1 11\n9007199254740993 2 0.5\n1 1 0.5\n", "line 2: .* too long"),
        ("mtx", MATRIX + "99999999999999 2 0\n", "GB of memory"),
        ("graph", "2 1\n2\n\n", "Vertices 1 and 2 disagree"),
        ("graph", "2 1\n3\n1\n", "Vertex 1 lists 3"),
        ("graph", "2 5\n2\n1\n", "announces 5 edges"),
        ("graph", "99999999999999 1\n2\n1\n", "GB of memory"),
        ("graph", "3 1 10\n1 2\n1 1\n", "has lines for 2"),
        ("graph", "% only a comment\n", "no header"),
        ("graph", "", "It is empty"),
        ("gml.gz", gzip.compress(b"graph [ ]", mtime=0)[:-9], "ended before"),
        ("xyz", "", "set `format`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused(read, extension, content, message):
    with pytest.raises(kb.BoxError, match=message):
        read(extension, content).compute()


def test_other_files_are_never_pulled_in(read, tmp_path):
    outside = tmp_path / "outside.dtd"
    outside.write_text('<!ENTITY name "from outside">')
    body = '<graphml><key id="k"/><graph><data key="k">&name;</data></graph></graphml>'
    with pytest.raises(kb.BoxError, match="DOCTYPE"):
        read("graphml", f'<!DOCTYPE g [<!ENTITY name SYSTEM "{outside.as_uri()}">]>{body}')
    with pytest.raises(kb.BoxError, match="undefined entity"):
        read("graphml", f'<!DOCTYPE g SYSTEM "{outside.as_uri()}">{body}')


@pytest.mark.parametrize(
    ("extension", "edges", "vertex", "weights", "message"),
    [
        ("graphml", [], {"id": [1, 1]}, [], "several vertices have 1"),
        ("gml", [], {"id": [1, None]}, [], "missing on 1"),
        ("gexf", [], {"note": ["bell\a", ""]}, [], "control character"),
        ("mtx", [(0, 1), (0, 1)], {}, [1, None], "needs a weight"),
        ("net", [(0, 1)], {}, [2**53 + 1], "cannot hold the value"),
        ("graph", [(1, 1)], {}, [1], "loops"),
        ("graph", [(0, 1), (0, 1)], {}, [1, 1], "parallel"),
        ("graph", [(0, 1), (1, 0)], {}, [1, 2], "weigh the same"),
        ("graph", [(0, 1)], {}, [1.5], "whole number"),
    ],
)
def test_what_cannot_be_held_is_refused(
    local_ws, tmp_path, extension, edges, vertex, weights, message
):
    made = graph(local_ws, 2, edges, vertex, {"weight": pl.Series(weights)} if edges else {})
    with pytest.raises(kb.BoxError, match=message):
        written(made, tmp_path, extension)
    assert not list(tmp_path.iterdir())


def test_what_is_changed_or_left_out_is_reported(local_ws, tmp_path):
    vertex = {"id": ["a", "b"], "first day": [dt.date(2020, 1, 2), None]}
    made = graph(local_ws, 2, [(0, 1)], vertex, {"source": ["x"], "km": [5], "weight": [1]})
    notes = " ".join(made.export_graph(tmp_path / "a.gml").notes)
    for name in ["'label'", "'first_day'", "'source_2'", "written as text"]:
        assert name in notes
    back = round_trip(made, tmp_path, "gml")
    assert back.to_polars().rows() == [("2020-01-02", 0, "a"), (None, 1, "b")]
    notes = " ".join(made.export_graph(tmp_path / "a.net", weight="km").notes)
    assert "Left out: 'first day'." in notes
    assert "Left out: 'source', 'weight'." in notes
    assert values(round_trip(made, tmp_path, "net", weight="km"), "edge_weight", "edges") == [5]


def test_a_time_of_day_keeps_its_fraction(local_ws, tmp_path):
    made = graph(local_ws, 1, [], {"at": [dt.time(9, 30, 0, 250_000)]})
    assert values(round_trip(made, tmp_path, "graphml"), "at") == ["09:30:00.250"]


def test_names_that_look_like_patterns(local_ws, tmp_path):
    vertex = {"*": [[1]], "^a.*$": ["x"], "id": [0]}
    back = round_trip(graph(local_ws, 1, [], vertex), tmp_path, "graphml")
    assert columns(back) == vertex | {"*": ["[1]"]}


_GRAPHML_ITEMS = st.lists(
    st.tuples(st.sampled_from(["node", "edge", "desc", "group", "drawn"]), st.integers(0, 9)),
    max_size=12,
)


@given(_GRAPHML_ITEMS, st.booleans())
@settings(max_examples=30)
def test_graphml_keeps_its_order_among_groups_and_drawings(tmp_path_factory, items, keys_first):
    body, nodes, inner, edges = "", [("first", None)], [], []
    for i, (kind, n) in enumerate(items):
        data, value = (f'<data key="k">{n}</data>', n) if n % 2 else ("", None)
        if kind == "edge":
            body += f'<edge source="first" target="first">{data}</edge>'
            edges.append(value)
        elif kind == "desc":
            body += "<desc>words</desc>"
        else:
            extra = {
                "group": f'<graph><node id="in{i}">{data}</node></graph>',
                "drawn": '<data key="y"><shape/></data>',
            }
            body += f'<node id="n{i}">{data}{extra.get(kind, "")}</node>'
            nodes.append((f"n{i}", value))
            inner += [(f"in{i}", value)] * (kind == "group")
    keys = "".join(
        f'<key id="k" for="{kind}" attr.name="x" attr.type="int"/>' for kind in ("node", "edge")
    )
    keys += '<key id="y" for="node" yfiles.type="graphics"/>'
    graph = f'<graph><node id="first"/>{body}</graph>'
    path = tmp_path_factory.mktemp("pieces") / "g.graphml"
    path.write_text(f"<graphml>{keys + graph if keys_first else graph + keys}</graphml>")
    found = graphml.read(Source(source_file(str(path)), ""))
    assert list(zip(found.keys, found.vertex["x"], strict=True)) == nodes + inner
    assert found.edge["x"].to_list() == edges


def test_graphml_that_is_too_large_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    edges = '<edge source="a" target="a"/>' * 100_000
    monkeypatch.setattr(memory_limits, "free_memory", lambda: 15 * len(edges))
    (path := tmp_path / "g.graphml").write_text(f"<graphml><graph>{edges}<never reached")
    # For this kind of error, the engine empties its caches and tries again.
    with pytest.raises(OutOfMemory, match="The file needs about"):
        read_file(Source(source_file(str(path)), ""), "graphml")
