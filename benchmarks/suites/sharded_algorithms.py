"""Each sharded algorithm on workers too small for the gathered graph, beside the local answer."""

import argparse
import time
from collections.abc import Iterator
from unittest import mock

import numpy as np
from distributed import Client

import kiteboxes as kb
from benchmarks import clusters, data
from benchmarks.comparison import is_chosen
from benchmarks.pages import Row
from benchmarks.scripts import peak_megabytes
from benchmarks.suites.large_graph import edge_files
from kiteboxes.operations import gather_or_shard

WORKERS, WORKER_MEMORY, ROAD_FILES = 2, "1.2GB", 10
LOUVAIN = "Louvain"
EXACT = {
    "Triangles": lambda g: g.count_triangles(name="x"),
    "Clustering coefficient": lambda g: g.compute_clustering_coefficient(name="x"),
    "k-core": lambda g: g.find_k_core_decomposition(name="x"),
    "Strongly connected components": lambda g: g.find_strongly_connected_components(name="x"),
}
JOBS = EXACT | {
    "Personalized PageRank": lambda g: g.compute_degree(name="d").compute_personalized_pagerank(
        name="x", preference="d"
    ),
    "HITS": lambda g: g.compute_hits(authority="x"),
    "Katz": lambda g: g.compute_centrality(name="x", algorithm="Katz"),
    "Eigenvector": lambda g: g.compute_centrality(name="x", algorithm="Eigenvector"),
    LOUVAIN: lambda g: g.find_communities_with_the_louvain_method(name="x"),
}
ON_ROADS = list(EXACT)[1:]


def _road_files(edges: int) -> str:
    def write(folder):
        folder.mkdir()
        frame = data.sparse_ids(data.road(edges))
        for i, part in enumerate(frame.iter_slices(frame.height // ROAD_FILES + 1)):
            part.write_parquet(folder / f"{i}.parquet")

    return str(data.cached(f"road-{edges}", write) / "*.parquet")


def _timed(job: str, graph: kb.Handle) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    table, column = ("x.graph_attributes", "modularity") if job == LOUVAIN else ("vertices", "x")
    answer = JOBS[job](graph).to_polars(table, columns=[column])[column].to_numpy()
    return answer, time.perf_counter() - start


def _compared(job: str, sharded: np.ndarray, local: np.ndarray) -> str:
    if job in EXACT:
        np.testing.assert_array_equal(sharded, local)
        return "equal"
    if job == LOUVAIN:
        assert sharded[0] >= 0.99 * local[0], (sharded, local)
        return f"modularity {sharded[0]:.4f} beside {local[0]:.4f}"
    error = np.abs(sharded - local).max() / local.max()
    assert error < 1e-8, error
    return f"within {error:.0e} of the top score" if error else "equal"


def _rows(client: Client, shape: str, files: str, jobs: list[str]) -> Iterator[Row]:
    started, graphs = client.nthreads(), [clusters.graph(c, files) for c in (None, client)]
    local, spread = (graph.compute() for graph in graphs)
    for job in jobs:
        with mock.patch.object(gather_or_shard, "MOST_GATHERED_BYTES", np.inf):
            expected, local_seconds = _timed(job, local)
        found, seconds = _timed(job, spread)
        assert client.nthreads() == started, "A worker ran out of memory and was restarted."
        row = {
            "Job": job,
            "Graph": shape,
            "One machine (s)": local_seconds,
            "Sharded (s)": seconds,
            "Answer": _compared(job, found, expected),
            "A worker's peak so far (MB)": max(client.run(peak_megabytes).values()),
        }
        print(row, flush=True)
        yield row


def run(options: argparse.Namespace) -> list[Row]:
    edges, rows = 2 * options.edges, []
    # With fewer than the usual edges, the workers could hold the graph after all.
    room = gather_or_shard.BYTES_PER_EDGE * edges / 2
    for shape, files, jobs in ("rmat", edge_files, JOBS), ("road", _road_files, ON_ROADS):
        if chosen := [job for job in jobs if is_chosen(f"{job}, {shape}", options)]:
            with (
                clusters.cluster(WORKERS, WORKER_MEMORY) as client,
                mock.patch.object(gather_or_shard, "MOST_GATHERED_BYTES", room),
            ):
                rows += _rows(client, shape, files(edges), chosen)
    return rows
