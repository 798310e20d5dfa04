"""The engine: from wanted entities to their data, computing only what is missing."""

from __future__ import annotations

import functools
import itertools
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from kiteboxes.engine.disk import DamagedEntry, DiskCache, default_folder, default_limit
from kiteboxes.engine.job import POLL_SECONDS, Job
from kiteboxes.engine.local import LocalDomain
from kiteboxes.engine.memory import ENTRY_OVERHEAD, MemoryCache
from kiteboxes.engine.settling import Held, settle
from kiteboxes.engine.storing import Store
from kiteboxes.errors import Cancelled, KiteboxesError, describe
from kiteboxes.kernels import columns
from kiteboxes.kernels.compiled import in_threads
from kiteboxes.metagraph import ONE, Entity, Operation, Scalar, Table, VertexSet
from kiteboxes.operations.tasks import Tasks

if TYPE_CHECKING:
    from distributed import Client

    from kiteboxes.engine.cluster import ClusterDomain

Known = dict[Entity, Held]

SIDE_BY_SIDE_ROWS = 100_000
STEPS_PER_THREAD = 4
"""In one batch, so that a slow column does not leave the other threads waiting."""


class OperationFailed(KiteboxesError):
    def __init__(self, operation: Operation, cause: str) -> None:
        super().__init__(cause)
        self.operation = operation


@dataclass
class Step:
    """Running one operation, or loading one of its outputs from disk."""

    operation: Operation
    inputs: Sequence[Entity]
    loads: Entity | None = None
    wanted: set[Entity] = field(default_factory=set)

    @property
    def key(self) -> str:
        return self.loads.id if self.loads else self.operation.id


