"""Run as a script: forks writers, and kills each at a random moment. `check` reads what they left.

It forks because starting Python 200 times is slow. The parent never runs Polars, whose threads
would not survive a fork.
"""

import itertools
import os
import random
import signal
import sys
import time
from pathlib import Path

import polars as pl

import kiteboxes as kb
from kiteboxes import operations as ops

KILLS = 200
SIZES = [3000, 5000]


def numbers(size):
    values = ops.random_uniform(ops.new_rows(size), 0, "")
    values.operation.costly = True
    return kb.Table.of(x=values)


def write(kind, folder, turn):
    ws = kb.Workspace(engine=kb.Engine(cache=folder / "cache"))
    made = ws.create_vertices(size=SIZES[turn % 2])
    if kind == "save":
        ws.save(folder / "w.json")
    elif kind == "export":
        made.export_to_csv(folder / "t.csv", save_mode="overwrite").compute()
    elif kind == "folder":
        made.export_to_csv(folder / "parts", as_folder=True, save_mode="overwrite").compute()
    elif kind == "snapshot":
        made.save_to_snapshot(folder / "s.snapshot", save_mode="overwrite").compute()
    else:
        ws.engine.compute(numbers(1000 + turn).entities())
        ws.engine.store.flush()


def check(kind, folder):
    ws = kb.Workspace(engine=kb.Engine(cache=folder / "cache"))
    if kind == "cache":
        for table in map(numbers, range(1000, 1005)):
            assert ws.engine.frame(table).equals(kb.Engine(disk_limit=0).frame(table))
        return
    rows = {
        "save": lambda: kb.Workspace.load(folder / "w.json")["create_vertices_1"].to_polars(),
        "export": lambda: pl.read_csv(folder / "t.csv"),
        "folder": lambda: pl.read_csv(folder / "parts" / "*"),
        "snapshot": lambda: ws.import_snapshot(folder / "s.snapshot").to_polars(),
    }[kind]()
    assert rows["ordinal"].to_list() in [list(range(size)) for size in SIZES]


def trials(top):
    kinds = itertools.cycle(["save", "export", "folder", "snapshot", "cache"])
    return [(next(kinds), Path(top, str(i))) for i in range(KILLS)]


if __name__ == "__main__":
    delays, _ = random.Random(0), kb.Workspace
    for kind, folder in trials(sys.argv[1]):
        ready, tell = os.pipe()
        if not (writer := os.fork()):
            for turn in itertools.count():
                write(kind, folder, turn)
                os.write(tell, b".")
        os.close(tell)
        assert os.read(ready, 1), "The writer failed by itself."
        time.sleep(delays.uniform(0, 0.015))
        os.kill(writer, signal.SIGKILL)
        os.waitpid(writer, 0)
        os.close(ready)
