"""The Neo4j boxes, over Bolt against a real server. The official driver checks what is there."""

import datetime as dt
import decimal
import importlib.util
import re
import socket
from pathlib import Path
from zoneinfo import ZoneInfo

import neo4j
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kiteboxes as kb
from kiteboxes.errors import Cancelled, KiteboxesError
from kiteboxes.io.neo4j import server as connections
from kiteboxes.io.neo4j.names import Names
from tests import typed_graphs
from tests.bolt_server import PASSWORD, USER, bolt_server, set_password
from tests.lynxkite.writing import box, on_example, opened
from tests.typed_graphs import bank, check_types, table

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("neo4j")]

BANK_KEYS = {"key": "id", "keys": {"Account": "number"}}


class Database:
    def __init__(self, url, driver):
        self.login, self._driver = {"url": url, "username": USER}, driver

    def run(self, query, **parameters):
        return [tuple(record) for record in self._driver.execute_query(query, parameters).records]

    def contents(self):
        nodes = self.run("MATCH (n) RETURN labels(n), properties(n)")
        edges = self.run("MATCH ()-[r]->() RETURN type(r), properties(r)")
        return sorted(repr((name, sorted(own.items()))) for name, own in nodes + edges)

    def read(self, ws, **options):
        return ws.import_from_neo4j(**self.login, **options)

    def create(self, graph, job=None, **options):
        return graph.export_graph_to_neo4j(**self.login, **options).write(job)

    def set_on_nodes(self, graph, *names, job=None, **options):
        options |= self.login | {"to_export": list(names)}
        return graph.export_vertex_attributes_to_neo4j(**options).write(job)

    def set_on_relationships(self, graph, *names, **options):
        options |= self.login | {"to_export": list(names)}
        return graph.export_edge_attributes_to_neo4j(**options).write()


@pytest.fixture(scope="module")
def _server():
    if not importlib.util.find_spec("arcadedb_embedded"):
        pytest.skip("ArcadeDB is not installed.")
    with (
        bolt_server("-XX:TieredStopAtLevel=1") as url,
        neo4j.GraphDatabase.driver(url, auth=(USER, PASSWORD), telemetry_disabled=True) as driver,
    ):
        yield Database(url, driver)


