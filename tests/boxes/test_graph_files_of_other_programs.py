"""Graph files in the forms that Gephi, Neo4j, NetworkX, igraph, yEd and SciPy give them."""

import itertools

import igraph
import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import kiteboxes as kb
from tests.boxes.test_graph_files import columns, is_directed, read, written  # noqa: F401
from tests.graphs import edge_list, graph, values

# ruff: noqa: F811

GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
GEXF = '<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz">{}</gexf>'


def edge_columns(handle):
    return columns(handle, "edge_attributes")


def test_a_gexf_edge_without_a_weight_has_one(local_ws, tmp_path):
    novel = nx.les_miserables_graph()
    nx.write_gexf(novel, path := tmp_path / "a.gexf")
    path.write_text(path.read_text().replace(' weight="1"', ""))  # As Gephi saves it.
    assert path.read_text().count(" weight=") == 254 - 97
    found = values(local_ws.import_graph(path), "weight", "edge_attributes")
    assert found == [weight for _, _, weight in novel.edges(data="weight")]


def test_gexf_of_gephi(read):
    found = read(
        "gexf",
        GEXF.format("""<meta><creator>Gephi</creator></meta>
        <graph defaultedgetype="directed" mode="dynamic" timerepresentation="timestamp">
        <attributes class="node" mode="static">
          <attribute id="tags" title="tags" type="liststring"/>
          <attribute id="big" title="big" type="biginteger"/>
          <attribute id="short" title="short" type="bigdecimal"/>
          <attribute id="long" title="long" type="bigdecimal"/>
          <attribute id="a" title="twin" type="integer"><default>0</default></attribute>
          <attribute id="b" title="twin" type="integer"/></attributes>
        <attributes class="node" mode="dynamic">
          <attribute id="s" title="s" type="double"/></attributes>
        <nodes><node id="0" label="A"><spells><spell timestamp="1"/><spell start="2"/></spells>
          <attvalues><attvalue for="tags" value="[a, b]"/><attvalue for="short" value="1.50"/>
            <attvalue for="big" value="18446744073709551616"/>
            <attvalue for="long" value="0.12345678901234567890"/>
            <attvalue for="a" value="1"/><attvalue for="b" value="2"/>
            <attvalue for="s" value="Infinity" timestamp="1"/></attvalues>
          <viz:color hex="#ff0000"/><viz:shape value="square"/></node>
          <node id="1"><attvalues><attvalue for="big" value=""/></attvalues>
            <viz:color r="1" g="2" b="3"/><nodes><node id="2"/></nodes></node></nodes>
        <edges><edge id="0" source="0" target="1" kind="k" weight="2.0"/>
          <edge id="1" source="0" target="1" type="undirected"/></edges></graph>"""),
    )
    first, second, third = found.to_polars().to_dicts()
    assert {name: value for name, value in first.items() if value is not None} == {
        "id": 0,
        "label": "A",
        "tags": "[a, b]",
        "big": 2**64,
        "short": 1.5,
        "long": "0.12345678901234567890",
        "twin": 1,
        "twin_2": 2,
        "s": [{"value": "Infinity", "start": "1", "end": "1"}],
        "spells": [["1", "1"], ["2", None]],
        "viz_color_hex": "#ff0000",
        "viz_color_a": 1,
        "viz_shape": "square",
    }
    assert (second["twin"], second["viz_color_b"], second["big"], third["pid"]) == (0, 3, None, "1")
    assert edge_columns(found) == {"directed": [True, False], "kind": ["k", None], "weight": [2, 1]}


def test_gexf_of_old_gephi(read):
    found = read(
        "gexf",
        """<gexf xmlns="http://www.gephi.org/gexf"><graph type="static">
        <attributes class="node" mode="dynamic">
        <attribute id="0" title="n" type="integer"/></attributes>
        <nodes><node id="a"><attvalues><attvalue id="0" value="5"/><attvalue for="x" value="y"/>
        </attvalues></node></nodes><edges><edge source="a" target="a" weight="2.0">
        <attvalues><attvalue for="weight" value="2.0"/></attvalues></edge>
        </edges></graph></gexf>""",
    )
    assert columns(found) == {"id": ["a"], "n": [5], "x": ["y"]}
    assert edge_columns(found) == {"weight": [2.0]}


