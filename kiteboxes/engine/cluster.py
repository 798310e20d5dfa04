"""The cluster domain: the same task graphs on `dask.distributed`."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import Any

import distributed
from dask.base import annotate
from distributed.comm.core import CommClosedError

from kiteboxes.engine.bandwidth import measure_bandwidth
from kiteboxes.engine.job import POLL_SECONDS, wait_for
from kiteboxes.engine.stalls import StallWatch
from kiteboxes.errors import KiteboxesError
from kiteboxes.operations.tasks import TaskGraph, Watcher
from kiteboxes.runtime import isolation, progress, versions
from kiteboxes.runtime.background import in_background
from kiteboxes.runtime.sizes import is_large
from kiteboxes.runtime.versions import Versions

ROWS_PER_PARTITION = 4_000_000
BYTES_PER_ROW = 500
"""Threads with more memory get larger partitions: a shuffle has a task per pair of them."""


class ClusterDomain:
    """The workers at one moment. The layout of data follows from them, so it never changes."""

    name = "cluster"

    def __init__(self, client: distributed.Client, partitions: int | None = None) -> None:
        self.client = client
        self._partitions = partitions
        workers = client.scheduler_info(n_workers=-1)["workers"]
        self.addresses = sorted(workers)
        self.workers = max(1, sum(worker["nthreads"] for worker in workers.values()))
        limits = [worker["memory_limit"] for worker in workers.values() if worker["memory_limit"]]
        self.memory = sum(limits) or 1 << 32
        self.worker_memory: int = min(limits, default=0)
        self._is_checked = False
        self._bandwidth: float | None = None
        client.subscribe_topic(progress.TOPIC, progress.receive_event)

    def current(self, watcher: Watcher) -> ClusterDomain:
        """This domain, or a new one if workers have come or gone. It waits for the first one."""
        with self._reporting_loss():
            while not (alive := sorted(wait_for(in_background(self.client.nthreads), watcher))):
                # A cluster that scales by itself starts workers only if there are tasks.
                first = self.client.submit(int, pure=False)
                try:
                    wait_for(in_background(first.result), watcher)
                finally:
                    first.cancel()
            same = alive == self.addresses
            domain = self if same else ClusterDomain(self.client, self._partitions)
            if not domain._is_checked:
                domain._require_same_versions()
                domain._is_checked = True
            return domain

    def _require_same_versions(self) -> None:
        def look(dask_worker: Any) -> tuple[object, Versions]:
            """Being local, it is sent whole, to workers that may lack our code."""
            import importlib.metadata

            try:
                from kiteboxes.runtime.versions import installed
            except ImportError:
                found = {each.name.lower(): each for each in importlib.metadata.distributions()}
                return dask_worker.name, {
                    name: found[name.lower()].version if name.lower() in found else "missing"
                    for name in ("kiteboxes", "Polars")
                }
            return dask_worker.name, installed()

        answers = self.client.run(look, on_error="ignore").items()
        named = {versions.worker_name(name, address): own for address, (name, own) in answers}
        versions.require_same(versions.installed(), named)

    def bandwidth(self, watcher: Watcher) -> float:
        """It is measured once, so the same workers go on making the same choices."""
        if self._bandwidth is None:
            measuring = in_background(measure_bandwidth, self.client, self.addresses)
            self._bandwidth = wait_for(measuring, watcher)
        return self._bandwidth

    def partitions(self, rows: int) -> int:
        if self._partitions or not is_large(rows):
            return self._partitions or 1
        at_once = max(ROWS_PER_PARTITION * self.workers, self.memory // BYTES_PER_ROW)
        return -(-rows // at_once) * self.workers

    def is_out_of_core(self, rows: int) -> bool:
        """Dask's workers spill by themselves."""
        return False

    def run(
        self, graph: TaskGraph, hold: list[str], fetch: list[str], watcher: Watcher
    ) -> tuple[list[Any], list[Any]]:
        with self._reporting_loss():
            return self._run(graph, hold, fetch, watcher)

    @contextlib.contextmanager
    def _reporting_loss(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            lost = isinstance(error, CommClosedError | distributed.CancelledError)
            if not lost and self.client.status == "running":
                raise
            raise KiteboxesError(
                f"The cluster is gone, or was restarted ({error}). Save the workspace, and load it "
                "with a new client."
            ) from None

    def _run(
        self, graph: TaskGraph, hold: list[str], fetch: list[str], watcher: Watcher
    ) -> tuple[list[Any], list[Any]]:
        futures = self._submit(graph, [*hold, *fetch])
        try:
            # Polling with Dask's own timeout would leak a coroutine per future on every poll.
            values = in_background(self._values, futures, futures[len(hold) :])
            stall = StallWatch(self.client)
            while not wait([values], POLL_SECONDS).done:
                watcher.raise_if_cancelled()
                stall.check()
        except BaseException:
            if self.client.status == "running":
                self.client.cancel(futures)
                self.client.run(isolation.stop, watcher.token, on_error="ignore")
            raise
        return futures[: len(hold)], values.result()

    def _values(
        self, futures: list[distributed.Future[Any]], fetched: list[distributed.Future[Any]]
    ) -> Any:
        """Waits for all futures. Any step here can wait again, if a worker is lost just then."""
        with self.client.as_current():
            distributed.wait(futures)
        for failed in (future for future in futures if future.status != "finished"):
            if sorted(self.client.nthreads()) != self.addresses:
                self._require_same_versions()  # A newcomer may have failed to unpickle a task.
            failed.result()  # Raises its error, which a held future would keep to itself.
        return self.client.gather(fetched)

    def _submit(self, graph: TaskGraph, keys: list[str]) -> Any:
        pins: dict[str, Any] = {}
        if graph.homes and (alive := sorted(self.client.nthreads())):
            seats = self._seats(alive)
            workers = {key: [seats[home % len(seats)]] for key, home in graph.homes.items()}
            # Other workers must be allowed, or the tasks of a lost worker would wait for ever.
            pins = {"workers": defaultdict(list, workers).__getitem__, "allow_other_workers": True}
        with annotate(**pins), _without_advice_on_large_graphs():
            return self.client.get(dict(graph), keys, sync=False)

    def _seats(self, alive: list[str]) -> list[str]:
        """The worker for each home. Only the homes of lost workers move, to newcomers first."""
        spare = itertools.cycle(sorted(alive, key=self.addresses.__contains__))
        return [seat if seat in alive else next(spare) for seat in self.addresses] or alive

    def map_held(self, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        """Calls `function` where the held values among the arguments are."""
        futures, stall = self.client.map(function, *arguments, pure=False), StallWatch(self.client)
        while not all(future.done() for future in futures):  # During the exit, no thread can start.
            time.sleep(POLL_SECONDS)
            stall.check()
        return list(self.client.gather(futures))

    def shares(self, folder: Path) -> bool:
        """Whether every worker sees this folder as the client does."""
        with tempfile.NamedTemporaryFile(dir=folder, prefix="draft-") as probe:
            return all(self.client.run(os.path.exists, probe.name).values())

    def still_holds(self, held: distributed.Future[Any]) -> bool:
        """False after a restart of the cluster. Dask itself recomputes what one worker lost."""
        return held.status not in ("cancelled", "error")


@contextlib.contextmanager
def _without_advice_on_large_graphs() -> Iterator[None]:
    """Users' frames are in their graphs on purpose, so Dask's warning would only puzzle users.

    `warnings.catch_warnings` would undo what other threads do to the filters meanwhile.
    """
    ignored = "ignore", re.compile("Sending large graph"), UserWarning, None, 0
    filters: Any = warnings.filters
    filters.insert(0, ignored)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):
            filters.remove(ignored)
