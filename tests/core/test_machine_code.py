"""Cached machine code is used when it is current, and never otherwise."""

import importlib
import sys
import tomllib
from pathlib import Path
from subprocess import PIPE, Popen

import numba
import numpy as np
import pytest
from numba.core import event
from numba.core.caching import IndexDataCacheFile
from packaging.requirements import Requirement

import kiteboxes as kb
from kiteboxes.runtime import stopping

CALLER = """
import edited_callee
from edited_callee import IMPORTED, Pair
from kiteboxes.runtime.compiled import compiled

@compiled
def total(pair):
    return 1 + edited_callee.middle() + IMPORTED + edited_callee.TABLE[0] + pair.first
"""
CALLEE = """
from collections import namedtuple
import numpy as np
from kiteboxes.runtime.compiled import compiled

IMPORTED = 100
TABLE = np.array([1000])
Pair = namedtuple("Pair", "first second")

@compiled
def innermost():
    return 10

@compiled
def middle():
    return innermost()
"""


class Kernels:
    """Two modules of kernels, which are imported afresh as a new process would."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "edited_caller.py").write_text(CALLER)
        (folder / "edited_callee.py").write_text(CALLEE)

    def edit(self, old, new):
        for file in self.folder.glob("*.py"):
            file.write_text(file.read_text().replace(old, new))

    def forget(self):
        for name in ("edited_caller", "edited_callee"):
            sys.modules.pop(name, None)

    def load(self):
        self.forget()
        return importlib.import_module("edited_caller")

    def run(self, module=None):
        """The result, and whether anything was compiled for it."""
        module = module or self.load()
        with event.install_recorder("numba:compile") as compiling:
            return module.total(module.Pair(10_000, 20_000)), bool(compiling.buffer)


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    yield (made := Kernels(tmp_path))
    made.forget()


def test_every_edit_that_reaches_a_kernel_compiles_it_again(kernels):
    assert [kernels.run(), kernels.run()] == [(11_111, True), (11_111, False)]
    for old, new, expected in [
        ("return 1 +", "return 2 +", 11_112),
        ("return 10", "return 20", 11_122),
        ("= 100", "= 200", 11_222),
        ("[1000]", "[2000]", 12_222),
        ("first second", "second first", 22_222),
    ]:
        kernels.edit(old, new)
        assert kernels.run() == (expected, True)


def test_a_process_that_outlives_an_edit_does_not_store_old_code_as_new(kernels):
    imported = kernels.load()
    kernels.edit("return 10", "return 20")
    assert [kernels.run(imported)[0], kernels.run()[0]] == [11_111, 11_121]


def test_damaged_machine_code_is_compiled_again_and_then_kept(kernels):
    kernels.run()
    for file in kernels.folder.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:50])
    assert [kernels.run(), kernels.run()] == [(11_111, True), (11_111, False)]


def test_machine_code_that_could_not_be_replaced_is_not_loaded(kernels, monkeypatch):
    kernels.run()
    kernels.edit("return 10", "return 20")
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", lambda *_: None)
    assert [kernels.run()[0], kernels.run()[0]] == [11_121, 11_121]


def test_code_with_bounds_checks_is_cached_apart(kernels, monkeypatch):
    kernels.edit("def middle():", "def middle(values):")
    kernels.edit("return innermost()", "return values[1]")

    def read_past_the_end(checked):
        monkeypatch.setenv("NUMBA_BOUNDSCHECK", checked)
        numba.config.reload_config()
        with event.install_recorder("numba:compile") as compiling:
            kernels.load().edited_callee.middle(np.arange(2)[:1])
        return bool(compiling.buffer)

    try:
        assert read_past_the_end("0")
        with pytest.raises(IndexError):
            read_past_the_end("1")
        assert not read_past_the_end("0")
    finally:
        monkeypatch.undo()
        numba.config.reload_config()


def test_stop_ends_compiling_and_the_kernel_works_afterwards(kernels):
    class StopAtTheInnermost(event.RecordingListener):
        def on_start(self, started):
            if started.data["dispatcher"].__name__ == "innermost":
                stopping.stop("compiling")

    module = kernels.load()
    with event.install_listener("numba:compile", StopAtTheInnermost()), pytest.raises(kb.Cancelled):
        stopping.run_for("compiling", kernels.run, module)
    assert kernels.run(module) == (11_111, True)


def test_only_the_release_of_numba_that_these_tests_ran_on_is_allowed():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [allowed] = [
        r.specifier for r in map(Requirement, project["dependencies"]) if r.name == "numba"
    ]
    major, minor = numba.version_info.short
    assert [f"{major}.{minor + step}.0" in allowed for step in (-1, 0, 1)] == [False, True, False]


def test_of_two_processes_that_need_a_kernel_only_one_compiles_it(kernels):
    script = (
        "import numba, edited_caller as m\n"
        "print(flush=True); input()\n"
        "m.total(m.Pair(1, 2))\n"
        "print(len(m.total._dispatcher.stats.cache_misses))"
    )
    options = {"cwd": kernels.folder, "stdin": PIPE, "stdout": PIPE, "text": True}
    both = [Popen([sys.executable, "-c", script], **options) for _ in range(2)]
    for process in both:
        process.stdout.readline()
    for process in both:
        print(file=process.stdin, flush=True)
    assert sorted(int(process.communicate()[0]) for process in both) == [0, 1]
