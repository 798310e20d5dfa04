import contextlib
import os
import sqlite3
import traceback
import urllib.parse
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from math import inf, nan
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import sqlalchemy
from adbc_driver_postgresql import dbapi
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sqlalchemy import NullPool

import kiteboxes as kb
from kiteboxes.errors import BoxError, Cancelled
from kiteboxes.io.tables import databases
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.database_writers import through_sqlalchemy
from kiteboxes.io.tables.database_writers.columns import ColumnType
from tests import database_servers
from tests.database_servers import PASSWORD
from tests.waiting import until

DROP, INSERT = "Drop the table if it already exists", "Insert into an existing table"
PEOPLE = pl.DataFrame(
    {"id": [2**53 + 1, 2, 3], "full name": ["Ada", None, "'; --"], "x": [0.5, None, 2]}
)


postgres, mariadb = database_servers.postgres, database_servers.mariadb


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return {"url": f"sqlite:///{tmp_path}/test.db"}
    return {"url": request.getfixturevalue("postgres"), "password_variable": "TEST_PASSWORD"}


@pytest.fixture
def name():
    return f"t{uuid.uuid4().hex}"


def execute(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_round_trip_and_modes(ws, database, name, request):
    if ws.engine.domain.name == "cluster":
        request.getfixturevalue("client").run(
            lambda secret: os.environ.update(TEST_PASSWORD=secret), PASSWORD
        )
    export = ws.import_dataframe(PEOPLE).export_to_database(name=name, **database).compute()
    with pytest.raises(BoxError, match="already exists"):
        export.compute()
    for mode, copies in (INSERT, 2), (DROP, 1):
        export.set(mode=mode).compute()
        back = ws.import_database(table=name, **database).to_polars()
        assert_frame_equal(back, pl.concat([PEOPLE] * copies))
    tables = (
        "sqlite_master"
        if "sqlite" in database["url"]
        else "(select tablename as name from pg_tables) t"
    )
    names = ws.import_database(table=f"select name from {tables}", **database).to_polars()["name"]
    assert not names.str.contains("draft").any()


@given(
    rows=st.lists(
        st.tuples(
            st.none() | st.integers(-(2**63), 2**63 - 1),
            st.none() | st.floats(allow_nan=False),
            st.none() | st.text(st.characters(codec="utf-8", exclude_characters="\0")),
        ),
        max_size=6,
    )
)
def test_any_table_survives_a_round_trip(local_ws, database, name, rows):
    frame = pl.DataFrame([(1, 0.5, "a"), *rows], ["n", "x", "text"], orient="row")
    local_ws.import_dataframe(frame).export_to_database(name=name, mode=DROP, **database).compute()
    back = local_ws.import_database(table=name, **database).to_polars()
    assert_frame_equal(back, frame, check_exact=True)


def test_columns_limit_and_sql(local_ws, database, name):
    local_ws.import_dataframe(PEOPLE).export_to_database(name=name, **database).compute()
    options = {"imported_columns": ["id"], "limit": 2, "sql": "select * from this where id < 9"}
    assert local_ws.import_database(table=name, **options, **database).to_polars().rows() == [(2,)]
    with pytest.raises(BoxError, match="absent"):
        local_ws.import_database(table="absent", **database)


def test_a_failed_export_changes_nothing(partitioned_ws, tmp_path):
    execute(
        path := tmp_path / "a.db", "create table t (n integer unique); insert into t values (3)"
    )
    table = partitioned_ws.import_dataframe(pl.DataFrame({"n": [1, 2, 3]}))
    with pytest.raises(BoxError, match="UNIQUE"):
        table.export_to_database(f"sqlite:///{path}", "t", mode=INSERT).compute()
    assert partitioned_ws.import_database(f"sqlite:///{path}", "t").to_polars().rows() == [(3,)]


def test_postgres_types(local_ws, postgres, name):
    login = {"url": postgres, "password_variable": "TEST_PASSWORD"}
    row = {"b": True, "d": date(2024, 1, 31), "t": datetime(2024, 1, 31, 1, tzinfo=UTC)}
    table = local_ws.import_dataframe(pl.DataFrame([row | {"l": [1], "m": Decimal("1.25")}]))
    table.export_to_database(name=f"public.{name}", **login).compute()
    [back] = local_ws.import_database(table=f"public.{name}", **login).to_polars().to_dicts()
    assert back == row | {"l": "[1]", "m": Decimal("1.25")}


def test_late_values_of_another_type_in_sqlite(local_ws, tmp_path):
    execute(
        path := tmp_path / "a.db",
        "create table t as with recursive r(n) as (select 1 union all select n + 1 from r "
        "where n < 20000) select n, null as m, n as k from r; insert into t values ('x', 'y', 0.5)",
    )
    back = local_ws.import_database(f"sqlite:///{path}", "t").to_polars()
    assert (back.row(0), back.row(-1)) == (("1", None, 1.0), ("x", "y", 0.5))


@pytest.mark.parametrize("declared", ["string", "uuid", "json", "datetime"])
def test_text_that_sqlite_would_store_as_another_number_is_refused(local_ws, tmp_path, declared):
    execute(path := tmp_path / "a.db", f"create table t (code {declared})")

    def insert(*codes):
        table = local_ws.import_dataframe(pl.DataFrame({"code": codes}))
        table.export_to_database(f"sqlite:///{path}", "t", mode=INSERT).compute()

    for code in ["007", "1.10", "12E3", " 7", "12345678901234567890"]:
        with pytest.raises(BoxError, match=f"values such as '{code}'"):
            insert("a", code)
    insert("0x7", "2024-01-31", None, "9007199254740993", "-1.5")
    with contextlib.closing(sqlite3.connect(path)) as connection:
        stored = [code for (code,) in connection.execute("select cast(code as text) from t")]
    assert stored == ["0x7", "2024-01-31", None, "9007199254740993", "-1.5"]


def test_a_parameter_stays_within_the_quotes_of_a_query(local_ws, tmp_path):
    execute(path := tmp_path / "a.db", "create table t as select 'O''Hare' as a union select 'b'")
    local_ws.parameter("table", "t")

    def found(name, text):
        local_ws.parameter(name, text)
        query = kb.Parametric(f"select a from $table -- it's ${name}\nwhere a = '${name}'")
        return local_ws.import_database(f"sqlite:///{path}", query).to_polars()["a"].to_list()

    assert found("airport", "O'Hare") == ["O'Hare"]
    assert found("condition", "x' or\n'a' = 'a") == []
    with pytest.raises(BoxError, match="has a backslash"):
        found("folder", "a\\")


def test_a_url_may_name_its_driver(partitioned_ws, tmp_path):
    url = f"sqlite+pysqlite:///{tmp_path}/a.db"
    partitioned_ws.import_dataframe(PEOPLE).export_to_database(url, "t").compute()
    assert partitioned_ws.import_database(url, "t").to_polars().equals(PEOPLE)


def test_a_changed_sqlite_file_is_read_again(local_ws, tmp_path):
    path = tmp_path / "a.db"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript("pragma journal_mode=wal; create table t as select 1 as n")
        table = local_ws.import_database(f"jdbc:sqlite:{path}", "t")
        assert table.state == table.state
        connection.execute("update t set n = 2")
        assert table.to_polars().item() == 2
    with pytest.raises(BoxError, match=r"Did you mean 'a\.db'"):
        local_ws.import_database(f"sqlite:///{tmp_path}/b.db", "t")


def test_results_are_neither_stale_nor_mixed(postgres, name, tmp_path):
    login = {"url": postgres, "password_variable": "TEST_PASSWORD"}
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))

    def store(n):
        table = ws.import_dataframe(pl.DataFrame({"n": [n]}))
        table.export_to_database(name=name, mode=DROP, **login).compute()

    store(1)
    table = ws.import_database(table=name, **login)
    store(2)
    assert ws.import_database(table=name, **login).box_id == table.box_id
    assert table.to_polars().item() == 2
    store(3)
    ws.engine.memory.clear()
    with pytest.raises(BoxError, match="has changed since it was read"):
        table.to_polars()
    assert table.to_polars().item() == 3


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ada:hunter2@127.0.0.1/db",
        "postgresql://ada:hun/ter2@127.0.0.1/db",
        "jdbc:postgresql://127.0.0.1/db?user=ada&password=hunter2",
        "jdbc:oracle:thin:ada/hunter2@//127.0.0.1/db",
        "Server=127.0.0.1;PWD=hunter2",
    ],
)
def test_a_password_is_refused_before_it_is_stored(local_ws, url):
    with pytest.raises(BoxError, match="holds a password") as refusal:
        local_ws.add("import_database", url=url)
    assert "ter2" not in str(refusal.value)
    with pytest.raises(BoxError, match="not the password"):
        local_ws.add("import_database", password_variable="hunter2")
    assert not local_ws.boxes


