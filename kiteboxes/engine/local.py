"""The local domain: Dask's threaded scheduler, in this process, with no open port.

A column is one partition, on which Polars and our kernels use all cores, and nothing is shuffled.
One that is too long for the memory is "out of core": it has several partitions, which are computed
a few at a time and are kept in scratch files.
"""

import contextlib
import functools
import graphlib
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import dask.threaded

from kiteboxes.engine.job import wait_for
from kiteboxes.engine.spilling import SpillingResults, with_mapped_results
from kiteboxes.errors import Cancelled
from kiteboxes.operations.tasks import TaskGraph, Watcher
from kiteboxes.runtime import isolation
from kiteboxes.runtime.background import in_background
from kiteboxes.runtime.memory_limits import total_memory
from kiteboxes.runtime.scratch import Scratch
from kiteboxes.runtime.threads import thread_count

MEMORY_SHARE = 0.25
"""The share of the memory for cached results."""
BYTES_PER_ROW = 100
"""Columns stay whole while the memory has this much for each row. An edge takes about 40."""
MOST_WHOLE_ROWS = 1 << 30
PARTITIONS_PER_WHOLE = 5
"""A partition that is out of core has this many times fewer rows than the longest whole column."""
PARTITIONS_AT_ONCE = 4
WAITING_SHARE = 1 / 8
"""The share of the memory for results that wait for another task of their graph."""
ARRAY_SHARE = 0.4
"""The share of the memory for an index that every round of a vertex program reads."""


class LocalDomain:
    name = "local"

    def __init__(self, partitions: int | None, scratch_folder: Path) -> None:
        self._partitions, total = partitions, total_memory()
        self.workers = thread_count()
        self.memory = int(total * MEMORY_SHARE)
        self.scratch = Scratch(scratch_folder, int(total * ARRAY_SHARE))
        self._waiting_bytes = int(total * WAITING_SHARE)
        self._whole_rows = min(total // BYTES_PER_ROW, MOST_WHOLE_ROWS)
        self._partition_rows = max(1, self._whole_rows // PARTITIONS_PER_WHOLE)

    def partitions(self, rows: int) -> int:
        own = -(-rows // self._partition_rows) if self.is_out_of_core(rows) else 1
        return self._partitions or own

    def is_out_of_core(self, rows: int) -> bool:
        return rows > self._whole_rows

    def run(
        self, graph: TaskGraph, hold: list[str], fetch: list[str], watcher: Watcher
    ) -> tuple[list[Any], list[Any]]:
        # The scheduler gets its own thread, so that this one can give up at once.
        schedule: Callable[..., Any] = _run_serially if graph.light else self._run_on_threads
        if graph.out_of_core:
            schedule = functools.partial(self._run_out_of_core, hold)
        scheduled = in_background(schedule, graph, [*hold, *fetch], watcher)
        try:
            values = list(wait_for(scheduled, watcher))
        except BaseException as error:
            if isinstance(error, Cancelled) or not scheduled.done():  # Tasks may still be running.
                isolation.stop(watcher.token)
            raise
        return values[: len(hold)], values[len(hold) :]

    def _run_on_threads(self, graph: TaskGraph, keys: list[str], watcher: Watcher) -> Any:
        # Without `callbacks`, Dask would take away the user's global ones while this runs.
        pool = _DaemonThreads(self.workers, watcher)
        return dask.threaded.get(graph, keys, pool=pool, callbacks=())

    def _run_out_of_core(
        self, hold: list[str], graph: TaskGraph, keys: list[str], watcher: Watcher
    ) -> Any:
        # Masks, and other results with less than a byte for each row, stay in memory.
        tasks = with_mapped_results(graph, hold, self.scratch, self._partition_rows, watcher.token)
        results = SpillingResults(graph, self.scratch, self._waiting_bytes, watcher.token)
        pool = _DaemonThreads(min(self.workers, PARTITIONS_AT_ONCE), watcher, self.scratch)
        try:
            return dask.threaded.get(tasks, keys, cache=results, pool=pool, callbacks=())
        finally:
            results.clear()  # The traceback of a failure would keep its files.

    def map_held(self, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        """Calls `function` where the held values among the arguments are."""
        return list(map(function, *arguments))

    def shares(self, folder: Path) -> bool:
        """Whether tasks see this folder as the client does."""
        return True

    def still_holds(self, held: Any) -> bool:
        return True


class _DaemonThreads(ThreadPoolExecutor):
    """A pool that starts no task after Stop, and that the interpreter's exit does not wait for."""

    def __init__(self, threads: int, watcher: Watcher, scratch: Scratch | None = None) -> None:
        super().__init__(threads)
        self._watcher, self._scratch = watcher, scratch

    def submit(self, function: Callable[..., Any], /, *args: Any, **_: Any) -> Future[Any]:
        self._watcher.raise_if_cancelled()
        return in_background(self._call, function, *args)

    def _call(self, function: Callable[..., Any], *args: Any) -> Any:
        with self._scratch.in_use() if self._scratch else contextlib.nullcontext():
            return function(*args)


def _run_serially(graph: TaskGraph, keys: list[str], watcher: Watcher) -> list[Any]:
    """Runs the tasks one after another, which saves the scheduler's time if they are tiny."""
    values: dict[Any, Any] = {}
    needs = {key: task.dependencies for key, task in graph.items()}
    uses = Counter(itertools.chain(keys, *needs.values()))
    for key in graphlib.TopologicalSorter(needs).static_order():
        watcher.raise_if_cancelled()
        values[key] = graph[key](values)
        uses.subtract(needs[key])
        for spent in (needed for needed in needs[key] if not uses[needed]):
            del values[spent]
    return [values[key] for key in keys]
