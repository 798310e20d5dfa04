"""Ten times the usual edges, from files to PageRank: on one machine, and on two small workers.

Each runs in a new process, so that the peak memory is its own.
"""

import argparse
import functools
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import polars as pl
from distributed import Client

from benchmarks import clusters, data
from kiteboxes import operations as ops
from kiteboxes.metagraph import Table

FILES = 50
COMPARED_RANKS = 1000
WORKER_MEMORY = "1.5GB"


def _files(edges: int) -> str:
    whole, step = functools.cache(lambda: data.sparse_ids(data.rmat(edges))), -(-edges // FILES)
    for i in range(FILES):
        name = f"large-{edges}-{i}.parquet"
        data.cached(name, lambda path, i=i: whole().slice(i * step, step).write_parquet(path))
    return str(data.FOLDER / f"large-{edges}-*.parquet")


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def _rank(client: Client | None, files: str) -> tuple[float, float, list[float]]:
    start = time.perf_counter()
    rounds = clusters.Rounds(clusters.graph(client, files))
    seconds = time.perf_counter() - start
    ranks = rounds.ranked.state.vertex_attributes["page_rank"]
    first = Table.of(rank=ops.take(ranks, ops.slice_rows(ranks.rows, 0, COMPARED_RANKS)))
    return seconds, rounds.seconds, rounds.ranked.workspace.engine.frame(first)["rank"].to_list()


def _on_one_machine(files: str) -> tuple[tuple[object, ...], list[float]]:
    *times, ranks = _rank(None, files)
    return ("one machine", *times, _peak_megabytes(), None), ranks


def _on_two_workers(files: str) -> tuple[tuple[object, ...], list[float]]:
    with clusters.cluster(2, WORKER_MEMORY) as client:
        started = client.nthreads()
        *times, ranks = _rank(client, files)
        assert client.nthreads() == started, "A worker ran out of memory and was restarted."
        workers = max(client.run(_peak_megabytes).values())
    return (f"two workers of {WORKER_MEMORY}", *times, _peak_megabytes(), workers), ranks


def run(options: argparse.Namespace) -> pl.DataFrame:
    # A new process inherits its parent's peak, unless it comes from a server that stayed small.
    fresh = multiprocessing.get_context("forkserver")
    files, results = _files(10 * options.edges), []
    for case in (c for c in (_on_one_machine, _on_two_workers) if options.only in c.__name__):
        with ProcessPoolExecutor(1, fresh) as process:
            results.append(process.submit(case, files).result())
    np.testing.assert_allclose(results[0][1], results[-1][1], rtol=1e-9)
    columns = ["Where", "Files to ranks (s)", "Round (s)", "Client peak (MB)", "Worker peak (MB)"]
    return pl.DataFrame([row for row, _ in results], columns, orient="row")