def test_the_password_reaches_no_file_and_no_message(postgres, tmp_path, monkeypatch):
    ws = kb.Workspace(engine=kb.Engine(cache=tmp_path / "cache"))
    table = ws.import_database(postgres, "select 1 as n", password_variable="TEST_PASSWORD")
    ws.save(tmp_path / "ws.json")
    ws.engine.store.flush()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) > 1
    assert not any(b"s3cret" in path.read_bytes() for path in files)
    with pytest.raises(BoxError, match="Trust"):
        kb.Workspace.load(tmp_path / "ws.json")[table.box_id].to_polars()
    monkeypatch.setenv("TEST_PASSWORD", "wrong s3cret")
    for url, message in [(postgres, "authentication failed"), (postgres + "?nonsense", "nonsense")]:
        with pytest.raises(BoxError, match=message) as failure:
            ws.import_database(url, "t", password_variable="TEST_PASSWORD")
        assert "s3cret" not in "".join(traceback.format_exception(failure.value))
    with pytest.raises(BoxError, match="is not set"):
        ws.import_database(postgres, "t", password_variable="ABSENT_PASSWORD")


class Server:
    """Runs SQL with the database's own driver, and exports to it."""

    def __init__(self, kind, request, ws):
        self.kind, self.ws, self.name = kind, ws, f"t{uuid.uuid4().hex}"
        if kind in ("sqlite", "pysqlite"):
            self.path = request.getfixturevalue("tmp_path") / "a.db"
            self.login = {"url": f"sqlite{'+pysqlite' * (kind != 'sqlite')}:///{self.path}"}
        else:
            self.login = {"url": request.getfixturevalue(kind)}
            self.login |= {"password_variable": "TEST_PASSWORD"} if kind == "postgres" else {}

    def connect(self):
        if self.kind == "postgres":
            secret = urllib.parse.quote(PASSWORD, safe="")
            return dbapi.connect(self.login["url"].replace("@", f":{secret}@"))
        if self.kind == "mariadb":
            return sqlalchemy.create_engine(self.login["url"], poolclass=NullPool).raw_connection()
        return sqlite3.connect(self.path)

    def run(self, *statements):
        """The rows of the last one. `$t` is the test's table."""
        with contextlib.closing(self.connect()) as connection:
            with contextlib.closing(connection.cursor()) as cursor:
                for statement in statements:
                    cursor.execute(statement.replace("$t", self.name))
                rows = list(cursor.fetchall()) if statement.startswith("select") else []
            connection.commit()
        return rows

    def texts(self):
        setup = {"postgres": ["set timezone = 'UTC'"], "mariadb": ["set time_zone = '+00:00'"]}
        spelled = {"postgres": "v::text", "mariadb": "concat(v)"}.get(self.kind, "v")
        return [row[0] for row in self.run(*setup.get(self.kind, []), f"select {spelled} from $t")]

    def tables(self):
        listing = "select table_name from information_schema.tables"
        rows = self.run("select name from sqlite_master" if "sqlite" in self.kind else listing)
        return [name for (name,) in rows]

    def export(self, data, mode=INSERT, job=None):
        table = self.ws.import_dataframe(pl.DataFrame(data))
        table.export_to_database(name=self.name, mode=mode, **self.login).compute(job)

    def read(self):
        return self.ws.import_database(table=self.name, **self.login).to_polars()


