"""A `@kb.box` function on DataFrames runs in the isolated process as it would in the notebook."""

import importlib
import os
import sys
import threading

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.kernels.user_code import functions
from kiteboxes.runtime import stopping


def call(function):
    table = pl.DataFrame({"x": [1, 2]})
    return stopping.run_for("user", functions.call, function, {"table": table}).row(0)


@pytest.fixture
def helpers(tmp_path, monkeypatch):
    (tmp_path / "own_helpers.py").write_text("RATE = 1\ndef rate():\n    return RATE\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("own_helpers")
    del sys.modules["own_helpers"]


def test_a_crash_on_a_tiny_table_fails_only_its_box(local_ws):
    @kb.box
    def crash_on_few_rows(table: pl.DataFrame) -> pl.DataFrame:
        os._exit(3)

    table = local_ws.import_dataframe(pl.DataFrame({"x": [1]}))
    with pytest.raises(kb.BoxError, match=r"isolated process ended \(exit code 3"):
        table.crash_on_few_rows()
    assert table.to_polars().item() == 1


def test_one_that_cannot_be_pickled_runs_here():
    lock = threading.Lock()
    assert call(lambda table: pl.select(os.getpid() + lock.locked())) == (os.getpid(),)


def test_it_sees_the_modules_folder_and_variables_of_now(helpers, tmp_path, monkeypatch, capsys):
    def look(table):
        print("rows:", len(table))
        seen = os.getpid(), helpers.rate(), os.getcwd(), os.environ.get("OWN_SETTING")
        return pl.DataFrame([seen], orient="row")

    assert call(look)[1:] == (1, os.getcwd(), None)
    helpers.RATE = 2
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OWN_SETTING", "on")
    pid, *seen = call(look)
    assert pid != os.getpid()
    assert seen == [2, str(tmp_path), "on"]
    assert capsys.readouterr().out == "rows: 2\n" * 2


def test_one_that_imports_a_loaded_module_of_the_user_gets_that_module(helpers):
    def look(table):
        import own_helpers

        return pl.select(rate=own_helpers.rate(), pid=os.getpid())

    for helpers.RATE in (3, 4):
        rate, pid = call(look)
        assert (rate, pid == os.getpid()) == (helpers.RATE, False)


def test_a_relative_import_gets_the_loaded_module_too(tmp_path, monkeypatch):
    (package := tmp_path / "own_package").mkdir()
    (package / "rates.py").write_text("RATE = 1")
    (package / "__init__.py").write_text(
        "import os, polars\n"
        "def look(table):\n"
        "    from .rates import RATE\n"
        "    return polars.select(rate=RATE, pid=os.getpid())\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("own_package.rates").RATE = 5
    try:
        rate, pid = call(sys.modules["own_package"].look)
    finally:
        del sys.modules["own_package"], sys.modules["own_package.rates"]
    assert (rate, pid == os.getpid()) == (5, False)


def test_a_module_that_only_the_function_imports_is_read_anew(tmp_path, monkeypatch):
    def look(table):
        import late_helpers

        return pl.select(late_helpers.RATE)

    call(lambda table: table)  # The child starts before the folder is on the path.
    monkeypatch.syspath_prepend(tmp_path)
    for rate in (1, 20):
        (tmp_path / "late_helpers.py").write_text(f"RATE = {rate}")
        assert call(look) == (rate,)


def test_one_that_changes_a_variable_changes_the_notebooks():
    calls = []

    def count(table):
        calls.append(len(table))
        return pl.select(len(calls))

    assert [call(count), call(count)] == [(1,), (2,)]
    assert calls == [2, 2]


def test_its_error_and_what_it_printed_come_back(capsys):
    def fail(table):
        print("so far", file=sys.stderr)
        return table["y"]

    with pytest.raises(kb.KiteboxesError, match=r'ColumnNotFoundError: "y" not found'):
        call(fail)
    assert capsys.readouterr().err == "so far\n"