@pytest.fixture
def db(_server, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
    monkeypatch.setattr(connections, "BATCH_ROWS", 2)
    _server.run("MATCH (n) DETACH DELETE n")
    return _server


def rows(graph, name="vertices", by=None):
    frame = graph.sql(f"select * from {name}").to_polars()
    return frame.select(sorted(frame.columns)).sort(by or sorted(frame.columns))


def keyed(ws, type=None, **columns):
    return table(ws, **columns).use_table_as_vertices(key="id", type=type)


def test_each_box_runs_on_a_worker(db, client, cluster_engine):
    client.run(set_password)
    ws = kb.Workspace(engine=cluster_engine)
    db.create(table(ws, a=[1, 2], b=[2, 3]).use_table_as_graph(src="a", dst="b"))
    back = db.read(ws, key="id")
    db.set_on_nodes(back.derive_vertex_attribute(output="v", expr="id * 10"), "v")
    db.set_on_relationships(back.derive_edge_attribute(output="w", expr="a + b"), "w")
    found = db.run("MATCH (a)-[r]->(b) RETURN a.v, r.w, b.v ORDER BY a.v")
    assert found == [(10, 3, 20), (20, 5, 30)]


@pytest.mark.off_cluster
def test_a_typed_graph_comes_back_equal(db, ws):
    graph = bank(ws)
    assert "Created 7 nodes and 8 relationships" in db.create(graph)
    owners = "MATCH (c:Customer)-[:OWNS]->(a:Account) RETURN c.name, a.balance ORDER BY c.name"
    assert db.run(owners) == [("Ann", 20.5), ("Bo", 10.0)]
    assert db.run("MATCH (d:Device {id: 'x'}) RETURN keys(d)") == [(["id"],)]
    back = db.read(ws, **BANK_KEYS)
    assert sorted(typed_graphs.labels(back)) == sorted(typed_graphs.VERTICES)
    assert sorted(typed_graphs.edges(back)) == sorted(typed_graphs.EDGES)
    for name in "vertices", "edges":
        assert_frame_equal(rows(back, name), rows(graph, name))
    for types in "vertex_types", "edge_types":
        before, after = ({m.name: m for m in getattr(g.state, types)} for g in (graph, back))
        assert after == before
    check_types(back)

    scored = back.compute_degree(direction="all edges").derive_edge_attribute(
        output="seen", expr="true"
    )
    assert "Updated 7 nodes" in db.set_on_nodes(scored, "degree")
    wrong = "MATCH (n) OPTIONAL MATCH (n)-[r]-() WITH n, count(r) AS d RETURN DISTINCT n.degree = d"
    assert db.run(wrong) == [(True,)]
    uses = scored.filter_by_attributes(edge={"type": "USES"})
    assert "Updated 3 relationships" in db.set_on_relationships(uses, "seen")
    assert db.run("MATCH ()-[r]->() WHERE r.seen RETURN type(r), count(*)") == [("USES", 3)]


def test_values_survive(db, local_ws):
    oslo = ZoneInfo("Europe/Oslo")
    twice = [dt.datetime(2020, 10, 25, hour, 30, tzinfo=dt.UTC) for hour in (0, 1)]
    frame = pl.DataFrame(
        {
            "id": [1, 2, 3],
            "big": [2**63 - 1, -(2**63), None],
            "float": [float("nan"), float("-inf"), 0.1],
            "text": ["", "'}) DELETE n //😀", None],
            "a `b` \\u0060.c": [True, False, None],
            "bytes": [b"\0\xff", b"", None],
            "date": [dt.date(1, 1, 1), dt.date(9999, 12, 31), None],
            "time": pl.Series([0, 86_399_999_999_999, None]).cast(pl.Time),
            "local": [dt.datetime(1500, 1, 2, 3, 4, 5, 6), dt.datetime(1970, 1, 1), None],
            "fine": pl.Series([-1, 1_600_000_000_123_456_789, None]).cast(pl.Datetime("ns", "UTC")),
            "zoned": pl.Series([*twice, dt.datetime(2100, 7, 1, tzinfo=dt.UTC)]).cast(
                pl.Datetime("us", oslo.key)
            ),
            "span": [dt.timedelta(days=400, microseconds=1), dt.timedelta(microseconds=-5), None],
            "short": pl.Series([1, -1_500_000_001, None]).cast(pl.Duration("ns")),
            "vector": [[0.1, 2.0], [], None],
            "words": [["a;b", ""], None, []],
            "dates": [[dt.date(2020, 1, 2)], None, []],
            "moments": [twice, [], None],
        }
    )
    graph = local_ws.import_dataframe(frame).use_table_as_vertices(key="id")
    db.create(graph)
    [(node,)] = db.run("MATCH (n {id: 2}) RETURN n")
    assert node["fine"].iso_format() == "2020-09-13T12:26:40.123456789+00:00"
    assert node["zoned"].iso_format() == "2020-10-25T02:30:00.000000000+01:00"
    back = db.read(local_ws, key="id")
    assert (back.state.vertex_types, back.state.key) == (None, "id")
    assert_frame_equal(back.to_polars().sort("id"), frame, check_column_order=False)
    for key in set(frame.columns) - {"id", "float"}:
        marked = graph.derive_vertex_attribute(output="mark", expr="id")
        said = db.set_on_nodes(marked, "mark", keys=[key], skip_unmatched=True)
        assert f"Updated {frame[key].count()} nodes" in said, key


def test_values_that_neo4j_lacks(db, local_ws):
    graph = keyed(local_ws, id=[1], price=[decimal.Decimal("1.10")], record=[{"a": [1]}])
    export = graph.export_graph_to_neo4j(**db.login)
    assert "'price' as String, 'record' as String" in " ".join(export.notes)
    export.compute()
    assert db.run("MATCH (n) RETURN n.price, n.record") == [("1.10", '{"a":[1]}')]
    before = db.contents()
    for values, message in [
        (pl.Series([1, 2, 2**63], dtype=pl.UInt64), "cannot be held exactly"),
        ([[1], [2], [None]], "undefined item"),
        (pl.Series([0, 0, 4_000_000]).cast(pl.Date), "years 1 to 9999"),
    ]:
        with pytest.raises(KiteboxesError, match=f"{message}.*Nothing was written"):
            db.create(keyed(local_ws, id=[1, 2, 3], v=values), save_mode="overwrite")
        assert db.contents() == before


def test_properties_that_no_one_dtype_holds(db, local_ws):
    from neo4j.spatial import WGS84Point
    from neo4j.time import Duration

    first = {"id": 1, "n": 1, "big": 2**53 + 1, "any": 1, "flag": True, "list": [1]}
    first |= {"at": WGS84Point((10.7, 59.9)), "term": Duration(months=14)}
    last = {"id": 3, "n": 2.5, "big": 0.5, "any": "x", "flag": 1, "list": [1.5], "late": 7}
    db.run("UNWIND $rows AS row CREATE (n:A) SET n = row", rows=[first, {"id": 2}, last])
    db.run("CREATE (:B {id: 4, list: 'no', n: 9007199254740993})")
    graph = db.read(local_ws)
    assert graph.to_polars().sort("id").drop("id", "type").to_dict(as_series=False) == {
        "n": [1.0, None, 2.5, None],
        "n_2": [None, None, None, 2**53 + 1],
        "big": ["9007199254740993", None, "0.5", None],
        "any": ["1", None, "x", None],
        "flag": ["true", None, "1", None],
        "list": [[1.0], None, [1.5], None],
        "list_2": [None, None, None, "no"],
        "late": [None, None, 7, None],
        "at": [[59.9, 10.7], None, None, None],
        "term": ["P1Y2M", None, None, None],
    }
    for name in "big", "any", "flag", "at", "term", "n_2", "list_2":
        assert repr(name) in " ".join(graph.notes)


def test_labels(db, local_ws):
    odd = "x`) DETACH DELETE n `"
    graph = keyed(local_ws, id=[1, 2, 3, 4], kind=["Person;Actor", None, odd, "Person"])
    edges = table(local_ws, src=[1, 2], dst=[2, 2], how=[odd.upper(), None])
    graph = graph.use_table_as_edges(edges, src="src", dst="dst")
    db.create(graph, node_labels="kind", relationship_type="how")
    found = db.run("MATCH (n) RETURN labels(n) ORDER BY n.id")
    assert [set(labels) for (labels,) in found] == [{"Actor", "Person"}, set(), {odd}, {"Person"}]
    back = db.read(local_ws, key="id")
    assert sorted(typed_graphs.edges(back)) == [(1, odd.upper(), 2), (2, "EDGE", 2)]
    assert rows(back, by="id")["type"].to_list() == ["Actor;Person", None, odd, "Person"]
    assert back.cypher("MATCH (n:Person) RETURN count(*)").to_polars().item() == 2
    check_types(back)
    with pytest.raises(KiteboxesError, match=r"backslash.*Nothing was written"):
        db.create(keyed(local_ws, "a\\u0060) DELETE n //", id=[1]))


def test_queries(db, local_ws):
    db.create(bank(local_ws))
    graph = db.read(
        local_ws,
        vertex_query="MATCH (n)--() WHERE NOT n:Device AND $day > date('2000-01-01') "
        "RETURN n, count(*) AS links",
        edge_query="MATCH ()-[r]-() WHERE coalesce(r.amount, 9) > $least RETURN r",
        parameters={"least": 2, "day": dt.date(2020, 1, 1)},
        **BANK_KEYS,
    )
    kept = [edge for edge in typed_graphs.EDGES if edge[1] != "USES"]
    kept.remove(("Account:1", "PAYS", "Account:2"))
    assert sorted(typed_graphs.edges(graph)) == sorted(kept)
    assert sorted(graph.to_polars()["links"]) == [1, 2, 2, 4, 4]
    [dropped] = graph.dropped().values()
    assert dropped["type"].to_list() == ["USES"] * 3

    path = "MATCH p = (:Customer {id: 3})-->() RETURN p"
    for vertex_query in path, "":
        graph = db.read(local_ws, vertex_query=vertex_query, edge_query=path, key="id")
        assert typed_graphs.edges(graph) == [("Customer:3", "USES", "Device:x")]
    assert db.read(local_ws, edge_query="").state.edge_bundle is None
    assert "found no relationships" in db.read(local_ws, edge_query="MATCH (n) RETURN n").notes[0]
    with_ids = db.read(local_ws, element_ids=True)
    assert (
        rows(with_ids, "edges")
        .select("edge_<source_id>", "src_<id>")
        .pipe(lambda frame: frame[:, 0].equals(frame[:, 1]))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vertex_query": "MATCH (n) RETURN n.id"}, "must return whole nodes"),
        ({"vertex_query": "MATCH (n)-[r]-() RETURN n, type(r)"}, "same node with different values"),
        ({"vertex_query": "MATCH (n:Device) RETURN n"}, "Every relationship is left out, 8 in all"),
        ({"vertex_query": "MATCH (n) SET n.x = 1 RETURN n"}, "may only read"),
        ({"vertex_query": "MATCH (n"}, "In bolt://127.0.0.1"),
        ({"key": "id"}, "'id' is missing on nodes labelled Account"),
        ({"keys": {"Acount": "number"}}, "Account"),
    ],
)
def test_bad_imports(db, local_ws, options, message):
    db.create(bank(local_ws))
    before = db.contents()
    with pytest.raises(KiteboxesError, match=message):
        db.read(local_ws, **options)
    assert db.contents() == before


