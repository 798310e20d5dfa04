"""The cluster domain: the same task graphs on `dask.distributed`."""

from __future__ import annotations

import functools
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import Any

import dask.config
import distributed
import polars as pl
from dask.base import annotate
from dask.sizeof import sizeof
from distributed import stealing
from distributed.client import ClosedClientError, FutureCancelledError
from distributed.comm.core import CommClosedError

from kiteboxes.engine.job import POLL_SECONDS
from kiteboxes.errors import KiteboxesError
from kiteboxes.operations.tasks import PINNED, TaskGraph, Watcher
from kiteboxes.runtime import isolation
from kiteboxes.runtime.background import in_background

ROWS_PER_PARTITION = 4_000_000
BYTES_PER_ROW = 500
"""Threads with more memory get larger partitions: a shuffle has a task per pair of them."""
SPREAD_FROM = 500_000
"""With fewer rows, a task's work is less than the cost of scheduling it."""


class _TrueSizes(distributed.WorkerPlugin):
    """Dask takes any Polars value for a few bytes, and so would never spill one."""

    name = "kiteboxes"
    idempotent = True

    def setup(self, worker: distributed.Worker) -> None:
        sizeof.register((pl.Series, pl.DataFrame), lambda value: int(value.estimated_size()))


def _forbid_stealing() -> None:
    """Pins are loose, to outlive their worker, so an idle worker could steal pinned tasks."""
    stealing.fast_tasks.add(PINNED)


class ClusterDomain:
    name = "cluster"

    def __init__(self, client: distributed.Client, partitions: int | None = None) -> None:
        self.client = client
        self._partitions = partitions
        client.register_plugin(_TrueSizes())
        client.run_on_scheduler(_forbid_stealing)
        # Fixed for the engine's life, because the layout of held results depends on it.
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        self.workers = max(1, sum(worker["nthreads"] for worker in workers))
        limits = [worker["memory_limit"] for worker in workers if worker["memory_limit"]]
        self.memory = sum(limits) or 1 << 32
        self.worker_memory: int = min(limits, default=0)

    def partitions(self, rows: int) -> int:
        if self._partitions or rows < SPREAD_FROM:
            return self._partitions or 1
        at_once = max(ROWS_PER_PARTITION * self.workers, self.memory // BYTES_PER_ROW)
        return -(-rows // at_once) * self.workers

    def run(
        self, graph: TaskGraph, hold: list[str], fetch: list[str], watcher: Watcher
    ) -> tuple[list[Any], list[Any]]:
        try:
            return self._run(graph, hold, fetch, watcher)
        except (ClosedClientError, CommClosedError, FutureCancelledError) as error:
            raise KiteboxesError(
                f"The cluster is gone, or was restarted ({error}). Save the workspace, and load it "
                "with a new client."
            ) from None

    def _run(
        self, graph: TaskGraph, hold: list[str], fetch: list[str], watcher: Watcher
    ) -> tuple[list[Any], list[Any]]:
        futures = self._submit(graph, [*hold, *fetch])
        # One wait, on its own thread: each that timed out would leave a coroutine per future.
        waiting = in_background(self._wait_for, futures)
        try:
            while not wait([waiting], POLL_SECONDS).done:
                watcher.raise_if_cancelled()
            waiting.result()
        except BaseException:
            if self.client.status == "running":
                self.client.cancel(futures)
                self.client.run(isolation.stop, watcher.token)
            raise
        failed = [future for future in futures if future.status != "finished"]
        fetched = self.client.gather([*failed[:1], *futures[len(hold) :]])
        return futures[: len(hold)], fetched[len(failed[:1]) :]

    def _wait_for(self, futures: list[distributed.Future[Any]]) -> None:
        with self.client.as_current():
            distributed.wait(futures)

    def _submit(self, graph: TaskGraph, keys: list[str]) -> Any:
        pins: dict[str, Any] = {}
        if graph.homes and (alive := sorted(self.client.nthreads())):
            workers = {key: [alive[home % len(alive)]] for key, home in graph.homes.items()}
            pins = {"workers": defaultdict(list, workers).__getitem__, "allow_other_workers": True}
        # A checkpoint is part of its graph on purpose, and Dask's advice would only puzzle users.
        quiet = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
        with annotate(**pins), dask.config.set(quiet):
            return self.client.get(dict(graph), keys, sync=False)

    def isolated(self, watcher: Watcher) -> Callable[..., Any]:
        return functools.partial(isolation.call, watcher.token)

    def map_held(self, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        """Calls `function` where the held values among the arguments are."""
        return list(self.client.gather(self.client.map(function, *arguments, pure=False)))

    def shares(self, folder: Path) -> bool:
        """Whether every worker sees this folder as the client does."""
        with tempfile.NamedTemporaryFile(dir=folder, prefix="draft-") as probe:
            return all(self.client.run(os.path.exists, probe.name).values())

    def still_holds(self, held: distributed.Future[Any]) -> bool:
        """False after a restart of the cluster. Dask itself recomputes what one worker lost."""
        return held.status not in ("cancelled", "error")
