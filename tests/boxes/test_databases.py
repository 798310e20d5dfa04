import contextlib
import glob
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import kiteboxes as kb
from kiteboxes.errors import BoxError

PASSWORD = "s3cret/@ pa%ss"
DROP, INSERT = "Drop the table if it already exists", "Insert into an existing table"
PEOPLE = pl.DataFrame(
    {"id": [2**53 + 1, 2, 3], "full name": ["Ada", None, "'; --"], "x": [0.5, None, 2]}
)


@pytest.fixture(scope="module")
def postgres():
    """The URL of a server on loopback whose password is in the environment."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="")
    if not found:
        pytest.skip("PostgreSQL is not installed.")
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:

        def run(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", "ada", "--pwfile=password", "-A", "scram-sha-256", "-N", "-E", "UTF8")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        run("pg_ctl", "start", "-w", "-l", "log", "-o", settings)
        try:
            patch.setenv("TEST_PASSWORD", PASSWORD)
            yield f"postgresql://ada@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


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
    assert back | {"m": Decimal(back["m"])} == row | {"l": "[1]", "m": Decimal("1.25")}


def test_late_values_of_another_type_in_sqlite(local_ws, tmp_path):
    execute(
        path := tmp_path / "a.db",
        "create table t as with recursive r(n) as (select 1 union all select n + 1 from r "
        "where n < 20000) select n, null as m, n as k from r; insert into t values ('x', 'y', 0.5)",
    )
    back = local_ws.import_database(f"sqlite:///{path}", "t").to_polars()
    assert (back.row(0), back.row(-1)) == (("1", None, 1.0), ("x", "y", 0.5))


def test_other_drivers_go_through_sqlalchemy(partitioned_ws, tmp_path):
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