def test_each_call_reads_again_and_a_handle_keeps_its_reading(db, tmp_path, monkeypatch):
    monkeypatch.setenv("KITEBOXES_CACHE", str(tmp_path))
    ws = kb.Workspace(engine=kb.Engine())
    empty = db.read(ws)
    assert typed_graphs.labels(empty) == typed_graphs.edges(empty) == []
    db.run("CREATE (:A {id: 1, v: 1})")
    graph = db.read(ws)
    db.run("MATCH (n) SET n.v = 2 CREATE (:A {id: 1})")
    graph.export_graph_to_neo4j(**db.login)  # Naming the same server is no new reading.
    assert graph.to_polars()["v"].to_list() == [1]
    assert db.read(ws).to_polars()["v"].to_list() == [2, None]
    with pytest.raises(KiteboxesError, match="several nodes labelled A have 1"):
        db.read(ws, key="id")


def test_a_second_export_writes_nothing_twice(db, local_ws):
    db.run("CREATE (:Customer:Vip {id: 9}), (:Other {id: 1})")
    graph = bank(local_ws)
    db.create(graph)
    once = db.contents()
    with pytest.raises(KiteboxesError, match="already has nodes labelled Customer"):
        db.create(graph)
    assert "They replace 7 nodes" in db.create(graph, save_mode="overwrite")
    assert db.contents() == once
    db.create(graph, save_mode="append")
    assert len(db.contents()) == len(once) + 15


