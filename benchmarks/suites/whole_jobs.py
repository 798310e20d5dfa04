"""Whole jobs in new processes: a small pipeline, starting up, and opening a workspace again."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import polars as pl

import kiteboxes as kb
from benchmarks import data
from benchmarks.suites.file_to_answer import edge_file, measure

SCRIPT = Path(__file__).parents[1] / "scripts" / "flight_routes.py"


def flight_files(copies: int) -> Path:
    """The tutorial's data, side by side so many times with ids apart."""
    for name, source, ids in [
        ("airports", "airports.csv", ["AirportID"]),
        ("routes", "routes.csv.gz", ["SourceID", "DestinationID"]),
    ]:
        frame = pl.read_csv(files("bokeh_sampledata") / "_data" / source)
        copied = pl.concat(frame.with_columns(pl.col(ids) + i * 10**7) for i in range(copies))
        data.cached(f"flights-{copies}/{name}.csv", copied.write_csv)
    return data.FOLDER / f"flights-{copies}"


def output_of(*command: object, cache: str | None = None, **variables: str) -> bytes:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"KITEBOXES_CACHE": cache or empty} | variables
        return subprocess.check_output([sys.executable, *map(str, command)], env=environment)


def seconds(*command: object, **settings: str) -> float:
    start = time.perf_counter()
    output_of(*command, **settings)
    return time.perf_counter() - start


def run(options: argparse.Namespace) -> pl.DataFrame:
    rows = []
    for copies in (1, 100):
        ours, theirs = (
            min(
                (
                    json.loads(output_of(SCRIPT, c, flight_files(copies)))
                    for _ in range(options.repeats)
                ),
                key=lambda r: r["work"],
            )
            for c in ("kiteboxes", "pandas + NetworkX")
        )
        assert all(
            map(lambda a, b: math.isclose(a, b, rel_tol=1e-4), ours["answer"], theirs["answer"])
        )
        job = f"Flight Routes pipeline, data × {copies}"
        rows.append((job, ours["work"], "pandas + NetworkX", theirs["work"]))
        rows.append(
            (
                "… with imports",
                ours["work"] + ours["imports"],
                "the same",
                theirs["work"] + theirs["imports"],
            )
        )

    starts = {
        "Import kiteboxes": "import kiteboxes",
        "… and make a workspace": "import kiteboxes as kb; kb.Workspace()",
    }
    polars, *others = (
        min(seconds("-c", code) for _ in range(5)) for code in ["import polars", *starts.values()]
    )
    rows += [(job, took, "import polars", polars) for job, took in zip(starts, others, strict=True)]

    path = edge_file("rmat", options.edges)
    with tempfile.TemporaryDirectory() as cache:
        first, again = (measure("kiteboxes", "pagerank", path, cache)["work"] for _ in range(2))
        rows.append(("CSV to PageRank again, in a new process", again, "its first run", first))
        ws = kb.Workspace()
        ranked = (
            ws.import_csv(path)
            .use_table_as_graph(src="src", dst="dst")
            .compute_pagerank(iterations=20)
        )
        ranked.sql("select * from vertices order by page_rank desc limit 5")
        ws.save(Path(cache, "job.json"))
        command = "-m", "kiteboxes", "run", ws.path, "-o", "sql_1"
        peer = seconds(SCRIPT.with_name("file_to_answer.py"), "Polars + SciPy", "pagerank", path)
        rows.append(
            (
                "CSV to PageRank by `kiteboxes run`, start to exit",
                seconds(*command),
                "Polars + SciPy",
                peer,
            )
        )
        compiling = seconds(*command, NUMBA_CACHE_DIR=str(Path(cache, "numba")))
        rows.append(("… the first time ever, when kernels compile", compiling, "the same", peer))
    table = pl.DataFrame(rows, ["Job", "kiteboxes (s)", "Beside", "Theirs (s)"], orient="row")
    return table.with_columns((pl.nth(1) / pl.nth(3)).alias("Our time / theirs"))
