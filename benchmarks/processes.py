"""Running a contender in a new process, with an empty result cache unless one is given."""

import ctypes
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

SCRIPTS = Path(__file__).with_name("scripts")


def output_of(*arguments: object, **variables: str) -> bytes:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"KITEBOXES_CACHE": empty} | variables
        return subprocess.check_output([sys.executable, *map(str, arguments)], env=environment)


def release_memory() -> None:
    """Otherwise a job could reuse what an earlier one freed, and seem to need none."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def seconds(*arguments: object, **variables: str) -> float:
    """From the start of the process to its exit."""
    start = time.perf_counter()
    output_of(*arguments, **variables)
    return time.perf_counter() - start


def report_of(script: str, *arguments: object, **variables: str) -> dict:
    return json.loads(output_of(SCRIPTS / f"{script}.py", *arguments, **variables))


def file_to_answer(contender: str, job: str, path: Path, **variables: str) -> dict:
    source = pl.scan_csv(path).head(1).collect()["src"][0]
    return report_of("file_to_answer", contender, job, path, source, **variables)


def first_ever(run, *arguments: object) -> dict:
    """Like the first run after installing, when the kernels are compiled."""
    with tempfile.TemporaryDirectory() as empty:
        return run(*arguments, NUMBA_CACHE_DIR=empty)