@pytest.mark.parametrize(
    ("extension", "options"),
    [
        ("graphml", {}),
        ("graphml", {"named_key_ids": True}),
        ("gexf", {"version": "1.1draft"}),
        ("gexf", {"version": "1.2draft"}),
        ("gexf", {"version": "1.3"}),
    ],
)
def test_what_networkx_writes(local_ws, tmp_path, extension, options):
    made = nx.MultiDiGraph(name="friends")
    made.add_node("a", size=1, mixed=1, flag=True, big=2**53 + 1, x=float("inf"))
    made.add_node("b", size=2.5, mixed="one", flag=False, big=0.5, x=np.float32(1))
    made.add_edge("a", "b", type="friend", size="large", weight=1)
    made.add_edge("a", "b", type="foe", weight=0.5)
    getattr(nx, f"write_{extension}")(made, path := tmp_path / f"a.{extension}", **options)
    found = local_ws.import_graph(path)
    expected = {
        "size": [1, 2.5],
        "mixed": ["1", "one"],
        "flag": [True, False],
        "big": ["9007199254740993", "0.5"],
        "x": [float("inf"), 1],
    }
    assert expected.items() <= columns(found).items()
    expected = {"type": ["friend", "foe"], "size": ["large", None], "weight": [1, 0.5]}
    assert expected.items() <= edge_columns(found).items()
    assert is_directed(found)
    assert values(found, "name", "graph_attributes") == ["friends"]


def test_a_flat_position_of_networkx(local_ws, tmp_path):
    (made := nx.Graph()).add_node(1, viz={"position": {"x": 1, "y": 2}}, parents=[0])
    nx.write_gexf(made, tmp_path / "a.gexf")
    [found] = local_ws.import_graph(tmp_path / "a.gexf").to_polars().to_dicts()
    assert [found[f"viz_position_{axis}"] for axis in "xyz"] == [1, 2, 0]
    assert found["parents"] == ["0"]


@pytest.mark.parametrize("extension", ["graphml", "gml", "net"])
def test_what_igraph_writes(local_ws, tmp_path, extension):
    made = igraph.Graph([(0, 1), (1, 2), (1, 2)], directed=True)
    made.vs["name"], made.es["weight"] = ["a&b", '"c"', "é"], [1, 2.5, 1e-9]
    made.write(str(path := tmp_path / f"a.{extension}"))
    found = local_ws.import_graph(path)
    names = "id" if extension == "net" else "name"
    assert edge_list(found, names) == [("a&b", '"c"'), ('"c"', "é"), ('"c"', "é")]
    assert values(found, "weight", "edge_attributes") == [1, 2.5, 1e-9]


def test_graphml_of_neo4j(read):
    found = read(
        "graphml",
        GRAPHML.format("""<key id="since" for="node" attr.name="since" attr.type="string"/>
        <key id="roles" for="edge" attr.name="roles" attr.type="string" attr.list="string"/>
        <key id="since" for="edge" attr.name="since" attr.type="long"/>
        <graph id="G" edgedefault="directed">
        <node id="n0" labels=":A:B"><data key="labels">:A:B</data>
          <data key="since">May</data></node>
        <node id="n1"/>
        <edge id="e0" source="n0" target="n1" label="KNOWS"><data key="label">KNOWS</data>
          <data key="since">1999</data><data key="roles">["Neo"]</data></edge></graph>"""),
    )
    assert columns(found) == {"id": ["n0", "n1"], "labels": [":A:B", None], "since": ["May", None]}
    expected = {"id": ["e0"], "label": ["KNOWS"], "roles": ['["Neo"]'], "since": [1999]}
    assert edge_columns(found) == expected
    assert "no <key>, so they are text: 'labels'" in found.notes[0]


def test_types_that_are_only_markup(read):
    body = '<graph><node id="1" labels=":A"/><edge source="1" target="2" label="knows"/></graph>'
    found = read("graphml", GRAPHML.format(body))
    assert columns(found) == {"id": [1, 2], "labels": [":A", None]}
    assert edge_columns(found) == {"label": ["knows"]}


def test_graphml_of_gephi(read):
    found = read(
        "graphml",
        GRAPHML.format("""<graph edgedefault="undirected">
        <key id="label" attr.name="label" attr.type="string" for="node"/>
        <key id="r" attr.name="r" attr.type="int" for="node"/>
        <key id="c" attr.name="Modularity Class" attr.type="integer" for="node"/>
        <key id="c" attr.name="Edge Class" attr.type="double" for="edge"/>
        <key id="mine" attr.name="label" attr.type="string" for="node"/>
        <node id="a"><data key="label">A</data><data key="mine">B</data>
          <data key="c">3</data></node>
        <edge source="a" target="a" type="directed"><data key="r">255</data></edge>
        <edge source="a" target="a"><data key="c">1.0E-4</data></edge></graph>"""),
    )
    expected = {"id": ["a"], "label": ["A"], "label_2": ["B"], "Modularity Class": [3], "r": [None]}
    assert columns(found) == expected
    expected = {"directed": [True, False], "r": [255, None], "Edge Class": [None, 1e-4]}
    assert edge_columns(found) == expected