@pytest.mark.parametrize("write", ["create", "set"])
def test_progress_and_stop(db, local_ws, monkeypatch, write):
    graph = keyed(local_ws, "A", id=[1, 2, 3, 4, 5])
    db.create(graph)
    graph = graph.derive_vertex_attribute(output="v", expr="id * 2")
    before, job, seen = db.contents(), kb.Job(), []

    def report(fraction, detail=""):
        if detail.startswith("Sent"):
            seen.append((fraction, detail))
            if fraction > 0.5:
                job.cancel()

    def run(job):
        if write == "create":
            return db.create(graph, job, save_mode="overwrite")
        return db.set_on_nodes(graph, "v", job=job)

    monkeypatch.setattr(job, "report", report)
    with pytest.raises(Cancelled):
        run(job)
    assert seen[:2] == [(0.4, "Sent 2 of 5"), (0.8, "Sent 4 of 5")]
    assert db.contents() == before
    run(None)
    assert db.run("MATCH (n) RETURN count(*), sum(n.v)") == [(5, 30)]


def test_stopping_an_import(db, local_ws, monkeypatch):
    db.create(bank(local_ws))
    details = []

    def report(job, fraction, detail=""):
        if detail:
            details.append((fraction, detail))
            job.cancel()

    monkeypatch.setattr(kb.Job, "report", report)
    with pytest.raises(Cancelled):
        db.read(local_ws)
    assert details[0] == (2 / 15, "Read 2")


