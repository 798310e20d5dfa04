"""A `@kb.box` function on large DataFrames runs in the child as it would in the notebook."""

import importlib
import os
import sys

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.kernels.user_code import functions
from kiteboxes.runtime import isolation, system_memory

LARGE = pl.select(x=pl.int_range(functions.SMALL_ROWS + 1))


def call(function, table=LARGE):
    return functions.call(
        lambda *args: isolation.call("user", *args), function, {"table": table}
    ).row(0)


@pytest.fixture
def helpers(tmp_path, monkeypatch):
    (tmp_path / "own_helpers.py").write_text("RATE = 1\ndef rate():\n    return RATE\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("own_helpers")
    del sys.modules["own_helpers"]


@pytest.mark.parametrize(
    ("rows", "limited", "here"), [(4, False, True), (4, True, False), (len(LARGE), False, False)]
)
def test_only_small_tables_without_a_memory_limit_stay_here(monkeypatch, rows, limited, here):
    monkeypatch.setattr(system_memory, "is_limited", lambda: limited)
    [pid] = call(lambda table: pl.select(os.getpid()), LARGE[:rows])
    assert (pid == os.getpid()) == here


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
    assert capsys.readouterr().out == "rows: 1001\n" * 2


def test_one_that_imports_a_loaded_module_of_the_user_gets_that_module(helpers):
    def look(table):
        import own_helpers

        return pl.select(own_helpers.rate())

    helpers.RATE = 3
    assert call(look) == (3,)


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
    assert calls == [len(LARGE)] * 2


def test_its_error_and_what_it_printed_come_back(capsys):
    def fail(table):
        print("so far", file=sys.stderr)
        return table["y"]

    with pytest.raises(kb.KiteboxesError, match=r'ColumnNotFoundError: "y" not found'):
        call(fail)
    assert capsys.readouterr().err == "so far\n"
