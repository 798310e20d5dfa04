"""A hundred times the usual edges in 16 bytes of memory each, and ten times them beside SciPy."""

import argparse
import functools
import re
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import data, streaming_check
from benchmarks.pages import OURS, Row, verdict
from benchmarks.processes import report_of
from benchmarks.scripts.file_to_answer import COMPONENTS, PAGERANK, summary
from benchmarks.suites.large_graph import edge_files

FILES, ROUNDS = 200, 20
SMALL_LIMIT, LARGE_LIMIT = 4 * 10**9, 16 * 10**9


def many_edges(edges: int) -> str:
    def write(part: int, path: Path) -> None:
        data.sparse_ids(data.quick_rmat(edges // FILES, part, FILES)).write_parquet(path)

    for part in range(FILES):
        data.cached(f"quick-rmat-{edges}/{part:03}.parquet", functools.partial(write, part))
    return str(data.FOLDER / f"quick-rmat-{edges}/*.parquet")


def one_file(shape: str, edges: int) -> str:
    def write(path: Path) -> None:
        data.sparse_ids(data.SHAPES[shape](edges)).write_parquet(path)

    return str(data.cached(f"{shape}-{edges}-ends.parquet", write))


def measure(
    contender: str, files: str, rounds: int, limit: int, ballast: bool = False
) -> tuple[dict, pl.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "answers.arrow")
        report = report_of("out_of_core", contender, files, rounds, limit, int(ballast), answers)
        return report, pl.read_ipc(answers)


def row(graph: str, contender: str, limit: int, report: dict, answers: pl.DataFrame) -> Row:
    return {
        "Graph": graph,
        "Vertices": answers.height,
        "Contender": contender + f" in {limit / 1e9:.0f} GB" * bool(limit),
        "Seconds": report["seconds"],
        "kiteboxes is": None,
        "Processor seconds": report["processor"],
        "Own (GB)": report["own"] / 1e9,
        "With mapped pages (GB)": report["resident"] / 1e9,
        "Scratch files (GB)": report["scratch"] / 1e9 or None,
    }


def largest(edges: int) -> list[Row]:
    files = many_edges(edges)
    report, answers = measure(OURS, files, 0, LARGE_LIMIT, ballast=edges >= 10**9)
    error = streaming_check.check(files, answers)
    print(f"Steps: {report['steps']}. PageRank's equation holds within {error:.1e}.")
    assert error < 1e-9
    return [row(f"R-MAT, {edges:,} edges, until it converges", OURS, LARGE_LIMIT, report, answers)]


def beside_scipy(shape: str, edges: int) -> list[Row]:
    files = edge_files(edges) if shape == "rmat" else one_file(shape, edges)
    graph = f"{shape.replace('rmat', 'R-MAT')}, {edges:,} edges, {ROUNDS} rounds"
    rows: list[Row] = []
    for contender, limit in [("SciPy", 0), (OURS, 0), (OURS, SMALL_LIMIT)]:
        report, answers = measure(contender, files, ROUNDS, limit)
        found = summary(PAGERANK, answers["page_rank"])
        found += summary(COMPONENTS, answers["connected_components"])
        rows.append(row(graph, contender, limit, report, answers))
        if contender != OURS:
            expected, theirs = found, report["seconds"]
        else:
            np.testing.assert_allclose(found, expected, 1e-9)
            rows[-1]["kiteboxes is"] = verdict(report["seconds"], theirs)
    return rows


def run(options: argparse.Namespace) -> list[Row]:
    jobs = {"largest": functools.partial(largest, 100 * options.edges)}
    for shape in ("rmat", "communities", "road"):
        jobs[shape] = functools.partial(beside_scipy, shape, 10 * options.edges)
    return [row for name, job in jobs.items() if re.search(options.only, name) for row in job()]