def test_graphml_of_yed_with_a_group(read):
    found = read(
        "graphml",
        """<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:y">
        <key id="d0" for="graphml" yfiles.type="resources"/>
        <key id="d1" for="node" yfiles.type="nodegraphics"/>
        <key id="d2" for="node" attr.name="description" attr.type="string"/>
        <key id="d3" for="edge" yfiles.type="edgegraphics"/><graph edgedefault="directed">
        <node id="g" yfiles.foldertype="group"><data key="d2"><![CDATA[a < b]]></data>
          <data key="d1"><y:ProxyAutoBoundsNode><y:Realizers>
            <y:GroupNode><y:Geometry x="1.5" y="-2"/><y:NodeLabel>Open</y:NodeLabel></y:GroupNode>
            <y:GroupNode><y:NodeLabel>Closed</y:NodeLabel></y:GroupNode>
          </y:Realizers></y:ProxyAutoBoundsNode></data>
          <graph edgedefault="undirected"><node id="n"><data key="d1"/></node>
            <edge source="n" target="n"/></graph></node>
        <edge source="g" target="n"><data key="d3"><y:GenericEdge>
          <y:EdgeLabel>to<y:LabelModel/></y:EdgeLabel></y:GenericEdge></data></edge></graph>
        <data key="d0"><y:Resources/></data></graphml>""",
    )
    assert columns(found) == {
        "id": ["g", "n"],
        "description": ["a < b", None],
        "label": ["Open", None],
        "x": [1.5, None],
        "y": [-2, None],
    }
    assert edge_columns(found) == {"directed": [True, False], "label": ["to", None]}


def test_gml_of_gephi(read):
    text = """graph [ Creator "Gephi" directed 1 node [ id a-1 In-Degree "1" ]
        edge [ id 0 source a-1 target a-1 value 2.0 ] ]"""
    assert columns(read("gml", text)) == {"id": ["a-1"], "In-Degree": ["1"]}


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("dtype", ["int8", "uint32", "uint64", "float32"])
def test_every_type_that_scipy_writes(local_ws, tmp_path, dtype, sparse):
    matrix = np.array([[0, 2**64 - 1 if dtype == "uint64" else 1], [0, 3]], dtype)
    stored = scipy.sparse.coo_array(matrix) if sparse else matrix
    scipy.io.mmwrite(tmp_path / "a.mtx", stored, comment="é\n\n1 2 3\n")
    found = local_ws.import_graph(tmp_path / "a.mtx")
    assert edge_list(found) == [(1, 2), (2, 2)]
    assert values(found, "weight", "edge_attributes") == matrix[:, 1].tolist()


CLEAN = {
    "net": '% note\n*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n\n*Arcs\n1 2 5\n% note\n*Edges\n2 3 6\n',
    "gml": '# note\ngraph [\nnode [\nid 1\nlabel "a\nb"\n]\n'
    "edge [ source 1\ntarget 1 # note\n]\n]\n",
    "mtx": "%%MatrixMarket matrix coordinate real general\n% note\n3 3 2\n1 2 5\n2 3 6\n",
    "graph": "% note\n4 1\n3\n\n1\n\n",
    "graphml": '<?xml version="1.0"?>\n<graphml>\n<key id="k"/><graph>\n<node id="a">\n'
    '<data key="k">a\nb</data></node>\n<edge source="a"\ntarget="a"/></graph></graphml>\n',
    "gexf": '<gexf>\n<graph>\n<nodes>\n<node id="a"\n/></nodes><edges>\n'
    '<edge source="a" target="a"/></edges></graph></gexf>\n',
}


@pytest.mark.parametrize("extension", CLEAN)
def test_every_kind_and_mix_of_line_ends(read, extension):
    clean = read(extension, CLEAN[extension])
    assert clean.counts()["edges"]
    for ends in [["\r\n"], ["\r"], ["\r\r\n"], ["\n", "\r\n"], ["\r\r\n", "\n", "\r\n"]]:
        lines = zip(CLEAN[extension].splitlines(), itertools.cycle(ends))
        found = read(extension, "".join(line + end for line, end in lines))
        assert (columns(found), columns(found, "edges")) == (
            columns(clean),
            columns(clean, "edges"),
        )


