"""How much more time and memory each job of the box suites takes on ten times the data.

Each suite runs in a process whose allocators give freed memory straight back, so that the peak
shows what a job needs and both sizes pay alike for fresh pages.
"""

import argparse
import contextlib
import ctypes
import gc
import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks import pages
from benchmarks.comparison import WARM_UP_EDGES, Bench, Case, is_chosen
from benchmarks.pages import Row
from benchmarks.processes import output_of
from benchmarks.scripts import peak_megabytes

NO_SPARE_MEMORY = {
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
    "MALLOC_MMAP_THRESHOLD_": "131072",
    "MALLOC_TRIM_THRESHOLD_": "131072",
    "PYTHONMALLOC": "malloc",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
LEAST_MB = 8.0
"""A smaller peak counts as this much, since pages come two megabytes at a time."""


class _Measured(Exception):
    """Ends a case before its peers run."""


class _Alone(Bench):
    def ours(self, run: Callable, answer: object = None) -> None:
        # Otherwise the job could reuse what an earlier one freed, and seem to need nothing.
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        for process in processes:
            Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # Resets the peak.
        before = {process: peak_megabytes(process.pid) for process in processes}
        start = time.perf_counter()
        run()
        seconds = time.perf_counter() - start
        rise = sum(peak_megabytes(p.pid) - peak for p, peak in before.items() if p.is_running())
        self.measured = seconds, max(LEAST_MB, rise)
        raise _Measured


def _measure(case: Case, size: int) -> tuple[float, float]:
    with contextlib.suppress(_Measured):
        case.run(bench := _Alone(size))
    return bench.measured


def _row(case: Case, edges: int) -> Row:
    print(case.job, file=sys.stderr)
    small = case.size(edges // 10)
    _measure(case, small)  # Warms up.
    (few_seconds, few_mb), (seconds, mb) = _measure(case, small), _measure(case, 10 * small)
    return {
        "Job": case.job,
        "Larger size": 10 * small,
        "Seconds": seconds,
        "Time grew": seconds / few_seconds,
        "Peak (MB)": mb,
        "Memory grew": mb / few_mb,
    }


def _chosen(suite: str, options: argparse.Namespace) -> list[Case]:
    cases = importlib.import_module(f"benchmarks.suites.{suite}").CASES
    return [case for case in cases if is_chosen(case.job, options)]


def run(options: argparse.Namespace) -> list[Row]:
    rows = []
    for suite in pages.suites_of("boxes"):
        if _chosen(suite, options):
            arguments = "-m", __name__, suite, options.edges, options.only
            rows += json.loads(output_of(*arguments, **NO_SPARE_MEMORY))
    return rows


if __name__ == "__main__":
    name, edges, only = sys.argv[1:]
    chosen = _chosen(name, argparse.Namespace(only=only))
    Bench(min(int(edges), WARM_UP_EDGES)).graph()
    gc.freeze()
    print(json.dumps([_row(case, int(edges)) for case in chosen]))
