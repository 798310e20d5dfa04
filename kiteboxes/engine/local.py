"""The local domain: Dask's threaded scheduler, in this process, with no open port."""

import graphlib
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import dask.threaded

from kiteboxes.engine.job import wait_for
from kiteboxes.errors import Cancelled
from kiteboxes.operations.tasks import TaskGraph, Watcher
from kiteboxes.runtime import isolation
from kiteboxes.runtime.background import in_background
from kiteboxes.runtime.memory_limits import total_memory
from kiteboxes.runtime.threads import thread_count

ROWS_PER_PARTITION = 1 << 30
"""Polars and our kernels use all cores on a single partition, and then nothing is shuffled."""
MEMORY_SHARE = 0.25


class LocalDomain:
    name = "local"

    def __init__(self, partitions: int | None = None) -> None:
        self._partitions = partitions
        self.workers = thread_count()
        self.memory = int(total_memory() * MEMORY_SHARE)

    def partitions(self, rows: int) -> int:
        return self._partitions or rows // ROWS_PER_PARTITION + 1

    def run(
        self, graph: TaskGraph, hold: list[str], fetch: list[str], watcher: Watcher
    ) -> tuple[list[Any], list[Any]]:
        # The scheduler gets its own thread, so that this one can give up at once.
        schedule = _run_serially if graph.light else self._run_on_threads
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

    def __init__(self, threads: int, watcher: Watcher) -> None:
        super().__init__(threads)
        self._watcher = watcher

    def submit(self, function: Callable[..., Any], /, *args: Any, **_: Any) -> Future[Any]:
        self._watcher.raise_if_cancelled()
        return in_background(function, *args)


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
