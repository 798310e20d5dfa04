"""Hive and BigQuery, through the database boxes."""

import datetime as dt
import json
import uuid
from decimal import Decimal
from math import inf, nan

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kiteboxes as kb
from kiteboxes.errors import Cancelled
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.databases import Database
from kiteboxes.io.tables.warehouses import bigquery as google
from kiteboxes.io.tables.warehouses import hive as thrift
from kiteboxes.io.tables.warehouses import hive_writer
from tests import warehouse_servers
from tests.lynxkite.writing import box, errors, opened

hive, bigquery = warehouse_servers.hive, warehouse_servers.bigquery
pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("warehouses")]

NEW, DROP = "The table must not exist", "Drop the table if it already exists"
INSERT = "Insert into an existing table"
TEXTS = [
    "",
    "NULL",
    "~",
    "a\\",
    "\\'); drop table x; --",
    '"\n\r\t\x01',
    "%s ? :1",
    "${env:HOME}",
    "é😀",
]
VALUES = {
    "big": [2**63 - 1, -(2**63)],
    "x": [nan, inf, -inf, 5e-324, 0.1],
    "truth": [True, False],
    "day": [dt.date(1900, 1, 1), dt.date(9999, 12, 31)],
    # The first does not exist in the zone of the Thrift server.
    "moment": [dt.datetime(2024, 3, 10, 2, 30), dt.datetime(1969, 12, 31, 23, 59, 59, 999_999)],
    "money": pl.Series([Decimal("-12345678901234567890.000000001")], dtype=pl.Decimal(38, 9)),
    "full name": TEXTS,
}
TYPED = pl.DataFrame(
    [pl.int_range(10, eager=True).alias("id")]
    + [pl.Series(name, v).extend_constant(None, 10 - len(v)) for name, v in VALUES.items()]
)


@pytest.fixture(params=["hive", "bigquery"])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module", autouse=True)
def _dataset(bigquery):
    with google.connected(bigquery, "") as session:
        session.client.create_dataset("shop", exists_ok=True)


@pytest.fixture
def name():
    return f"t{uuid.uuid4().hex}"


def execute(url, statement):
    if url.startswith("hive"):
        with thrift.connected(url) as session:
            session.run(statement)
    else:
        with google.connected(url, "") as session:
            session.start(statement).result()


def drafts(url):
    if url.startswith("hive"):
        names = thrift.read(url, "show tables", [], None)["tableName"]
    else:
        with google.connected(url, "") as session:
            names = [table.table_id for table in session.client.list_tables("shop")]
    return [name for name in names if name.startswith("kiteboxes_")]


def export(ws, data, url, name, mode=NEW, **options):
    table = ws.import_dataframe(pl.DataFrame(data))
    table.export_to_database(url, name, mode=mode, **options).compute()


def rows(url, name):
    return sorted(Database(url, "").read(name, [], None).rows(), key=repr)


def test_values_come_back_as_they_went(local_ws, url, name, monkeypatch):
    monkeypatch.setattr(hive_writer, "BYTES_PER_INSERT", 700)
    monkeypatch.setattr(thrift, "ROWS_PER_FETCH", 3)
    export(local_ws, TYPED, url, name)
    back = local_ws.import_database(url, name).to_polars()
    assert_frame_equal(back.sort("id"), TYPED, check_exact=True)
    some = local_ws.import_database(url, name, imported_columns=["full name", "id"], limit=2)
    assert some.to_polars().columns == ["full name", "id"]
    assert some.to_polars().height == 2
    with pytest.raises(kb.KiteboxesError, match="Did you mean 'truth'"):
        local_ws.import_database(url, name, imported_columns=["trut"]).to_polars()
    none = local_ws.import_database(url, f"select id, day from {name} where id < 0").to_polars()
    assert_frame_equal(none, TYPED.select("id", "day").clear())


