"""Whole jobs in new processes: a small pipeline, starting up, and opening a workspace again."""

import argparse
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import data, peers, quality
from benchmarks.pages import OURS, Row, quality_verdict, verdict
from benchmarks.processes import file_to_answer, first_ever, report_of, seconds
from benchmarks.scripts.file_to_answer import PAGERANK
from benchmarks.scripts.flight_routes import CONTENDERS, busy_routes

EDGES_PER_COPY = 100_000
"""The usual size makes a hundred copies of the flights."""


def flight_files(copies: int) -> Path:
    """The tutorial's data, side by side so many times with ids apart."""
    for name, source, ids in [
        ("airports", "airports.csv", ["AirportID"]),
        ("routes", "routes.csv.gz", ["SourceID", "DestinationID"]),
    ]:
        frame = pl.read_csv(files("bokeh_sampledata") / "_data" / source).lazy()
        copied = pl.concat(frame.with_columns(pl.col(ids) + i * 10**7) for i in range(copies))
        data.cached(f"flights-{copies}/{name}.csv", copied.sink_csv)
    return data.FOLDER / f"flights-{copies}"


def _judged(folder: Path, answers: dict[str, list]) -> str:
    """Checks that the airports and their ranks agree, and scores the regions."""
    ids, edges = busy_routes(folder)
    graph = peers.to_scipy(len(ids), peers.sort(edges.lazy(), weighted=True), directed=False)
    shares, scores = {}, {}
    for name, columns in answers.items():
        airports, ranks, regions = np.array(columns)[:, np.argsort(columns[0])]
        shares[name], scores[name] = ranks / ranks.sum(), quality.modularity(graph, regions)
        np.testing.assert_array_equal(airports, ids)
        np.testing.assert_allclose(shares[name], shares[OURS], 1e-6, err_msg=name)
    return quality_verdict("Modularity", scores)


def _row(job: str, times: dict[str, float], remark: str = "") -> Row:
    best = min((time for name, time in times.items() if name != OURS), default=None)
    return {
        "Job": job,
        **{f"{name} (s)": times.get(name) for name in CONTENDERS},
        "kiteboxes is": best and verdict(times[OURS], best),
        "Remark": remark,
    }


def _flight_routes(copies: int, repeats: int) -> list[Row]:
    folder, runs = flight_files(copies), {name: [] for name in CONTENDERS}
    for _ in range(repeats):
        for name in CONTENDERS:
            runs[name].append(report_of("flight_routes", name, folder))
    first, again = (
        {name: min(report[figure] for report in reports) for name, reports in runs.items()}
        for figure in ("seconds", "again")
    )
    compiling = first_ever(report_of, "flight_routes", OURS, folder)["seconds"]
    regions = _judged(folder, {name: reports[0]["answer"] for name, reports in runs.items()})
    return [
        _row("Flight Routes" + f", {copies} copies of the data" * (copies > 1), first, regions),
        _row("… again in that process, with an empty result cache", again),
        _row("… as the first run ever", first | {OURS: compiling}),
    ]


def run(options: argparse.Namespace) -> list[Row]:
    rows = _flight_routes(1, options.repeats)
    rows += _flight_routes(max(2, options.edges // EDGES_PER_COPY), min(2, options.repeats))
    start = "import kiteboxes as kb; kb.Workspace()"
    took = min(seconds("-c", start) for _ in range(options.repeats))
    rows.append(_row("Start Python and make a workspace", {OURS: took}))
    path = data.edge_file("rmat", options.edges)
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            took = file_to_answer(OURS, PAGERANK, path, KITEBOXES_CACHE=cache)["seconds"]
    return [*rows, _row("CSV to PageRank again, from the disk cache", {OURS: took})]
