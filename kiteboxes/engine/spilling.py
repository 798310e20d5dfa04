"""Keeping a task graph on more data than the memory holds within a budget."""

from collections.abc import Iterator, MutableMapping
from typing import Any

from dask.task_spec import Task

from kiteboxes.operations.tasks import TaskGraph
from kiteboxes.runtime import stopping
from kiteboxes.runtime.scratch import Scratch, resident_bytes


def with_mapped_results(
    graph: TaskGraph, hold: list[str], scratch: Scratch, least: int, token: str
) -> dict[str, Task]:
    """The graph, in which each held result of `least` bytes or more goes to a scratch file."""
    return graph | {
        key: Task(key, stopping.run_for, token, _mapped_if_large, scratch, least, graph[key])
        for key in hold
        if key not in graph.states
    }


def _mapped_if_large(scratch: Scratch, least: int, value: Any) -> Any:
    return scratch.mapped(value) if resident_bytes(value) >= least else value


class SpillingResults(MutableMapping[Any, Any]):
    """Where Dask keeps results until their last use. Beyond `budget`, the oldest go to disk.

    Most are used at once, and are never written. Those of a shuffle wait for all the others.
    """

    def __init__(self, graph: TaskGraph, scratch: Scratch, budget: int, token: str) -> None:
        self._states, self._scratch = graph.states, scratch
        self._budget, self._token = budget, token
        self._values: dict[Any, Any] = {}
        self._sizes: dict[Any, int] = {}
        self._resident = 0

    def __setitem__(self, key: Any, value: Any) -> None:
        self._values[key] = value
        if key not in self._states and (size := resident_bytes(value)):
            self._sizes[key] = size
            self._resident += size
        while self._resident > self._budget and len(self._sizes) > 1:
            self._spill_oldest()

    def _spill_oldest(self) -> None:
        """Small results share a file, since a process can have only so many mappings."""
        keys, size = [], 0
        while size < self._budget / 8 and len(self._sizes) > 1:
            keys.append(next(iter(self._sizes)))
            size += self._sizes.pop(keys[-1])
        values = {key: self._values[key] for key in keys}
        self._values |= stopping.run_for(self._token, self._scratch.mapped, values)
        self._resident -= size

    def __delitem__(self, key: Any) -> None:
        del self._values[key]
        self._resident -= self._sizes.pop(key, 0)

    def __getitem__(self, key: Any) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
