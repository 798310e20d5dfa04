"""Whole jobs in new processes: a small pipeline, starting up, and opening a workspace again."""

import argparse
import math
import tempfile
from importlib.resources import files
from pathlib import Path

import polars as pl

from benchmarks import data
from benchmarks.processes import file_to_answer, first_ever, report_of, seconds

PEER = "pandas + NetworkX"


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


def _flight_routes(copies: int, repeats: int) -> list[tuple]:
    folder = flight_files(copies)
    compiling = first_ever(report_of, "flight_routes", "kiteboxes", folder)
    report_of("flight_routes", "kiteboxes", folder)
    ours, theirs = (
        pl.DataFrame([report_of("flight_routes", contender, folder) for _ in range(repeats)])
        for contender in ("kiteboxes", PEER)
    )
    for pair in zip(ours["answer"][0], theirs["answer"][0], strict=True):
        assert math.isclose(*pair, rel_tol=1e-4)
    times = {
        f"Flight Routes, data × {copies}, in a new process": pl.col("work"),
        "… with imports": pl.col("work") + pl.col("imports"),
        "… again in that process, with an empty result cache": pl.col("again"),
    }
    rows = [
        (job, ours.select(time.min()).item(), PEER, theirs.select(time.min()).item())
        for job, time in times.items()
    ]
    return [*rows, ("… the first time ever", compiling["work"], *rows[0][2:])]


def run(options: argparse.Namespace) -> pl.DataFrame:
    rows = [*_flight_routes(1, options.repeats), *_flight_routes(100, options.repeats)]
    starts = {
        "Import kiteboxes": "import kiteboxes",
        "… and make a workspace": "import kiteboxes as kb; kb.Workspace()",
    }
    polars, *others = (
        min(seconds("-c", code) for _ in range(5)) for code in ["import polars", *starts.values()]
    )
    rows += [(job, took, "import polars", polars) for job, took in zip(starts, others, strict=True)]

    path = data.edge_file("rmat", options.edges)
    with tempfile.TemporaryDirectory() as cache:
        first, again = (
            file_to_answer("kiteboxes", "pagerank", path, KITEBOXES_CACHE=cache)["work"]
            for _ in range(2)
        )
    rows.append(("CSV to PageRank again, in a new process", again, "its first run", first))
    table = pl.DataFrame(rows, ["Job", "kiteboxes (s)", "Beside", "Theirs (s)"], orient="row")
    return table.with_columns((pl.nth(1) / pl.nth(3)).alias("Our time / theirs"))
