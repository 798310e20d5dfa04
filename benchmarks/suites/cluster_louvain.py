"""Louvain on five times the usual edges: on one machine, and on workers that cannot hold them."""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

from benchmarks import clusters
from benchmarks.pages import Row
from benchmarks.scripts import peak_megabytes
from benchmarks.suites.large_graph import edge_files

WORKERS = 2
WORKER_BASE_BYTES, WORKER_BYTES_PER_EDGE = 800_000_000, 14


def _louvain(client: object, files: str) -> Row:
    start = time.perf_counter()
    found = clusters.graph(client, files).find_communities_with_the_louvain_method()
    found.to_polars("communities.belongs_to", columns=["segment_id"])
    seconds, scores = time.perf_counter() - start, found.to_polars("communities.graph_attributes")
    return {"Seconds": seconds, "Modularity": f"{scores['modularity'].item():.6f}"}


def _on_one_machine(files: str) -> Row:
    return _louvain(None, files) | {"Peak of a process (MB)": peak_megabytes()}


def run(options: argparse.Namespace) -> list[Row]:
    files = edge_files(edges := 5 * options.edges)
    limit = WORKER_BASE_BYTES + WORKER_BYTES_PER_EDGE * edges
    with clusters.cluster(WORKERS, f"{limit}B") as client:
        started, sharded = client.nthreads(), _louvain(client, files)
        assert client.nthreads() == started, "A worker ran out of memory and was restarted."
        sharded["Peak of a process (MB)"] = max(client.run(peak_megabytes).values())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        local = process.submit(_on_one_machine, files).result()
    return [
        {"Where": "One machine", **local},
        {"Where": f"{WORKERS} workers of {limit / 1e6:,.0f} MB", **sharded},
    ]