def case(kind, *values):
    marks = [pytest.mark.heavy] if kind == "mariadb" else []
    return pytest.param(kind, *values, marks=marks, id="-".join(map(str, [kind, *values[:2]])))


@pytest.fixture(params=[case(kind) for kind in ["sqlite", "pysqlite", "postgres", "mariadb"]])
def server(request, partitioned_ws):
    return Server(request.param, request, partitioned_ws)


REFUSED = object()
TOKYO = datetime(2024, 1, 31, 9, 0, 0, 123456, tzinfo=ZoneInfo("Asia/Tokyo"))
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
NANOSECOND = pl.Series([1], dtype=pl.Datetime("ns"))
ON_SERVERS = [
    ("double precision", 5, "5"),
    ("double precision", 2**53 + 1, REFUSED),
    ("double precision", Decimal("0.10"), "0.1"),
    ("bigint", 5.0, "5"),
    ("bigint", 5.5, REFUSED),
    ("bigint", "9007199254740993", "9007199254740993"),
    ("bigint", "5x", REFUSED),
    ("bigint", date(2024, 1, 31), REFUSED),
    ("integer", 7, "7"),
    ("integer", 2**31, REFUSED),
    ("integer", nan, REFUSED),
    ("smallint", True, "1"),
    ("float(24)", 0.1, "0.1"),
    ("float(24)", 1 / 3, REFUSED),
    ("float(24)", 2**24 + 1, REFUSED),
    ("float(24)", 1e300, REFUSED),
    ("numeric(10, 2)", 5, "5.00"),
    ("numeric(10, 2)", 19.99, "19.99"),
    ("numeric(10, 2)", Decimal("1.2500"), "1.25"),
    ("numeric(10, 2)", Decimal("1.255"), REFUSED),
    ("numeric(10, 2)", 1e-7, REFUSED),
    ("numeric(10, 2)", 10**8, REFUSED),
    ("numeric(50, 6)", Decimal("44.123456"), "44.123456"),
    ("text", 0.1 + 0.2, "0.30000000000000004"),
    ("text", 5, "5"),
    ("varchar(3)", "Zoe", "Zoe"),
    ("varchar(3)", "Zoey", REFUSED),
    ("varchar(3)", "Zoe ", REFUSED),
    ("date", "2024-01-31", "2024-01-31"),
    ("date", "01/02/2024", REFUSED),
    ("date", datetime(2024, 1, 31), "2024-01-31"),
    ("date", datetime(2024, 1, 31, 9), REFUSED),
    ("date", 20240131, REFUSED),
    ("timestamp(6)", TOKYO, "2024-01-31 00:00:00.123456"),
    ("timestamp(6)", "2024-01-31T09:00:00.123456+09:00", "2024-01-31 00:00:00.123456"),
    ("timestamp(6)", "2024-01-31 09:00:00.1234567", REFUSED),
    ("timestamp(6)", NANOSECOND, REFUSED),
    ("timestamp(0)", date(2024, 1, 31), "2024-01-31 00:00:00"),
    ("timestamp(0)", TOKYO, REFUSED),
    ("time(3)", time(9, 0, 0, 125000), "09:00:00.125"),
    ("time(0)", time(9, 0, 0, 125000), REFUSED),
    ("uuid", UUID, UUID),
    ("uuid", "nonsense", REFUSED),
    ("json", [1, 2], "[1,2]"),
    ("json", "{", REFUSED),
]
CONVERSIONS = {
    "postgres": [
        *ON_SERVERS,
        ("numeric", 1e-20, "0.00000000000000000001"),
        ("numeric", nan, "NaN"),
        ("numeric(5, -2)", 1200, "1200"),
        ("numeric(5, -2)", 1250, REFUSED),
        ("money", 1.005, REFUSED),
        ("boolean", 1, "true"),
        ("boolean", 2, REFUSED),
        ("timestamptz", TOKYO, "2024-01-31 00:00:00.123456+00"),
        ("timestamptz", datetime(2024, 1, 31), "2024-01-31 00:00:00+00"),
        ("interval", timedelta(seconds=-90.5), "-00:01:30.5"),
        ("interval", 5, REFUSED),
        ("jsonb", {"a": 1}, '{"a": 1}'),
        ("bytea", b"\xff", "\\xff"),
        ("char(3)", "abcd", REFUSED),
        ("bit(3)", "1010", REFUSED),
        ("integer[]", "{1,2}", "{1,2}"),
        ("varchar(1)[]", "{ab}", REFUSED),
        ("numeric(3, 1)[]", "{1.25}", REFUSED),
        ("information_schema.yes_or_no", "YES!", REFUSED),
        ("information_schema.cardinal_number", 5.0, "5"),
    ],
    "mariadb": [
        *ON_SERVERS,
        ("double", nan, REFUSED),
        ("double(5, 2)", 1.255, REFUSED),
        ("bigint unsigned", pl.Series([2**64 - 1], dtype=pl.UInt64), str(2**64 - 1)),
        ("integer auto_increment key", 0, "0"),
        ("datetime", TOKYO, REFUSED),
        ("enum('a', 'b')", "b", "b"),
        ("enum('a', 'b')", 1, REFUSED),
        ("year", 5, REFUSED),
        ("text", "東京", REFUSED),
        ("blob", b"ab", b"ab"),
    ],
    "sqlite": [
        ("real", 5, 5.0),
        ("real", 2**53 + 1, REFUSED),
        ("real", nan, REFUSED),
        ("real", inf, inf),
        ("integer", 5.0, 5),
        ("integer", 5.5, REFUSED),
        ("integer", "five", REFUSED),
        ("text", 0.1 + 0.2, "0.30000000000000004"),
        ("text", time(9, 0, 0, 125000), "09:00:00.125"),
        ("numeric", Decimal("1.25"), 1.25),
        ("numeric", 2**53 + 1, 2**53 + 1),
        ("decimal(30, 20)", Decimal("1.00000000000000000001"), REFUSED),
        ("date", datetime(2024, 1, 31, 9), REFUSED),
        ("timestamp", TOKYO, "2024-01-31 09:00:00.123456+09:00"),
        ("blob", b"\xff", b"\xff"),
        ("", "007", "007"),
    ],
}


