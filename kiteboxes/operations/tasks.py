"""What an operation lowers to: a Dask task graph over the partitions of its inputs."""

from __future__ import annotations

import itertools
import operator
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import polars as pl
from dask.sizeof import sizeof
from dask.task_spec import Task, TaskRef

from kiteboxes.kernels.columns import parts as columns
from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.metagraph import ONE, Attribute, Entity, Table, VertexSet
from kiteboxes.runtime import messages, placement, stopping, versions
from kiteboxes.runtime.sizes import is_large

# Dask takes any Polars value for a few bytes, and so would never spill one.
sizeof.register((pl.Series, pl.DataFrame), lambda value: int(value.estimated_size()))


class Part:
    """A value in a domain: at first a call still to be made, then its held result."""

    __slots__ = ("call", "held", "home", "is_state", "key", "streamed")

    def __init__(self, key: str, call: tuple[Callable[..., Any], tuple[Any, ...]]) -> None:
        self.key = key
        self.call: tuple[Callable[..., Any], tuple[Any, ...]] | None = call
        self.held: Any = None
        """The value itself on one machine, a future on a cluster."""
        self.home: int | None = None
        """The number of the worker that must make it, if it matters."""
        self.is_state = False
        """It belongs to a vertex program's rounds, so it stays in memory."""
        self.streamed: tuple[int, pl.DataType] | None = None
        """The length and dtype of a column that is never held, since each use reads it again."""

    def stay_beside_input(self) -> None:
        """Gives it the home of its first input, and likewise that input, if they have none."""
        if self.home is None and self.call and (first := next(_parts_among(self.call[1]), None)):
            first.stay_beside_input()
            self.home = first.home


def _parts_among(values: Iterable[Any]) -> Iterator[Part]:
    for value in values:
        if isinstance(value, Part):
            yield value
        elif type(value) is list:
            yield from _parts_among(value)


Results = Mapping[Any, Sequence[Part] | int]
"""For each output, its partitions in row order, of any sizes; the engine evens them out.

A new vertex set takes its size from its attributes. One without any is given as an int.
"""


