"""Ten times the usual edges, from files to PageRank: on one machine, and on two workers."""

import argparse
import functools
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import clusters, data
from benchmarks.comparison import is_chosen
from benchmarks.pages import OURS, Row
from benchmarks.processes import fastest, file_to_answer
from benchmarks.scripts import peak_megabytes
from benchmarks.scripts.file_to_answer import PAGERANK, summary

FILES = 50
ALONE = "kiteboxes on one machine"
WORKER_MEMORIES = ["8GB", "1.5GB"]
"""The smaller workers spill to disk."""


def edge_files(edges: int) -> str:
    def write(part: int, path: Path) -> None:
        data.sparse_ids(data.rmat(edges // FILES, part, FILES)).write_parquet(path)

    for part in range(FILES):
        data.cached(f"rmat-{edges}/{part}.parquet", functools.partial(write, part))
    return str(data.FOLDER / f"rmat-{edges}/*.parquet")


def _on_two_workers(files: str, memory: str) -> dict:
    with clusters.cluster(2, memory) as client:
        started, start = client.nthreads(), time.perf_counter()
        ranks = clusters.Rounds(clusters.graph(client, files)).ranks
        report = {"seconds": time.perf_counter() - start, "memory": peak_megabytes()}
        assert client.nthreads() == started, "A worker ran out of memory and was restarted."
        workers = max(client.run(peak_megabytes).values())
    return report | {"worker memory": workers, "answer": summary(PAGERANK, ranks)}


def run(options: argparse.Namespace) -> list[Row]:
    files = edge_files(10 * options.edges)
    repeats = range(options.repeats)
    runs = {ALONE: fastest(*(file_to_answer(OURS, PAGERANK, files) for _ in repeats))}
    for memory in WORKER_MEMORIES:
        if is_chosen(name := f"kiteboxes on two workers of {memory}", options):
            # In a new process, the client's peak memory is its own.
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
                reports = [process.submit(_on_two_workers, files, memory) for _ in repeats]
                runs[name] = fastest(*(report.result() for report in reports))
    if is_chosen("SciPy", options):
        runs["SciPy"] = file_to_answer("SciPy", PAGERANK, files)
    for each in runs.values():
        np.testing.assert_allclose(each["answer"], runs[ALONE]["answer"], 1e-9)
    return [
        {
            "Contender": name,
            "Seconds": each["seconds"],
            "Times one machine's": each["seconds"] / runs[ALONE]["seconds"],
            "Peak (MB)": each["memory"],
            "A worker's peak (MB)": each.get("worker memory"),
        }
        for name, each in runs.items()
    ]
