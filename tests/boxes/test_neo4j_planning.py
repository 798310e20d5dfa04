"""What the Neo4j boxes do without a server. Nothing here may connect."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.boxes.declare.kinds import Parametric
from kiteboxes.errors import BoxError, KiteboxesError
from kiteboxes.io.neo4j.names import Names, quoted
from kiteboxes.io.neo4j.server import Server
from kiteboxes.io.tables.databases import password_in
from tests.lynxkite.writing import anchor, box, errors, opened
from tests.typed_graphs import bank, table

URL, SECRET = "bolt://127.0.0.1:1", "hunter2"


@pytest.fixture(autouse=True)
def _no_connection(monkeypatch):
    monkeypatch.setattr(Server, "_guarded", lambda *_: pytest.fail("It connected."))


@given(st.lists(st.sampled_from(["`", "``", "\\", "\\u0060", "u0060", "a", ")", "\n", "é"])))
def test_no_name_closes_its_backticks(pieces):
    name = "".join(pieces)
    if not name or "\\" in name:
        with pytest.raises(KiteboxesError, match="cannot be a label"):
            quoted(name)
    else:
        as_neo4j_reads = quoted(name).replace("\\u0060", "`")
        assert re.fullmatch("`((?:[^`]|``)*+)`", as_neo4j_reads)[1].replace("``", "`") == name


@pytest.mark.parametrize(
    ("agent", "labels", "type"),
    [
        ("Neo4j/5.25.1", ":`A`:`b``c`", ":`T`"),
        ("Neo4j/5.26.0 compatible (ArcadeDB 26.10.2)", ":`A`:`b``c`", ":`T`"),
        ("Neo4j/5.26.0", ":$($labels)", ":$($type)"),
        ("Neo4j/5.27-aura", ":$($labels)", ":$($type)"),
        ("Neo4j/2025.10.1", ":$($labels)", ":$($type)"),
    ],
)
def test_names_are_parameters_where_the_server_has_those(agent, labels, type):
    names = Names.of(agent)
    assert (names.labels(["A", "b`c"]), names.type("T")) == (labels, type)
    assert names.labels([]) == names.type(None) == ""


def test_neo4j_4_is_refused():
    with pytest.raises(KiteboxesError, match="Neo4j 5 or later"):
        Names.of("Neo4j/4.4.30")


@pytest.mark.parametrize(
    "options",
    [
        {"url": f"bolt://neo4j:{SECRET}@127.0.0.1:1"},
        {"url": f"{URL}?password={SECRET}"},
        {"url": SECRET},
        {"url": Parametric(f"bolt://neo4j:{SECRET}@$host")},
        {"url": URL, "password_variable": SECRET},
    ],
)
def test_a_password_is_neither_stored_nor_repeated(local_ws, options):
    with pytest.raises(BoxError) as raised:
        local_ws.import_from_neo4j(**options)
    assert SECRET not in str(raised.value) + repr(local_ws.diagram.boxes)


def test_a_missing_variable_is_named_unless_it_may_be_the_password(monkeypatch):
    monkeypatch.delenv("NEO4J_PASSWORD", raising=False)
    with pytest.raises(KiteboxesError, match="NEO4J_PASSWORD is not set"):
        password_in("NEO4J_PASSWORD")
    with pytest.raises(KiteboxesError, match="that `password_variable` names is not set"):
        password_in("HUNTER2")


def test_a_database_in_the_url_is_refused_since_the_driver_would_ignore_it(local_ws):
    graph = local_ws.create_example_graph()
    with pytest.raises(BoxError, match="Name the database in `database`"):
        graph.export_graph_to_neo4j(f"{URL}/staging")
    graph.export_graph_to_neo4j(f"{URL}/")


@pytest.mark.parametrize("name", ["url", "database"])
def test_an_import_with_a_workspace_parameter_is_read_once(local_ws, monkeypatch, name):
    readings = []
    monkeypatch.setattr(Server, "read", lambda *_: readings.append(1) or ([], [], []))
    options = {"url": URL, "database": "shop"}
    local_ws.text_parameter(name="chosen", value=options[name])
    graph = local_ws.import_from_neo4j(**options | {name: Parametric("$chosen")})
    for _ in range(2):
        assert graph.counts() == {"vertices": 0, "edges": 0}
    assert len(readings) == 1
    local_ws.import_from_neo4j(**options | {name: Parametric("$chosen")}).counts()
    assert len(readings) > 1


def test_bad_plans(local_ws):
    typed, keyless = bank(local_ws), table(local_ws, v=[1]).use_table_as_vertices()
    on_vertices = typed.export_vertex_attributes_to_neo4j
    for call, options, message in [
        (keyless.export_vertex_attributes_to_neo4j, {"to_export": ["v"]}, "has no key"),
        (on_vertices, {}, "nothing to write"),
        (on_vertices, {"to_export": ["type"]}, "is no property"),
        (typed.export_edge_attributes_to_neo4j, {"match_ends": False}, "needs `keys`"),
        (local_ws.import_from_neo4j, {"vertex_query": "", "edge_query": " "}, "Both queries"),
    ]:
        with pytest.raises(BoxError, match=message):
            call(url=URL, **options)


def test_lynxkites_boxes_open_without_their_passwords_and_wait_for_trust(tmp_path, local_engine):
    graph, stored = {"graph": "eg"}, {"password": SECRET, "version": "1"}
    boxes = [
        anchor(("pw", "text", SECRET), ("at", "text", f"bolt://ada:{SECRET}@127.0.0.1:1")),
        box("eg", "Create example graph"),
        box("in", "Import from Neo4j", edge_query="", last_settings=SECRET, **stored),
        box("all", "Export graph to Neo4j", graph, {"password": "${pw}", "url": "$at"}),
        box(
            "v",
            "Export vertex attributes to Neo4j",
            graph,
            url=f"bolt://bo:{SECRET}/@@127.0.0.1:1",
            labels=":Person:`Film star`",
            keys="id,name",
            to_export="age",
        ),
        box("e", "Export edge attributes to Neo4j", graph, labels=":A|B", keys="comment", **stored),
    ]
    ws = opened(tmp_path, local_engine, boxes)
    ws.save(path := tmp_path / "ours.json")
    assert SECRET not in path.read_text()
    assert [b.parameters for b in ws.diagram.boxes.values() if "untranslated" in b.kind] == []
    found = {name: ws.diagram[name].parameters for name in ("in", "v", "e")}
    assert (found["in"]["url"], found["in"]["edge_query"]) == ("bolt://localhost:7687", "")
    assert {name: found["v"][name] for name in ("url", "username", "labels", "keys")} == {
        "url": URL,
        "username": "bo",
        "labels": ["Person", "Film star"],
        "keys": ["id", "name"],
    }
    assert (found["e"]["types"], found["e"]["export_all"]) == (["A", "B"], True)
    for untrusted in ws, kb.Workspace.open(path, engine=local_engine):
        refused = errors(untrusted)
        assert refused.keys() == {"in", "all", "v", "e"}
        assert all("press Trust" in cause for cause in refused.values())