@pytest.mark.parametrize(
    ("kind", "declared", "value", "stored"),
    [case(kind, *each) for kind, cases in CONVERSIONS.items() for each in cases],
)
def test_a_value_is_converted_exactly_or_refused(request, local_ws, kind, declared, value, stored):
    server = Server(kind, request, local_ws)
    server.run(f"create table $t (v {declared})")
    data = {"v": value if isinstance(value, pl.Series) else [value]}
    if stored is REFUSED:
        with pytest.raises(
            BoxError,
            match=r"(?i)exactly|range|overflow|invalid|incorrect|"
            r"constraint|too long|not match|could round",
        ):
            server.export(data)
    else:
        server.export(data)
    assert repr(server.texts()) == repr([] if stored is REFUSED else [stored])


@pytest.mark.parametrize("declared", ["integer", "numeric(5)"])
def test_columns_are_matched_by_name(server, declared):
    server.run(f"create table $t (a {declared}, kept integer default 9, b real, c date)")
    server.export({"B": [1, None, 3], "c": [None] * 3, "a": [4, 5, None]})
    rows = server.run("select cast(a as integer), kept, b, c from $t")
    assert rows == [(4, 9, 1, None), (5, 9, None, None), (None, 9, 3, None)]
    with pytest.raises(BoxError, match="Did you mean 'kept'"):
        server.export({"kep": [1]})


