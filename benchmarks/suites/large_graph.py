"""Ten times the usual edges, from files to PageRank: on one machine, and on two small workers."""

import argparse
import functools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import clusters, data
from benchmarks.pages import OURS, Row, verdict
from benchmarks.processes import file_to_answer
from benchmarks.scripts import peak_megabytes
from benchmarks.scripts.file_to_answer import PAGERANK, summary

FILES = 50
WORKER_MEMORY = "1.5GB"


def edge_files(edges: int) -> str:
    def write(part: int, path: Path) -> None:
        data.sparse_ids(data.rmat(edges // FILES, part, FILES)).write_parquet(path)

    for part in range(FILES):
        data.cached(f"rmat-{edges}/{part}.parquet", functools.partial(write, part))
    return str(data.FOLDER / f"rmat-{edges}/*.parquet")


def _on_two_workers(files: str) -> dict:
    with clusters.cluster(2, WORKER_MEMORY) as client:
        started, start = client.nthreads(), time.perf_counter()
        ranks = clusters.Rounds(clusters.graph(client, files)).ranks
        report = {"seconds": time.perf_counter() - start, "memory": peak_megabytes()}
        assert client.nthreads() == started, "A worker ran out of memory and was restarted."
        workers = max(client.run(peak_megabytes).values())
    return report | {"worker memory": workers, "answer": summary(PAGERANK, ranks)}


def run(options: argparse.Namespace) -> list[Row]:
    files = edge_files(10 * options.edges)
    theirs = file_to_answer("SciPy", PAGERANK, files)
    runs = {"SciPy": theirs, "kiteboxes on one machine": file_to_answer(OURS, PAGERANK, files)}
    # In a new process, the client's peak memory is its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        on_workers = process.submit(_on_two_workers, files).result()
    runs[f"kiteboxes on two workers of {WORKER_MEMORY}"] = on_workers
    for each in runs.values():
        np.testing.assert_allclose(each["answer"], theirs["answer"], 1e-9)
    return [
        {
            "Contender": name,
            "Seconds": each["seconds"],
            "kiteboxes is": None if each is theirs else verdict(each["seconds"], theirs["seconds"]),
            "Peak (MB)": each["memory"],
            "A worker's peak (MB)": each.get("worker memory"),
        }
        for name, each in runs.items()
    ]