def test_a_commit_without_an_answer_is_not_repeated(db, local_ws, monkeypatch):
    commit = neo4j.Transaction.commit

    def unanswered(transaction):
        commit(transaction)
        raise neo4j.exceptions.IncompleteCommit("The connection broke")

    monkeypatch.setattr(neo4j.Transaction, "commit", unanswered)
    with pytest.raises(KiteboxesError, match="either all of it is there or none"):
        db.create(keyed(local_ws, id=[1, 2, 3]), save_mode="append")
    assert db.run("MATCH (n) RETURN count(*)") == [(3,)]


def test_an_attempt_that_finds_another_at_work_does_not_say_that_nothing_was_written(db):
    def claim():
        raise KiteboxesError("Either all of it is there or none.")

    server = connections.Server(db.login["url"], USER, "NEO4J_PASSWORD", "")
    with pytest.raises(KiteboxesError, match=r"or none\.$"):
        server.write(claim, lambda transaction: transaction.rows("CREATE ()"))
    assert db.contents() == []


@pytest.mark.parametrize("dynamic", [False, True])
def test_matching_nodes(db, local_ws, monkeypatch, dynamic):
    """This server has dynamic labels in MATCH, though not in CREATE."""
    monkeypatch.setattr(Names, "of", lambda agent: Names(dynamic))
    db.run(
        "CREATE (:P {id: 1.0, v: 0}), (:P:Q {id: 1}), (:P:Q {id: 2, v: 0}), (:P {id: 3}), "
        "(:P {id: 3}), (:P {id: '4'}), (:R {id: 5}), (:P {id: true})"
    )
    before = db.contents()
    for ids, message in [
        ([1, 3], "'P id = 3' matches several nodes"),
        ([1, 4, 5], "No node matches 2 vertices, such as 'P id = 4'"),
        ([4], "text is never a number"),
    ]:
        with pytest.raises(KiteboxesError, match=f"{message}.*Nothing was written"):
            db.set_on_nodes(keyed(local_ws, "P", id=ids, v=ids), "v")
    with pytest.raises(KiteboxesError, match="Several vertices have the same keys"):
        db.set_on_nodes(keyed(local_ws, id=[1, 2], k=[1, 1]), "id", keys=["k"])
    both = keyed(local_ws, "P", id=[2], v=[1]).add_vertices(table(local_ws, id=[2]), type="Q")
    with pytest.raises(KiteboxesError, match="match the same node"):
        db.set_on_nodes(both, "v")
    assert db.contents() == before

    graph = keyed(local_ws, "P", id=[1, 2, 3, 4], v=[10, None, 30, 40])
    lenient = {"skip_unmatched": True, "all_matches": True}
    assert re.match("Updated 3 nodes.*matches 1 vertex", db.set_on_nodes(graph, "v", **lenient))
    written = "MATCH (n) WHERE n.v IS NOT NULL RETURN n.id, n.v ORDER BY n.v"
    assert db.run(written) == [(2, 0), (1, 10), (3, 30), (3, 30)]
    db.set_on_nodes(graph, export_all=True, labels=["Q"], remove_undefined=True, **lenient)
    assert db.run(written) == [(1, 10), (1, 10), (3, 30), (3, 30)]


def test_matching_relationships(db, local_ws):
    db.run(
        "CREATE (a:P {id: 1}), (b:P {id: 2}), (c:P {id: 3}), (a)-[:T {k: 1}]->(b), "
        "(a)-[:T {k: 2}]->(b), (a)-[:T {k: 3}]->(c), (c)-[:T {k: 1}]->(c), (a)-[:U {k: 3}]->(c)"
    )

    def edges(directed=True, **columns):
        ends = {"src": "src", "dst": "dst", "type": "T", "src_type": "P", "dst_type": "P"}
        graph = keyed(local_ws, "P", id=[1, 2, 3])
        return graph.add_edges(table(local_ws, **columns), **ends).set_edge_direction(
            directed=directed
        )

    def written():
        return db.run("MATCH (a)-[r]->(b) WHERE r.v > 0 RETURN a.id, b.id, r.k, r.v ORDER BY r.v")

    for graph, message in [
        (edges(src=[1], dst=[2], v=[1]), r"\(P id = 1\)-\[T\]->\(P id = 2\)' matches several"),
        (edges(src=[1, 1], dst=[3, 3], v=[1, 2]), "Several edges have the same keys"),
        (edges(src=[3], dst=[1], v=[1]), "No relationship matches 1 edge"),
    ]:
        with pytest.raises(KiteboxesError, match=message):
            db.set_on_relationships(graph, "v")
    assert written() == []
    db.set_on_relationships(edges(False, src=[3, 3], dst=[1, 3], v=[3, 4]), "v")
    db.set_on_relationships(edges(src=[1, 1], dst=[2, 2], k=[2, 1], v=[2, 1]), "v", keys=["k"])
    assert written() == [(1, 2, 1, 1), (1, 2, 2, 2), (1, 3, 3, 3), (3, 3, 1, 4)]
    anywhere = edges(src=[2], dst=[2], k=[3], v=[5])
    db.set_on_relationships(anywhere, "v", keys=["k"], match_ends=False, types=["U"])
    assert db.run("MATCH ()-[r:U]->() RETURN r.v") == [(5,)]