def test_modes(local_ws, url, name):
    with pytest.raises(kb.KiteboxesError, match="There is no table"):
        export(local_ws, {"a": [1]}, url, name, INSERT)
    export(local_ws, pl.DataFrame(schema={"old": pl.Date}), url, name)
    with pytest.raises(kb.KiteboxesError, match="already exists"):
        export(local_ws, {"a": [1]}, url, name)
    export(local_ws, {"a": [1], "b": [[1, 2]]}, url, name, DROP)
    export(local_ws, {"A": ["2"]}, url, name, INSERT)
    with pytest.raises(kb.KiteboxesError, match=r"'2\.5'.*cannot hold"):
        export(local_ws, {"a": [3.0, 2.5]}, url, name, INSERT)
    assert rows(url, name) == [(1, "[1,2]"), (2, None)]

    def stopped():
        raise Cancelled("Stopped.")

    frame = pl.DataFrame({"a": [9]})
    for mode in DROP, INSERT:
        with pytest.raises(kb.KiteboxesError, match="Stopped"):
            Database(url, "").write(stopped, name, mode, Batches([frame], frame.schema))
    assert rows(url, name) == [(1, "[1,2]"), (2, None)]
    assert drafts(url) == []


def test_a_workspace_parameter_stays_a_value(local_ws, url):
    text = "'' or \"1\"; ${env:HOME}\n%s é"
    local_ws.text_parameter(name="word", value=text)
    query = kb.Parametric("select '$word' as a, \"it's $word\" as b")
    assert local_ws.import_database(url, query).to_polars().row(0) == (text, f"it's {text}")


def test_a_name_stays_a_name(local_ws, url, name):
    for bad in "a`; drop table b; --", "../a", "${env:HOME}":
        with pytest.raises(kb.KiteboxesError, match="must be like"):
            export(local_ws, {"a": [1]}, url, bad)
    with pytest.raises(kb.KiteboxesError, match="name"):
        export(local_ws, {"${env:HOME}\\": [1]}, url, name)
    with pytest.raises(kb.KiteboxesError, match=f"(?i){name}.*found|found.*{name}") as caught:
        local_ws.import_database(url, name).to_polars()
    assert len(str(caught.value)) < 500


def test_hive_types_and_odd_names(local_ws, hive, name):
    query = """select 1y a, cast(0.1 as float) b, 1e-10bd c, unhex('00ff') d, array(1, null) e,
        null f, timestamp'2024-01-01 00:00:00+01:00' g"""
    frame = local_ws.import_database(hive, query).to_polars()
    assert frame.dtypes[:2] == [pl.Int8, pl.Float32]
    expected = (Decimal("1e-10"), b"\0\xff", "[1,null]", None, dt.datetime(2023, 12, 31, 23))
    assert frame.row(0)[2:] == expected
    odd = {"a`b": [1], "c.d, e": [2], "select": [3]}
    export(local_ws, odd, hive, f"default.{name}")
    assert local_ws.import_database(hive, name).to_polars().to_dict(as_series=False) == odd


def test_hive_partitions_and_text_tables(local_ws, hive, name):
    export(local_ws, {"p": ["a/b", None], "v": [1, 2]}, hive, name, partition_by=["p"])
    export(local_ws, {"p": ["c"], "v": [3]}, hive, name, INSERT)
    assert rows(hive, name) == [(1, "a/b"), (2, None), (3, "c")]
    assert len(rows(hive, f"show partitions {name}")) == 3
    with pytest.raises(kb.KiteboxesError, match="name of a partition"):
        export(local_ws, {"p": [""], "v": [3]}, hive, name, INSERT)
    text = "row format delimited fields terminated by ','"
    execute(hive, f"create table {name}_text (s varchar(3)) {text}")
    for value in "a,b", "a\nb", "long":
        with pytest.raises(kb.KiteboxesError, match="cannot hold"):
            export(local_ws, {"s": [value]}, hive, f"{name}_text", INSERT)


def test_hive_says_what_a_failed_last_step_left(local_ws, hive, name, monkeypatch):
    export(local_ws, {"a": [1]}, hive, name)
    run = thrift.Session.run

    def failing(self, statement, **options):
        is_last = statement.startswith(("alter table kiteboxes_draft", "insert into table `"))
        run(self, "select nothing" if is_last else statement, **options)

    monkeypatch.setattr(thrift.Session, "run", failing)
    with pytest.raises(kb.KiteboxesError, match="No new rows were written"):
        export(local_ws, {"a": [2]}, hive, name, DROP)
    with pytest.raises(kb.KiteboxesError, match="had 1 rows before, and has 1 now"):
        export(local_ws, {"a": [2]}, hive, name, INSERT)
    assert rows(hive, name) == [(1,)]