@pytest.mark.parametrize(
    ("extension", "content", "message"),
    [
        ("net", "*Vertices 2\n*Arcs\n1 2\n*Links\n2 1\n", r"`\*links` is not understood"),
        ("net", "*Vertices 2\n*Arcs 1 2\n2 1\n", "not understood"),
        ("net", "*Vertices 2\n*Arcs\n1 2\n*Vertices 2\n", "not understood"),
        ("net", "*Vertices 2\n*Arcs\n1 2\n* Edges\n2 1\n", r"'\* Edges' does not begin"),
        ("net", '*Vertices 2\n1 "a"\nnote\n2 "b"\n', "'note' does not begin"),
        ("net", "*Vertices 2\n*Matrix\n0 1\n", "should have 2 rows"),
        ("gml", "graph [ node [ id 1 ] Edge [ source 1 target 1 ] ]", "`Edge` is not understood"),
        ("gml", "graph [ node [ id 1 ] ] edge [ source 1 target 1 ]", "`edge` is not understood"),
        ("gml", 'graph [ directed "no" ]', "must be 0 or 1"),
        ("graphml", '<graphml><graph><nodes><node id="a"/></nodes></graph></graphml>', "<nodes>"),
        ("graphml", '<graphml><graph/><node id="a"/></graphml>', "not directly in"),
        ("graphml", GRAPHML.format('<graph><node xmlns="" id="a"/></graph>'), "namespace"),
        ("graphml", "<graphml><graph><locator/></graph></graphml>", "another file"),
        ("graphml", '<graphml><graph edgedefault="both"/></graphml>', "not 'both'"),
        ("gexf", '<gexf><graph><links><link source="a"/></links></graph></gexf>', "<link>"),
        (
            "graphml",
            '<graphml><key id="k" attr.type="int"/><graph><data key="k">x</data></graph></graphml>',
            "declared as int, but holds 'x'",
        ),
    ],
    ids=lambda value: value[-20:],
)
def test_what_is_not_understood_is_refused(read, extension, content, message):
    with pytest.raises(kb.BoxError, match=message):
        read(extension, content)


def test_pajek_edges_after_a_partition_and_a_matrix_of_two_modes(read):
    found = read("net", "*Vertices 2\n*Partition p\n*Vertices 2\n1\n2\n*Arcs\n1 2\n")
    assert edge_list(found) == [(1, 2)]
    assert edge_list(read("net", "*Vertices 3 1\n*Matrix\n0 1\n")) == [(1, 3)]


@pytest.mark.parametrize(
    ("vertex", "nodes"),
    [
        ({}, ["0", "1"]),
        ({"id": [-5, 7]}, ["-5", "7"]),
        ({"id": [5, 7], "label": ["a", "a"]}, ["5", "7"]),
        ({"id": [5, 7], "label": ["a", None]}, ["5", "7"]),
        ({"id": [5, 7], "label": ["a", "b"]}, ["a", "b"]),
        ({"id": ["a&b", '"&amp;"'], "label": ["a", "a"]}, ["a&b", '"&amp;"']),
    ],
)
def test_networkx_and_igraph_read_our_gml(local_ws, tmp_path, vertex, nodes):
    path = written(graph(local_ws, 2, [(0, 1)], vertex), tmp_path, "gml")
    assert list(nx.read_gml(path).edges) == [tuple(nodes)]
    assert igraph.Graph.Read_GML(str(path)).vs["label"] == nodes


@pytest.mark.parametrize("extension", ["graphml", "gexf", "gml"])
@pytest.mark.parametrize("keys", [["k", "k", "k"], [1, None, 0], [0, 1, 0]])
def test_networkx_keeps_every_edge_that_has_a_key(local_ws, tmp_path, extension, keys):
    made = graph(local_ws, 2, [(0, 1), (0, 1), (1, 0)], edge={"key": keys, "n": [1, 2, 3]})
    export = made.export_graph(path := tmp_path / f"a.{extension}").compute()
    theirs = getattr(nx, f"read_{extension}")(path)
    assert [n for _, _, n in theirs.edges(data="n")] == [1, 2, 3]
    assert any("'key_2'" in note for note in export.notes) == (extension != "graphml")
    assert edge_columns(local_ws.import_graph(path)) == {"key": keys, "n": [1, 2, 3]}