class InputsMissing(Exception):
    """Has the engine compute these entities, and then run the operation again with them."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        self.entities = [each for entity in entities for each in (entity, *entity.vertex_sets)]


class TaskGraph(dict[str, Task]):
    def __init__(self, light: bool, out_of_core: bool = False) -> None:
        self.out_of_core = out_of_core
        """Its results may not fit in memory together."""
        self.light = light
        """Its inputs are so small that scheduling a task would take longer than running it."""
        self.homes: dict[str, int] = {}
        """The `home` of each task that has one."""
        self.states: set[str] = set()


class Watcher(Protocol):
    """The request that an operation runs for."""

    token: str

    def report(self, fraction: float) -> None: ...
    def raise_if_cancelled(self) -> None: ...
    def mark_published(self) -> None: ...


class Domain(Protocol):
    """A place that holds partitions and runs task graphs."""

    name: str
    workers: int
    """How many tasks are worth running side by side."""
    memory: int
    """The bytes that it may fill, in all."""

    def partitions(self, rows: int) -> int: ...

    def is_out_of_core(self, rows: int) -> bool:
        """Whether the partitions of so many rows are kept in scratch files."""

    def run(
        self, graph: TaskGraph, hold: list[str], fetch: list[str], watcher: Watcher
    ) -> tuple[list[Any], list[Any]]:
        """Returns what stands for the values of `hold`, and the values of `fetch`."""


@runtime_checkable
class Cluster(Protocol):
    """A domain whose memory is divided among workers."""

    client: Any
    addresses: list[str]
    """The workers, in the order of the homes that they serve."""
    worker_memory: int
    """The bytes that any one of them may use, or 0 if there is no limit."""

    def bandwidth(self, watcher: Watcher) -> float:
        """The bytes per second that each worker can send while all do."""


class Tasks:
    """What a running operation works with: it reads its inputs here, and adds tasks on them."""

    def __init__(
        self, name: str, inputs: Mapping[Entity, Any], domain: Domain, watcher: Watcher
    ) -> None:
        self.domain = domain
        self.watcher = watcher
        self.has_effect = False
        """If so, no task may begin twice or be killed, so none moves to the isolated process."""
        self._name = name
        self._inputs = inputs
        self._versions = versions.installed() if domain.name != "local" else None
        sizes = [size for rows, size in inputs.items() if isinstance(rows, VertexSet)]
        self._light = bool(sizes) and not is_large(max(sizes))
        self.out_of_core = any(map(domain.is_out_of_core, sizes))
        """Whether any rows that it has read or laid out are too many for the memory."""
        # Dask answers a key that is still alive with its old value, so keys are never reused.
        self._keys = (f"{run}{i:x}" for run in [uuid.uuid4().hex] for i in itertools.count())

    def has(self, entity: Entity) -> bool:
        """Whether this run got it, which depends on `cluster_inputs` and `late_inputs`."""
        return entity in self._inputs

    def count(self, rows: VertexSet) -> int:
        return 1 if rows == ONE else int(self._inputs[rows])

    def layout(self, rows: VertexSet) -> Layout:
        return Layout(1, 1) if rows == ONE else self.layout_of(self.count(rows))

    def layout_of(self, count: int) -> Layout:
        self.out_of_core |= self.domain.is_out_of_core(count)
        return Layout(count, self.domain.partitions(count))

    def home_of(self, number: int, count: int) -> int:
        """Where one of so many partitions or shards belongs. Each worker has a run of them."""
        homes = len(self.domain.addresses) if isinstance(self.domain, Cluster) else 1
        return number * homes // count

    def owners(self, rows: VertexSet, senders: int) -> Layout:
        """The layout in which `rows` receive from so many partitions. No range may get too much."""
        layout = self.layout(rows)
        spread = min(senders, layout.rows) if self.out_of_core else 1
        return Layout(layout.rows, max(layout.partitions, spread))

    def spread(self, parts: list[Part], sizes: Sequence[int] | None = None) -> list[Part]:
        """Has calls that read consecutive rows made where those rows will belong."""
        sizes = sizes or [1] * len(parts)
        ends = list(itertools.accumulate(sizes))
        for part, size, end in zip(parts, sizes, ends, strict=True) if parts[1:] else []:
            part.home = self.home_of(2 * end - size, 2 * ends[-1] + 1)
        return parts

    def at_home(self, parts: list[Part]) -> list[Part]:
        """Has a column's partitions made where they belong, so that columns meet without moving."""
        if isinstance(self.domain, Cluster) and len(parts) > 1:
            for number, part in enumerate(parts):
                if part.call and part.home is None:
                    part.home = self.home_of(number, len(parts))
        return parts

    def parts(self, entity: Attribute) -> list[Part]:
        """An input's partitions: Series that follow `layout`."""
        return list(self._inputs[entity])

    def frames(self, table: Table) -> list[Part]:
        """An input table's partitions, as DataFrames."""
        parts = [self.parts(column) for column in table.columns.values()]
        frames = [
            self.add(columns.frame_of, list(table.columns), [p[i] for p in parts], len(rows))
            for i, rows in enumerate(self.layout(table.rows).ranges)
        ]
        return self.at_home(frames)

    def positions(self, rows: VertexSet) -> list[Part]:
        """Each row's own position, partitioned like the attributes of `rows`."""
        layout = self.layout(rows)
        return self.at_home([self.add(columns.positions, s, layout.dtype) for s in layout.ranges])

    def add(self, function: Callable[..., Any], *args: Any) -> Part:
        """A call to make later. Parts among `args`, also in lists and dicts, become values."""
        run = placement.run_here if self.has_effect else placement.run_anywhere
        return self._add(run, function, args)

    def add_at(self, home: int | None, function: Callable[..., Any], *args: Any) -> Part:
        """Like `add`. Calls with the same `home` run on the same worker, as long as it lives."""
        part = self._add(placement.run_beside_state, function, args)
        part.home, part.is_state = home, home is not None
        return part

    def add_isolated(self, function: Callable[..., Any], *args: Any) -> Part:
        """Like `add`, in the isolated process, which may crash, hang or be killed."""
        return self._add(placement.run_isolated, function, args)

    def add_streamed(
        self, length: int, dtype: pl.DataType, read: Callable[..., pl.Series], *args: Any
    ) -> Part:
        """Like `add`, for a column that is quicker to read again than to keep. It takes no Part."""
        part = self.add(read, *args)
        part.streamed = length, dtype
        return part

    def _add(
        self, run: Callable[..., Any], function: Callable[..., Any], args: Sequence[Any]
    ) -> Part:
        # Dask learns how long tasks take by the prefix of their keys.
        key = f"{self._name}.{getattr(function, '__name__', 'call')}-{next(self._keys)}"
        return Part(key, (run, (function, *args)))

    def item(self, part: Part, key: Any) -> Part:
        item = self.add_at(part.home, operator.getitem, part, key)
        item.is_state = part.is_state
        return item

    def unpack(self, frames: Sequence[Part], table: Table) -> dict[Entity, list[Part]]:
        """The results for an output table, from DataFrames with its column names."""
        return {
            column: [self.add(columns.column_of, frame, name) for frame in frames]
            for name, column in table.columns.items()
        }

    def fetch(self, parts: Sequence[Part], hold: Iterable[Part] = ()) -> list[Any]:
        """Runs one task graph. The values of `parts` come back; `hold` stays in the domain.

        Anything else that the graph computes is forgotten, and computed again if used later.
        """
        self.watcher.raise_if_cancelled()
        wanted = [part if part.call else self.add(_same, part) for part in parts]
        kept = list(dict.fromkeys(part for part in hold if part.call and not part.streamed))
        if not wanted and not kept:
            return []
        graph = TaskGraph(self._light, self.out_of_core)
        _add_tasks(graph, [*wanted, *kept], self._versions, self.watcher.token)
        held, values = self.domain.run(
            graph, [p.key for p in kept], [p.key for p in wanted], self.watcher
        )
        for part, value in zip(kept, held, strict=True):
            part.call, part.held = None, value
        return values

    def progress(self, fraction: float) -> None:
        self.watcher.report(fraction)


