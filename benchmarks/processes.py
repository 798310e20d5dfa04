"""Running a contender in a new process, with an empty result cache unless one is given."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl


def output_of(*arguments: object, **variables: str) -> bytes:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"KITEBOXES_CACHE": empty} | variables
        return subprocess.check_output([sys.executable, *map(str, arguments)], env=environment)


def seconds(*arguments: object, **variables: str) -> float:
    """From the start of the process to its exit."""
    start = time.perf_counter()
    output_of(*arguments, **variables)
    return time.perf_counter() - start


def report_of(script: str, *arguments: object, **variables: str) -> dict:
    return json.loads(output_of("-m", f"benchmarks.scripts.{script}", *arguments, **variables))


def file_to_answer(contender: str, job: str, path: Path | str, **variables: str) -> dict:
    scan = pl.scan_csv if str(path).endswith(".csv") else pl.scan_parquet
    source = scan(path).head(1).collect()["src"][0]
    return report_of("file_to_answer", contender, job, path, source, **variables)


def fastest(*reports: dict) -> dict:
    return min(reports, key=lambda report: report["seconds"])


def first_ever(run: Callable[..., dict], *arguments: object) -> dict:
    """Like the first run after installing, when the kernels are compiled."""
    with tempfile.TemporaryDirectory() as empty:
        return run(*arguments, NUMBA_CACHE_DIR=empty)
