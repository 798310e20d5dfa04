"""Noticing that a cluster has come to a halt, for lack of memory or after losing all its workers.

Dask pauses a worker that has filled 80% of its memory, until spilling has made room. But Python,
its libraries and compiled kernels cannot be spilled, so a small worker can stay paused for ever.
"""

import time
from typing import Any

from kiteboxes.errors import OutOfMemory
from kiteboxes.runtime.versions import worker_name

LOOKING_SECONDS = 2.0
PATIENCE_SECONDS = 15.0
"""Allocators give freed memory back within this time, and every worker reports several times."""


class StallWatch:
    """Call `check` often while waiting for tasks. It seldom asks the scheduler."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._looked = self._moved = time.monotonic()
        self._seen: object = None

    def check(self) -> None:
        if (now := time.monotonic()) < self._looked + LOOKING_SECONDS:
            return
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        paused = [address for address, each in workers.items() if each["status"] == "paused"]
        metrics = [each["metrics"] for each in workers.values()]
        busy = any(each.get("task_counts", {}).get("executing") for each in metrics)
        if workers and not busy:
            self._wake_stranded_tasks()
        seen = paused, [(each.get("task_counts"), each.get("spilled_bytes")) for each in metrics]
        if busy or not paused or seen != self._seen:
            self._moved = now
        self._looked, self._seen = now, seen
        if now > self._moved + PATIENCE_SECONDS:
            worker = workers[paused[0]]
            used, limit = worker["metrics"]["memory"], worker["memory_limit"]
            raise OutOfMemory(
                f"The worker {worker_name(worker['name'], paused[0])} takes no more tasks, because "
                f"it uses {used / 1e6:,.0f} MB of its {limit / 1e6:,.0f} MB and cannot spill any "
                "more. Start the workers again with more memory each, or use fewer of them."
            )

    def _wake_stranded_tasks(self) -> None:
        """Dask offers a new worker no task that prefers a lost one, even if it allows others."""

        def wake(dask_scheduler: Any) -> None:
            """Being local, it is sent whole, to a scheduler that may lack our code."""
            stranded = [task.key for task in dask_scheduler.unrunnable if task.loose_restrictions]
            dask_scheduler.transitions(dict.fromkeys(stranded, "processing"), "wake-stranded")

        self._client.run_on_scheduler(wake)