def test_stop_cancels_a_hive_query(hive, monkeypatch):
    from impala.hiveserver2 import HiveServer2Cursor

    cancel, cancelled = HiveServer2Cursor.cancel_operation, []

    def cancelling(cursor):
        cancelled.append(cursor.query_string)
        cancel(cursor)

    def stop():
        raise Cancelled("Stopped.")

    monkeypatch.setattr(HiveServer2Cursor, "cancel_operation", cancelling)
    monkeypatch.setattr(thrift, "raise_if_stopped", stop)
    with pytest.raises(Cancelled):
        thrift.read(hive, "select sum(id % 7) from range(100000000)", [], None)
    assert cancelled == ["select sum(id % 7) from range(100000000)"]


@pytest.mark.parametrize("with_storage", [True, False])
def test_bigquery_types(local_ws, bigquery, name, with_storage, monkeypatch):
    url = bigquery if with_storage else bigquery.partition("&")[0]
    frame, used = google._frame, []
    monkeypatch.setattr(google, "_frame", lambda *args: used.append(args[1]) or frame(*args))
    times = {"at": [dt.datetime(2024, 1, 1, 1, 2, 3, 4, dt.UTC)], "clock": [dt.time(1, 2, 3, 4)]}
    export(local_ws, times, url, f"tests.shop.{name}")
    assert_frame_equal(local_ws.import_database(url, name).to_polars(), pl.DataFrame(times))
    assert [storage is not None for storage in used] == [with_storage]
    execute(url, f"create view shop.{name}_view as select clock from shop.{name}")
    assert rows(url, f"{name}_view") == [(dt.time(1, 2, 3, 4),)]
    query = "select [1, 2] as a, struct(1 as x, 'y' as y) as b, b'ab' as c"
    assert rows(url, query) == [([1, 2], {"x": 1, "y": "y"}, b"ab")]


def test_bigquery_keeps_the_table_when_it_refuses_the_rows(local_ws, bigquery, name):
    execute(bigquery, f"create table shop.{name} (a int64 not null)")
    with pytest.raises(kb.KiteboxesError, match=r"(?i)null"):
        export(local_ws, {"a": [1, None]}, bigquery, name, INSERT)
    assert rows(bigquery, name) == []


def test_a_key_is_read_from_the_environment_and_never_shown(local_ws, bigquery, monkeypatch):
    from cryptography.hazmat.primitives import serialization as spelling
    from cryptography.hazmat.primitives.asymmetric import rsa

    form = spelling.Encoding.PEM, spelling.PrivateFormat.PKCS8, spelling.NoEncryption()
    private = rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()
    key = {"private_key": private, "client_email": "a@b", "project_id": "own"}
    key["token_uri"] = "http://" + bigquery.partition("emulator=")[2].partition("&")[0]
    credentials, project = google._credentials(json.dumps(key), is_anonymous=False)
    assert (credentials.service_account_email, project) == ("a@b", "own")
    with pytest.raises(kb.KiteboxesError, match="must hold a service account's key") as caught:
        google._credentials('{"private_key": "swordfish', is_anonymous=False)
    assert "swordfish" not in str(caught.value)
    monkeypatch.setenv("TEST_KEY", json.dumps(key))
    with pytest.raises(kb.KiteboxesError, match="takes no key"):
        local_ws.import_database(bigquery, "t", password_variable="TEST_KEY").to_polars()


def test_lynxkite_boxes_run(local_ws, tmp_path, hive, bigquery, name):
    export(local_ws, {"n": [1, 2], "p": ["a", "b"]}, bigquery, name)
    raw = {"project_id": "tests", "dataset_id": "shop", "table_id": name, "views_enabled": "no"}
    query = {"bq_standard_sql": f"select sum(n) as s from shop.{name}", "parent_project_id": "x"}
    boxes = [
        box("raw", "Import from BigQuery (raw table)", credentials_file="", **raw),
        box("sum", "Import from BigQuery (Standard SQL result)", limit="", **query),
        box("out", "Export to Hive", {"table": "raw"}, table=name, mode=NEW, partition_by="p"),
        box("in", "Import from Hive", hive_table=name, sql="select p from this where n = 2"),
    ]
    files = {"raw": bigquery, "sum": bigquery, "out": hive, "in": hive}
    untrusted = errors(opened(tmp_path, local_ws.engine, boxes, files=files))
    assert all("came from a file" in untrusted[box_id] for box_id in ("raw", "sum", "in"))
    ws = opened(tmp_path, local_ws.engine, boxes, files=files, trust=True)
    ws["out"].compute()
    assert ws["sum"].to_polars().item() == 3
    assert ws["in"].to_polars().item() == "b"
