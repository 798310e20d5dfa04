"""Clusters on this machine, and watching the rounds of a vertex program on them."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from unittest import mock

import numpy as np
import polars as pl
from distributed import Client, LocalCluster, Worker

import kiteboxes as kb
from benchmarks import data
from benchmarks.comparison import WARM_UP_EDGES
from kiteboxes.kernels.columns.ascending_lookup import gather_ascending
from kiteboxes.kernels.programs.mirrors import renumber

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
        warm_up(client)
        yield client


def warm_up(client: Client, methods: Sequence[str] = ()) -> None:
    """Has the workers load the kernels for PageRank, also on the shards of these methods."""
    client.run(_warm_up, data.edge_table("rmat", WARM_UP_EDGES))
    client.run(_load_kernels_of_partitions)
    for method in methods:
        client.run(_warm_up, data.edge_table("rmat", 1000), method)


def _load_kernels_of_partitions() -> None:
    places = pl.Series(np.zeros(2 * WARM_UP_EDGES, np.uint32))
    gather_ascending(places[:WARM_UP_EDGES], places)
    renumber([places.to_numpy()])


def _warm_up(path: object, method: str = "") -> None:
    small = graph(None, path)
    if method:
        small = small.shard_graph(method=method, shards=1)
    small.compute_pagerank(iterations=1).compute()


def round_seconds(edges: int, mirrors: float, workers: int, sending: float) -> float:
    """The sizing model of docs/cluster.md, with a shard and a range of masters for each worker."""
    work = (3e-9 * edges + 7e-9 * mirrors) / min(workers, os.cpu_count() or 1)
    scheduling = 0.02 + 0.001 * (2 * workers**2 + 3 * workers) if workers > 1 else 0
    return work + sending + scheduling


def graph(client: Client | None, path: object) -> kb.Handle:
    ws = kb.Workspace(engine=kb.Engine(client, disk_limit=0))
    return ws.import_parquet(path).use_table_as_graph(src="src", dst="dst")


class Rounds(kb.Job):
    """Runs PageRank. As rounds end, it notes the time and, given `client`, the bytes sent."""

    def __init__(self, graph: kb.Handle, rounds: int = ROUNDS, client: Client | None = None):
        super().__init__()
        self._client, self._notes = client, []
        self._sent_before = self._sent()
        self._rounds, self._start = rounds, time.perf_counter()
        ranked = graph.compute_pagerank(iterations=rounds)
        self.ranks = ranked.to_polars(columns=["page_rank"], job=self).to_series()
        self.total_seconds = time.perf_counter() - self._start

    def report(self, fraction: float) -> None:
        if self.step == "vertex_program":
            sent = self._sent()
            self._notes.append((fraction * self._rounds, time.perf_counter(), sent))

    def _sent(self) -> int:
        return sum(self._client.run(_bytes_sent).values()) if self._client else 0

    def _per_round(self, field: int) -> float:
        first, last = self._notes[0], self._notes[-1]
        if first is last:  # A small graph in one piece ends before its first report.
            first = 0, self._start, last[2]
        return (last[field] - first[field]) / (last[0] - first[0])

    @property
    def seconds(self) -> float:
        return self._per_round(1)

    @property
    def quickest(self) -> float:
        """The seconds of a round between the two reports that were least disturbed."""
        steps = np.diff(self._notes, axis=0)
        return float(min(steps[:, 1] / steps[:, 0], default=self.seconds))

    @property
    def fixed_seconds(self) -> float:
        """What does not depend on the number of rounds."""
        first, last = self._notes[0], self._notes[-1]
        return self.total_seconds - (last[1] - first[1]) - first[0] * self.quickest

    @property
    def fixed_megabytes(self) -> float:
        """What is sent before the first round."""
        rounds, _, sent = self._notes[0]
        return (sent - self._sent_before) / 1e6 - rounds * self.megabytes

    @property
    def megabytes(self) -> float:
        return self._per_round(2) / 1e6


def _bytes_sent(dask_worker: Worker) -> int:
    return dask_worker.transfer_outgoing_bytes_total