def test_labels_that_match_nothing_are_named(db, local_ws):
    with pytest.raises(KiteboxesError, match=r"Check the labels \[':Male'\]"):
        db.set_on_nodes(local_ws.create_example_graph(), "age", labels=[":Male"])


def test_an_undirected_graph_is_written_once(db, local_ws):
    pairs = table(local_ws, a=[1, 2], b=[2, 2])
    export = pairs.use_table_as_graph(src="a", dst="b", directed=False).export_graph_to_neo4j(
        **db.login
    )
    assert "directed=False" in " ".join(export.notes)
    export.compute()
    back = db.read(local_ws, key="id", directed=False)
    assert (sorted(typed_graphs.edges(back)), back.state.directed) == (
        [(1, "EDGE", 2), (2, "EDGE", 2)],
        False,
    )


def test_the_password_stays_in_the_environment(db, tmp_path, monkeypatch):
    monkeypatch.setenv("KITEBOXES_CACHE", str(tmp_path / "cache"))
    ws = kb.Workspace(engine=kb.Engine())
    db.create(bank(ws))
    assert db.read(ws).to_polars().height == 7
    monkeypatch.setenv("NEO4J_PASSWORD", "wrong-" + PASSWORD)
    with pytest.raises(KiteboxesError, match="Check `username`") as raised:
        db.read(ws)
    assert PASSWORD not in str(raised.value)
    ws.save(tmp_path / "saved.json")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []
    with (
        socket.socket() as closed,
        pytest.raises(KiteboxesError, match="that the server is running"),
    ):
        ws.import_from_neo4j(_url_of(closed))


def _url_of(unused):
    """The socket holds a port on which nothing listens."""
    unused.bind(("127.0.0.1", 0))
    return f"bolt://127.0.0.1:{unused.getsockname()[1]}"


def test_a_workspace_of_lynxkite_runs(db, tmp_path, local_engine):
    login = db.login | {"password": "unused"}
    wire = {"graph": "eg"}
    boxes = [
        *on_example("Export graph to Neo4j", node_labels="gender", **login),
        box("v", "Export vertex attributes to Neo4j", wire, keys="name", labels=":Male", **login),
        box("e", "Export edge attributes to Neo4j", wire, keys="comment", **login),
        box("back", "Import from Neo4j", **login),
    ]
    ws = opened(tmp_path, local_engine, boxes, trust=True)
    assert "Created 4 nodes and 4 relationships" in ws["it"].write()
    assert "Updated 3 nodes" in ws["v"].write()
    assert "Updated 4 relationships" in ws["e"].write()
    back = ws["back"].to_polars()
    assert sorted(back["name"]) == ["Adam", "Bob", "Eve", "Isolated Joe"]
    assert back["<id>"].n_unique() == 4


def test_the_examples_of_the_manual_run(db, local_ws):
    page = (Path(__file__).parents[2] / "docs/neo4j.md").read_text("utf-8")
    code = "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```$", page))
    code, replaced = re.subn(r"(?m)^login = .*", "", code)
    assert (replaced, "://" in code) == (1, False)
    exec(code, {"ws": local_ws, "login": db.login})
    assert db.run("MATCH (n) RETURN count(n.page_rank)") == [(4,)]
