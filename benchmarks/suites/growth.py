"""How much more time and memory each job of the box suites takes on ten times the data.

Each suite runs in a process whose allocators give freed memory straight back, so that the peak
shows what a job needs and both sizes pay alike for fresh pages.
"""

import argparse
import contextlib
import importlib
import json
import pkgutil
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
import psutil

from benchmarks import suites
from benchmarks.comparison import Bench, Case, chosen
from benchmarks.processes import output_of, release_memory
from kiteboxes.engine import isolation

NO_SPARE_MEMORY = {
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
    "MALLOC_MMAP_THRESHOLD_": "131072",
    "MALLOC_TRIM_THRESHOLD_": "131072",
    "PYTHONMALLOC": "malloc",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
LEAST_MB = 8
"""A smaller peak counts as this much, since pages come two megabytes at a time."""


class _Measured(Exception):
    """Ends a case before its peers run."""


class _Alone(Bench):
    def ours(self, run: Callable) -> None:
        release_memory()
        if isolation.children:
            isolation.call("growth", release_memory)
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        for process in processes:
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")
        before, start = sum(map(_peak_mb, processes)), time.perf_counter()
        run()
        seconds = time.perf_counter() - start
        after = sum(_peak_mb(process) for process in processes if process.is_running())
        self.measured = seconds, max(LEAST_MB, after - before)
        raise _Measured


def _peak_mb(process: psutil.Process) -> float:
    return (
        int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0])
        / 1024
    )


def _measure(case: Case, edges: int) -> tuple[float, float]:
    with contextlib.suppress(_Measured):
        case(bench := _Alone(edges))
    return bench.measured


def _row(case: Case, edges: int) -> tuple:
    _measure(case, edges // 10)
    (few_seconds, few_mb), (seconds, mb) = _measure(case, edges // 10), _measure(case, edges)
    row = case.__doc__, seconds, seconds / few_seconds, float(mb), mb / few_mb
    print(*row, sep=" | ", file=sys.stderr)
    return row


def run(options: argparse.Namespace) -> pl.DataFrame:
    rows = []
    for module in pkgutil.iter_modules(suites.__path__):
        suite = importlib.import_module(f"{suites.__name__}.{module.name}")
        if not hasattr(suite, "run") and chosen(suite, options):
            arguments = "-m", __name__, suite.__name__, options.edges, options.only
            rows += json.loads(output_of(*arguments, **NO_SPARE_MEMORY))
    columns = ["Job", "Seconds", "Time grew", "Peak (MB)", "Memory grew"]
    return pl.DataFrame(rows, columns, orient="row")


if __name__ == "__main__":
    name, edges, only = sys.argv[1:]
    cases = chosen(importlib.import_module(name), argparse.Namespace(only=only))
    print(json.dumps([_row(case, int(edges)) for case in cases]))
