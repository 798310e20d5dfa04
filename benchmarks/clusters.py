"""Clusters on this machine, and watching the rounds of a vertex program on them."""

import contextlib
import os
import time
from collections.abc import Iterator
from unittest import mock

from distributed import Client, LocalCluster, Worker

import kiteboxes as kb
from benchmarks import data
from benchmarks.comparison import WARM_UP_EDGES

ROUNDS = 20


@contextlib.contextmanager
def cluster(workers: int, memory_limit: str | None = None) -> Iterator[Client]:
    """Single-threaded worker processes that have imported and compiled what PageRank needs."""
    with (
        # Dask sets OMP_NUM_THREADS=1 here, which would slow down the processes that start later.
        mock.patch.dict(os.environ),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        client.run(_warm_up, data.edge_table("rmat", WARM_UP_EDGES))
        yield client


def _warm_up(path: object) -> None:
    graph(None, path).compute_pagerank(iterations=1).compute()


def graph(client: Client | None, path: object) -> kb.Handle:
    ws = kb.Workspace(engine=kb.Engine(client, disk_limit=0))
    return ws.import_parquet(path).use_table_as_graph(src="src", dst="dst")


class Rounds(kb.Job):
    """Runs PageRank. As rounds end, it notes the time and, given `client`, the bytes sent."""

    def __init__(self, graph: kb.Handle, rounds: int = ROUNDS, client: Client | None = None):
        super().__init__()
        self._client, self._notes = client, []
        self._rounds, self._start = rounds, time.perf_counter()
        ranked = graph.compute_pagerank(iterations=rounds)
        self.ranks = ranked.to_polars(columns=["page_rank"], job=self).to_series()
        self.total_seconds = time.perf_counter() - self._start

    def report(self, fraction: float) -> None:
        if self.step == "vertex_program":
            sent = sum(self._client.run(_bytes_sent).values()) if self._client else 0
            self._notes.append((fraction * self._rounds, time.perf_counter(), sent))

    def _per_round(self, field: int) -> float:
        first, last = self._notes[0], self._notes[-1]
        if first is last:  # A small graph in one piece ends before its first report.
            first = 0, self._start, last[2]
        return (last[field] - first[field]) / (last[0] - first[0])

    @property
    def seconds(self) -> float:
        return self._per_round(1)

    @property
    def megabytes(self) -> float:
        return self._per_round(2) / 1e6


def _bytes_sent(dask_worker: Worker) -> int:
    return dask_worker.transfer_outgoing_bytes_total