def _add_tasks(graph: TaskGraph, roots: list[Part], *request: object) -> None:
    """The `request` joins each call only here, because a streamed part outlives its own."""

    def argument(value: Any) -> Any:
        if isinstance(value, Part):
            if value.call is None:
                return value.held
            roots.append(value)
            return TaskRef(value.key)
        if type(value) is list:
            return Task(None, _list, *map(argument, value))
        if type(value) is dict:
            return Task(None, _dict, tuple(value), *map(argument, value.values()))
        return value

    while roots:
        part = roots.pop()
        if part.call and part.key not in graph:
            function, args = part.call
            graph[part.key] = Task(part.key, _run_task, *request, function, *map(argument, args))
            if part.home is not None:
                graph.homes[part.key] = part.home
            if part.is_state:
                graph.states.add(part.key)


def _run_task(clients: versions.Versions | None, token: str, *call: Any) -> Any:
    """Every task begins in this module, so that each worker has registered `sizeof` by then."""
    if clients:
        versions.require_on_this_worker(clients)
        messages.pickle_numbers_as_arrays()
    return stopping.run_for(token, *call)


@placement.frugal
def _same(value: Any) -> Any:
    return value


def _list(*items: Any) -> list[Any]:
    return list(items)


def _dict(keys: tuple[Any, ...], *values: Any) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))