def test_a_late_failure_leaves_the_old_table(server):
    server.export({"v": [1]}, DROP)
    too_large = pl.Series([1, 2, 3, 4, 2**64 - 1], dtype=pl.UInt64)
    failing = [({"v": too_large}, DROP), ({"v": too_large}, INSERT)]
    if server.kind != "postgres":
        failing += [({"v": [1], "V": [2]}, DROP)]
    if server.kind == "mariadb":
        failing += [({"v": [0.5, inf]}, DROP)]
    for data, mode in failing:
        with pytest.raises(BoxError, match=r"(?i)exactly|duplicate column"):
            server.export(data, mode)
        assert server.run("select v from $t") == [(1,)]
    assert not [name for name in server.tables() if "kiteboxes" in name]


@pytest.mark.parametrize("mode", [DROP, INSERT])
def test_stop_leaves_the_old_table(server, mode, monkeypatch):
    server.export({"v": [1]}, DROP)
    job, fit = kb.Job(), ColumnType.fit

    def stopping(self, column):
        if 6 in column.cast(pl.Int64):
            job.cancel()
        return fit(self, column)

    monkeypatch.setattr(ColumnType, "fit", stopping)
    with pytest.raises(Cancelled):
        server.export({"v": [2, 3, 4, 5, 6]}, mode, job)
    monkeypatch.undo()
    server.export({"v": [7]})
    assert server.run("select v from $t order by v") == [(1,), (7,)]
    until(lambda: not [name for name in server.tables() if "kiteboxes" in name])


def test_exports_side_by_side(server):
    def export(mode, n):
        table = kb.Workspace(engine=server.ws.engine).import_dataframe(pl.DataFrame({"v": [n]}))
        try:
            table.export_to_database(name=server.name, mode=mode, **server.login).compute()
        except BoxError as error:
            return str(error)

    with ThreadPoolExecutor(4) as pool:
        errors = list(pool.map(export, ["The table must not exist"] * 4, range(4)))
        assert sorted("already exists" in error if error else 2 for error in errors) == [1, 1, 1, 2]
        assert server.run("select v from $t") == [(errors.index(None),)]
        assert not any(pool.map(export, [DROP] * 4, range(4)))
        assert not any(pool.map(export, [INSERT] * 4, range(4)))
    assert server.run("select count(*) from $t") == [(5,)]


@pytest.mark.parametrize("name", ["my table", "order", "with 50% off", 'a-"b":c', "select list"])
def test_odd_names(server, name):
    server.name, frame = name, pl.DataFrame({name: [1]})
    for mode in "The table must not exist", DROP, INSERT:
        server.export(frame, mode)
    assert_frame_equal(server.read(), pl.concat([frame] * 2))