class Engine:
    """Computes entities in one domain. Any number of threads and workspaces can share it.

    Args:
        client: A Dask client, to compute on its cluster instead of in this process.
        partitions: A fixed number of partitions for all data, instead of one that follows size.
        cache: The result cache's folder.
        memory_limit: Bytes of results to keep in memory.
        disk_limit: Bytes of results to keep on disk.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        partitions: int | None = None,
        cache: Path | None = None,
        memory_limit: int | None = None,
        disk_limit: int | None = None,
    ) -> None:
        self.domain: LocalDomain | ClusterDomain = LocalDomain(partitions)
        if client is not None:
            from kiteboxes.engine import cluster  # `distributed` is slow to import.

            self.domain = cluster.ClusterDomain(client, partitions)
        self.memory = MemoryCache(self.domain.memory if memory_limit is None else memory_limit)
        limit = default_limit() if disk_limit is None else disk_limit
        self.store = Store(DiskCache(cache or default_folder(), limit), self.domain)
        self.history: deque[tuple[str, float]] = deque(maxlen=10_000)
        """The name and seconds of the latest operations that ran."""
        self.seconds = MemoryCache(10_000 * ENTRY_OVERHEAD)
        """The same times, by operation id."""
        self.steps_done = 0
        self._running: dict[str, Future[Known]] = {}
        self._lock = threading.Lock()

    def compute(self, entities: Iterable[Entity], job: Job | None = None) -> Known:
        """Computes the entities in the domain. No data comes to the caller."""
        wanted, job = list(entities), job or Job()
        with self.store:
            while True:
                try:
                    return self._run_plan(wanted, job)
                except DamagedEntry:
                    continue  # The next plan computes that entity instead.
                except KeyboardInterrupt:
                    job.cancel()
                    raise

    def count(self, rows: VertexSet, job: Job | None = None) -> int:
        return self.compute([rows], job)[rows].rows

    def value(self, scalar: Scalar, job: Job | None = None) -> Any:
        return self.frame(Table.of(value=scalar), job)["value"].to_list()[0]

    def frame(self, table: Table, job: Job | None = None) -> pl.DataFrame:
        """Computes the table and brings all of it here."""
        job = job or Job()
        tasks = self._tasks("fetch", self.compute(table.entities(), job), job)
        return columns.typed(columns.concat(tasks.fetch(tasks.frames(table))), table.schema)

    def has(self, entity: Entity) -> bool:
        return entity == ONE or entity.id in self.memory or entity in self.store

    def explain(self, entities: Iterable[Entity]) -> pl.DataFrame:
        """The steps that computing the entities would take now, and where each would run."""
        steps = [
            (step.operation.name.strip("_"), "disk", "stored")
            if step.loads
            else (step.operation.name.strip("_"), self.domain.name, step.operation.placement)
            for step in self._plan(list(entities), {})
        ]
        schema = dict.fromkeys(["operation", "domain", "placement"], pl.String)
        return pl.DataFrame(steps, schema, orient="row")

    def _plan(self, wanted: list[Entity], known: Known) -> list[Step]:
        """The missing steps, each after its inputs. What memory has goes into `known`."""
        steps: dict[str, Step] = {}
        seen: set[Entity] = set()
        stack: list[tuple[Entity, Step | None]] = [(entity, None) for entity in reversed(wanted)]
        while stack:
            entity, step = stack.pop()
            if step:
                steps.setdefault(step.key, step).wanted.add(entity)
            elif entity not in seen:
                seen.add(entity)
                if held := self._recall(entity):
                    known[entity] = held
                    continue
                op = entity.operation
                if op.id not in steps and entity in self.store:
                    step = Step(op, entity.vertex_sets, loads=entity)
                else:
                    step = Step(op, op.inputs)
                stack += [(entity, step), *((needed, None) for needed in reversed(step.inputs))]
        return list(steps.values())

    def _recall(self, entity: Entity) -> Held | None:
        if entity == ONE:
            return Held(1, 1)
        held: Held | None = self.memory.get(entity.id)
        parts = held.value if held and isinstance(held.value, list) else []
        if all(self.domain.still_holds(part.held) for part in parts):
            return held
        self.memory.clear()
        return None

    def _run_plan(self, wanted: list[Entity], job: Job) -> Known:
        known: Known = {}
        steps = self._plan(wanted, known)
        uses = Counter([*wanted, *(entity for step in steps for entity in step.inputs)])

        def run(step: Step) -> Known:
            made = self._once(step, job, functools.partial(self._run, step, known, job))
            return {entity: held for entity, held in made.items() if uses[entity]}

        # A cluster has its workers busy with the partitions of one column.
        done = 0
        side_by_side = STEPS_PER_THREAD * self.domain.workers if self.domain.name == "local" else 1
        while done < len(steps):
            batch = self._next_batch(steps[done : done + side_by_side], known)
            job.begin(batch[0].operation.name.strip("_"), done, len(steps))
            for made in in_threads(run, batch) if batch[1:] else [run(batch[0])]:
                known.update(made)
            del made
            for entity in (entity for step in batch for entity in step.inputs):
                uses[entity] -= 1
                if not uses[entity]:
                    del known[entity]
            done += len(batch)
        job.begin("", 1, 1)
        return known

    @staticmethod
    def _next_batch(steps: list[Step], known: Known) -> list[Step]:
        """Polars selects from one column on one core, so large columns go several at a time."""

        def is_ready(step: Step) -> bool:
            op = step.operation
            if step.loads or not (op.carries or op.leaves_cores_idle):
                return False
            if not known.keys() >= {*step.inputs}:
                return False
            return max(known[entity].rows for entity in step.inputs) >= SIDE_BY_SIDE_ROWS

        return list(itertools.takewhile(is_ready, steps)) or steps[:1]

    def _once(self, step: Step, job: Job, run: Callable[[], Known]) -> Known:
        """Runs the step, unless another request has done so meanwhile or is doing so now."""
        mine: Future[Known] = Future()
        while True:
            job.raise_if_cancelled()
            with self._lock:
                running = self._running.setdefault(step.key, mine)
            if running is mine:
                break
            # If the other request was stopped or failed, this one tries for itself.
            if wait([running], POLL_SECONDS).done and (made := running.result()):
                return made
        made = {}
        try:
            recalled = {entity: held for entity in step.wanted if (held := self._recall(entity))}
            made = recalled if len(recalled) == len(step.wanted) else run()
            return made
        finally:
            with self._lock:
                del self._running[step.key]
            mine.set_result(made)

    def _run(self, step: Step, known: Known, job: Job) -> Known:
        op = step.operation
        inputs = {entity: known[entity] for entity in step.inputs}
        tasks = self._tasks(op.name.strip("_"), inputs, job)
        if step.loads:
            made = {step.loads: self.store.load(step.loads, tasks)}
        else:
            start = time.perf_counter()
            try:
                made = settle(tasks, op.lowering(tasks))
            except Cancelled:
                raise
            except (Exception, pl.exceptions.PanicException) as error:
                raise OperationFailed(op, describe(error)) from error
            took = time.perf_counter() - start
            self.history.append((op.name.strip("_"), took))
            self.seconds.put(op.id, took, 0)
            if op.has_effect:
                return made
            self.store.offer(op, made, inputs, took)
        for entity, held in made.items():
            self.memory.put(entity.id, held, held.size)
        self.steps_done += 1
        return made

    def _tasks(self, name: str, known: Known, job: Job) -> Tasks:
        return Tasks(name, {entity: held.value for entity, held in known.items()}, self.domain, job)


_cluster_engines: weakref.WeakValueDictionary[tuple[str, Path], Engine]
_cluster_engines = weakref.WeakValueDictionary()


def shared_engine(client: Client | None = None) -> Engine:
    """The engine that workspaces use unless given another, so that they share results."""
    folder = default_folder()
    if client is None:
        return _local_engine(folder)
    key = client.id, folder
    return _cluster_engines.get(key) or _cluster_engines.setdefault(key, Engine(client))


@functools.lru_cache(maxsize=1)
def _local_engine(folder: Path) -> Engine:
    return Engine(cache=folder)