def test_column_names_are_no_patterns(server):
    frame = pl.DataFrame({"*": [1], "^a.$": [0.5], "^b.$": [Decimal("1.5")], "^c.$": [time(9)]})
    server.export(frame.clear(), DROP)
    server.export(pl.DataFrame([frame.row(0), [None] * 4], frame.schema, orient="row"))
    assert [row[:2] for row in server.run("select * from $t")] == [(1, 0.5), (None, None)]
    with pytest.raises(BoxError, match=r"Column '\^a\.\$' has values such as 'x'"):
        server.export({"^a.$": ["x"]})


@pytest.mark.parametrize("kind", [case("postgres"), case("mariadb")])
def test_zones_fractions_and_decimals_survive(request, partitioned_ws, kind):
    row = {
        "zoned": TOKYO,
        "naive": datetime(1900, 1, 31, 9, 0, 0, 5),
        "day": date(2024, 1, 31),
        "time": time(9, 0, 0, 5),
        "decimal": Decimal("12345678901234567890.123456"),
        "short decimal": Decimal("44.123456"),
        "float": 1 / 3,
        "text": "東京 🙂" * 20_000,
    }
    server = Server(kind, request, partitioned_ws)
    server.export([row, dict.fromkeys(row)], DROP)
    back = server.read().to_dicts()
    if kind == "mariadb":  # Its times are also durations.
        row["time"] = timedelta(hours=9, microseconds=5)
    assert back == [row, dict.fromkeys(row)]


def test_postgres_names_are_not_cut(request, local_ws):
    server = Server("postgres", request, local_ws)
    server.name = "x" * 64
    with pytest.raises(BoxError, match="longer than 63 bytes"):
        server.export({"v": [1]}, DROP)


def test_the_portable_way_for_other_databases(tmp_path):
    def write(mode, frame):
        through_sqlalchemy.write(
            lambda: None, f"sqlite:///{path}", "t", mode, Batches([frame], frame.schema)
        )

    path = tmp_path / "a.db"
    for mode in "The table must not exist", DROP, INSERT:
        write(mode, PEOPLE)
    with pytest.raises(kb.KiteboxesError, match="cannot hold exactly"):
        write(DROP, pl.DataFrame({"v": pl.Series([2**64 - 1], dtype=pl.UInt64)}))
    with contextlib.closing(sqlite3.connect(path)) as connection:
        assert connection.execute("select * from t").fetchall() == PEOPLE.rows() * 2
        assert connection.execute("select name from sqlite_master").fetchall() == [("t",)]


@pytest.mark.heavy
def test_mariadb_drops_only_abandoned_drafts(request, local_ws):
    server = Server("mariadb", request, local_ws)
    dead, live = "kiteboxes_draft_" + "0" * 12, "kiteboxes_draft_" + "1" * 12
    server.run(f"create table {dead} (v int)", f"create table {live} (v int)")
    with contextlib.closing(server.connect()) as writer:
        writer.cursor().execute(f"select get_lock('{live}', 0)")
        server.export({"v": [1]}, DROP)
        assert [name for name in server.tables() if "kiteboxes" in name] == [live]
    server.run(f"drop table {live}")


@pytest.mark.heavy
def test_mariadb_refuses_what_it_could_not_undo(request, local_ws):
    server = Server("mariadb", request, local_ws)
    server.run("create table $t (v int) engine = MyISAM")
    with pytest.raises(BoxError, match="stored by MyISAM"):
        server.export({"v": [1]})
    server.run(
        "drop table $t",
        "create table $t (v int key)",
        "create table $t_2 (v int references $t (v))",
    )
    with pytest.raises(BoxError, match="refers to"):
        server.export({"v": [1]}, DROP)


@pytest.mark.parametrize("query", ["select 1 as a", kb.Parametric("select '$word' as a")])
def test_each_call_runs_its_query_once(local_ws, tmp_path, monkeypatch, query):
    """A warehouse bills each run."""
    execute(tmp_path / "a.db", "create table t (a)")
    scan, runs = databases._scan, []
    monkeypatch.setattr(databases, "_scan", lambda *a, **k: runs.append(a) or scan(*a, **k))
    local_ws.text_parameter(name="word", value="x")
    for calls in 1, 2:
        table = local_ws.import_database(f"sqlite:///{tmp_path}/a.db", query)
        assert table.to_polars().equals(table.to_polars())
        assert len(runs) == calls
