"""The engine: from wanted entities to their data, computing only what is missing."""

from __future__ import annotations

import functools
import itertools
import operator
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from kiteboxes.engine.disk import DamagedEntry, DiskCache, default_folder, default_limit
from kiteboxes.engine.execution import Held, divided_anew, materialize
from kiteboxes.engine.job import Job, wait_for
from kiteboxes.engine.local import LocalDomain
from kiteboxes.engine.memory_cache import ENTRY_OVERHEAD, MemoryCache, ResultCache
from kiteboxes.engine.row_check import Agreement, PlanAgain, Run
from kiteboxes.engine.store import Store
from kiteboxes.errors import Cancelled, KiteboxesError, OutOfMemory, describe
from kiteboxes.kernels.columns import parts as columns
from kiteboxes.kernels.columns.fingerprints import Diverged
from kiteboxes.metagraph import (
    ONE,
    Attribute,
    Entity,
    Operation,
    Positions,
    Scalar,
    Table,
    VertexSet,
)
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations.tasks import InputsMissing, Tasks
from kiteboxes.runtime import memory_limits, scratch
from kiteboxes.runtime.sizes import is_large
from kiteboxes.runtime.threads import in_threads

if TYPE_CHECKING:
    from distributed import Client

    from kiteboxes.engine.cluster import ClusterDomain

T = TypeVar("T")
E = TypeVar("E", bound=BaseException)
Known = dict[Entity, Held]
Runs = dict[Entity, Run]

MOST_DIVERGENCES = 5
STEPS_PER_THREAD = 4
"""A batch has several steps per thread, so that a slow step does not leave other threads idle."""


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

    @property
    def name(self) -> str:
        return self.operation.name.strip("_")


class Engine:
    """Computes entities in one domain. Any number of threads and workspaces can share it.

    >>> small = kb.Workspace(engine=kb.Engine(memory_limit=100_000_000, disk_limit=0))
    >>> small.engine.count(small.create_vertices(size=10).state.vertices)
    10

    Args:
        client: A Dask client, to compute on its cluster instead of in this process.
        partitions: A fixed number of partitions for all data, instead of one that follows size.
        cache: The folder for the result cache, and for scratch files.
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
        cache = cache or default_folder()
        self.domain: LocalDomain | ClusterDomain = LocalDomain(partitions, cache)
        if client is not None:
            from kiteboxes.engine import cluster  # `distributed` is slow to import.

            self.domain = cluster.ClusterDomain(client, partitions)
        self.memory = ResultCache(self.domain.memory if memory_limit is None else memory_limit)
        if client is None:
            memory_limits.caches.add(self.memory)
            scratch.caches.add(self.memory.mapped)
        limit = default_limit() if disk_limit is None else disk_limit
        self.store = Store(DiskCache(cache, limit), self.domain)
        self.history: deque[tuple[str, float]] = deque(maxlen=10_000)
        """The name and seconds of the latest operations that ran."""
        self.seconds = MemoryCache(10_000 * ENTRY_OVERHEAD)
        """The seconds of the latest operations, by their ids."""
        self.steps_done = 0
        self.changes: Counter[str] = Counter()
        """By operation id, how often a run gave other results than the one before."""
        self._latest = MemoryCache(100_000 * ENTRY_OVERHEAD)
        """The fingerprint of each operation's latest run."""
        self._running: dict[str, Future[Known]] = {}
        self._lock = threading.Lock()

    def compute(self, entities: Iterable[Entity], job: Job | None = None) -> Known:
        """Computes the entities in the domain. No data comes to the caller."""
        return self._until_consistent(list(entities), job or Job(), lambda known: known)

    def count(self, rows: VertexSet, job: Job | None = None) -> int:
        """Computes the number of rows."""
        return self.compute([rows], job)[rows].rows

    def value(self, scalar: Scalar, job: Job | None = None) -> Any:
        """Computes a single value and brings it here."""
        return self.frame(Table.of(value=scalar), job)["value"].to_list()[0]

    def frame(self, table: Table, job: Job | None = None) -> pl.DataFrame:
        """Computes the table and brings all of it here."""
        return self.frames([table], job)[0]

    def frames(self, tables: Sequence[Table], job: Job | None = None) -> list[pl.DataFrame]:
        """Fetches tables whose rows refer to each other. One request ensures that they match."""
        job = job or Job()

        def fetch(known: Known) -> list[pl.DataFrame]:
            tasks = self._tasks("fetch", known, job)
            if tasks.out_of_core:
                _require_room_to_fetch(tables, known)
            if self.domain.name != "local":
                size = sum(held.size for held in known.values())
                memory_limits.require_memory(2 * size, "Fetching the result from the cluster")
            whole = [columns.concat(tasks.fetch(tasks.frames(table))) for table in tables]
            return [columns.typed(f, table.schema) for f, table in zip(whole, tables, strict=True)]

        return self._until_consistent([e for table in tables for e in table.entities()], job, fetch)

    def rows(
        self, table: Table, rows: Sequence[int] | pl.Series, job: Job | None = None
    ) -> pl.DataFrame:
        """Computes the table and brings these rows of it here, in this order."""
        wanted = pl.Series(rows, dtype=pl.Int64)
        ascending = wanted.unique().sort()

        def fetch(tasks: Tasks, _: Runs) -> pl.DataFrame:
            spans = tasks.layout(table.rows).ranges
            own = [ascending.filter(ascending.is_between(s.start, s.stop, "left")) for s in spans]
            parts = [
                tasks.add(operator.getitem, frame, some - span.start)
                for frame, span, some in zip(tasks.frames(table), spans, own, strict=True)
                if len(some) or (wanted.is_empty() and not span.start)
            ]
            found = columns.typed(columns.concat(tasks.fetch(parts)), table.schema)
            return found[ascending.search_sorted(wanted)]

        if not table.columns:
            return pl.DataFrame(height=len(wanted))
        return self.run_tasks(table.entities(), fetch, job)

    def run_tasks(
        self, entities: Iterable[Entity], use: Callable[[Tasks, Runs], T], job: Job | None = None
    ) -> T:
        """Computes the entities, and lets `use` run tasks on them whose results are not cached."""
        job = job or Job()

        def run(known: Known) -> T:
            return use(self._tasks("fetch", known, job), {e: h.run for e, h in known.items()})

        return self._until_consistent(list(entities), job, run)

    def has(self, entity: Entity) -> bool:
        if entity == ONE or entity.id in self.memory:
            return True
        return self.store.offers(entity, Agreement(self._latest.get))

    def explain(self, entities: Iterable[Entity]) -> pl.DataFrame:
        """The steps that computing the entities would take now, and where each would run."""
        steps = [
            (step.name, "disk", "stored")
            if step.loads
            else (step.name, self.domain.name, step.operation.placement)
            for step in self._plan(list(entities), {}, Agreement(self._latest.get))
        ]
        schema = dict.fromkeys(["operation", "domain", "placement"], pl.String)
        return pl.DataFrame(steps, schema, orient="row")

    def _until_consistent(self, wanted: list[Entity], job: Job, use: Callable[[Known], T]) -> T:
        """Plans again whenever a step shows that the plan rested on results of another run."""
        kept: Known = {}
        retries = MOST_DIVERGENCES
        self._follow_workers(job)
        with self.store:
            while True:
                try:
                    return use(self._run_plan(wanted, kept, job))
                except (DamagedEntry, PlanAgain):
                    continue
                except Diverged:
                    if not (retries := retries - 1):
                        raise
                    self.memory.clear()
                    for entity in [e for e in kept if not e.operation.has_effect]:
                        del kept[entity]
                except KeyboardInterrupt as error:
                    job.cancel()
                    raise _without_tracebacks(error) from None
                except KiteboxesError as error:
                    raise _without_tracebacks(error) from error.__cause__

    def _plan(self, wanted: list[Entity], known: Known, agreement: Agreement) -> list[Step]:
        """The missing steps, each after its inputs. What memory has goes into `known`."""
        steps: dict[str, Step] = {}
        seen: set[Entity] = set()
        stack: list[tuple[Entity, Step | None]] = [(entity, None) for entity in reversed(wanted)]
        while stack:
            entity, step = stack.pop()
            if step:
                steps.setdefault(step.key, step).wanted.add(entity)
            elif entity not in seen and entity not in known:
                seen.add(entity)
                if (held := self._in_memory(entity)) and agreement.accepts_held(held.run):
                    known[entity] = held
                    continue
                op = entity.operation
                if op.id not in steps and self.store.offers(entity, agreement):
                    step = Step(op, entity.vertex_sets, loads=entity)
                else:
                    on_cluster = self.domain.name != "local" and op.cluster_inputs
                    step = Step(op, [*(on_cluster or op.inputs), *op.late_inputs])
                stack += [(entity, step), *((needed, None) for needed in reversed(step.inputs))]
        return list(steps.values())

    def _in_memory(self, entity: Entity) -> Held | None:
        if entity == ONE:
            return Held(1, 1)
        held: Held | None = self.memory.get(entity.id)
        parts = held.value if held and isinstance(held.value, list) else []
        if all(self.domain.still_holds(part.held) for part in parts):
            return held
        self.memory.clear()
        return None

    def _run_plan(self, wanted: list[Entity], kept: Known, job: Job) -> Known:
        """Plans and runs. Results that force a new plan go into `kept`, for that one to use."""
        agreement = Agreement(self._latest.get)
        known = {
            entity: held
            for entity, held in reversed(kept.items())
            if entity.operation.has_effect or agreement.accepts(held.run)
        }
        steps = self._plan(wanted, known, agreement)
        uses = Counter([*wanted, *(entity for step in steps for entity in step.inputs)])

        def run(step: Step) -> Known:
            try:
                made = self._run_shared(step, job, agreement, known)
            except InputsMissing as missing:
                step.operation.late_inputs += tuple(missing.entities)
                kept.update({entity: known[entity] for entity in step.inputs})
                raise PlanAgain from None
            origin = next(iter(made.values())).run
            again = not agreement.accepts(origin) or origin.key in agreement.awaited
            if again or step.operation.has_effect:
                for entity, held in made.items():
                    kept.pop(entity, None)  # The latest come last, and prevail.
                    kept[entity] = held
            if again:
                raise PlanAgain
            return {entity: held for entity, held in made.items() if uses[entity]}

        done = 0
        # On a cluster, the partitions of one column keep all workers busy.
        side_by_side = STEPS_PER_THREAD * self.domain.workers if self.domain.name == "local" else 1
        while done < len(steps):
            batch = self._next_batch(steps[done : done + side_by_side], known)
            job.begin(batch[0].name, done, len(steps))
            if batch[1:]:
                _require_room(steps[done:], set(wanted), known)
            for made in in_threads(run, batch) if batch[1:] else [run(batch[0])]:
                known.update(made)
            del made  # It would keep data alive during the next step.
            for entity in (entity for step in batch for entity in step.inputs):
                uses[entity] -= 1
                if not uses[entity]:
                    del known[entity]
            done += len(batch)
        for key, fingerprint in agreement.fingerprints.items():
            if key not in self._latest:  # Later results must agree with those that were loaded.
                self._latest.put(key, fingerprint, 0)
        job.begin("", 1, 1)
        return known

    def _next_batch(self, steps: list[Step], known: Known) -> list[Step]:
        """Polars selects from one column on one core, so large columns go several at a time."""

        def is_ready(step: Step) -> bool:
            op = step.operation
            uses_one_core = not step.loads and (op.carries or op.leaves_cores_idle)
            if not uses_one_core or not known.keys() >= {*step.inputs}:
                return False
            rows = max(known[entity].rows for entity in step.inputs)
            return is_large(rows) and not self.domain.is_out_of_core(rows)

        return list(itertools.takewhile(is_ready, steps)) or steps[:1]

    def _run_shared(self, step: Step, job: Job, agreement: Agreement, known: Known) -> Known:
        """Runs the step, unless another request has done so meanwhile or is doing so now."""
        if step.operation.has_effect:  # An export is never shared: each request must write.
            job.raise_if_cancelled()
            return self._run(step, known, agreement, job)
        mine: Future[Known] = Future()
        while True:
            job.raise_if_cancelled()
            with self._lock:
                running = self._running.setdefault(step.key, mine)
            if running is mine:
                break
            # If the other request was stopped or failed, this one tries for itself.
            made = wait_for(running, job)
            if made.keys() >= step.wanted and all(agreement.accepts(h.run) for h in made.values()):
                return made
        made = {}
        try:
            recalled = {entity: held for entity in step.wanted if (held := self._in_memory(entity))}
            if len(recalled) == len(step.wanted) and all(
                agreement.accepts_held(held.run) for held in recalled.values()
            ):
                made = recalled
            else:
                made = self._run(step, known, agreement, job)
            return made
        finally:
            with self._lock:
                del self._running[step.key]
            mine.set_result(made)

    def _run(self, step: Step, known: Known, agreement: Agreement, job: Job) -> Known:
        op = step.operation
        inputs = {entity: known[entity] for entity in step.inputs}
        tasks = self._tasks(step.name, inputs, job)
        if step.loads:
            made = {step.loads: self.store.load(step.loads, tasks, agreement)}
        else:
            start, tasks.has_effect = time.perf_counter(), op.has_effect
            try:
                checked = op.volatile or not (op.repeats or op.carries or op.has_effect)
                made, fingerprint = materialize(tasks, op.lowering(tasks), checked)
            except (Cancelled, Diverged, InputsMissing):
                raise
            except (Exception, pl.exceptions.PanicException) as error:
                raise OperationFailed(op, describe(error)) from error
            took = time.perf_counter() - start
            self.history.append((step.name, took))
            self.seconds.put(op.id, took, 0)
            run = self._record(op, made, fingerprint, inputs)
            made = {entity: replace(held, run=run) for entity, held in made.items()}
            if op.has_effect:
                return made
            self.store.offer(op, made, inputs, took)
        for entity, held in made.items():
            if isinstance(self.domain, LocalDomain) and held.mapped > held.size / 2:
                self.memory.put_mapped(entity.id, held, held.size, self.domain.scratch.free_bytes())
            else:
                self.memory.put(entity.id, held, held.size - held.mapped)
        self.steps_done += 1
        if not _types(step.wanted) <= _types(made):
            raise OperationFailed(op, "It gave other columns than it did before. Run again.")
        return made

    def _record(self, op: Operation, made: Known, fingerprint: str, inputs: Known) -> Run:
        sources = tuple({held.run for held in inputs.values()})
        if not fingerprint:
            return sources[0] if len(sources) == 1 else Run(sources=sources)
        # The key names the outputs, because two boxes can take different ones from the same kernel.
        key = digest([op.id, sorted(entity.name for entity in made)])
        if self._latest.get(key) not in (None, fingerprint):
            self.changes[op.id] += 1
        self._latest.put(key, fingerprint, 0)
        return Run(key, fingerprint, op.volatile, sources)

    def _tasks(self, name: str, known: Known, job: Job) -> Tasks:
        domain = self._follow_workers(job)

        def tasks_on(known: Known) -> Tasks:
            return Tasks(name, {entity: held.value for entity, held in known.items()}, domain, job)

        tasks = tasks_on(known)
        if isinstance(domain, LocalDomain):
            return tasks
        return tasks_on({e: self._laid_out(e, held, tasks) for e, held in known.items()})

    def _follow_workers(self, job: Job) -> LocalDomain | ClusterDomain:
        """The domain for the next step, with the workers that are there now."""
        if isinstance(before := self.domain, LocalDomain):
            return before
        if (domain := before.current(job)) is not before:
            if self.memory.limit == before.memory:
                self.memory.limit = domain.memory
            self.domain = domain
            self.store.use(domain)
        return domain

    def _laid_out(self, entity: Entity, held: Held, tasks: Tasks) -> Held:
        """Divides a result anew if it was made for other workers."""
        if not isinstance(entity, Attribute):
            return held
        count = 1 if entity.rows == ONE else tasks.domain.partitions(held.rows)
        if len(held.value) == count:
            return held
        cached: Held | None = self._in_memory(entity)
        if cached and cached.run is held.run and len(cached.value) == count:
            return cached
        moved = replace(held, value=divided_anew(tasks, entity, held))
        if cached and cached.run is held.run:
            self.memory.put(entity.id, moved, moved.size)
        return moved


def _without_tracebacks(error: E) -> E:
    """Drops tracebacks, which would hold the work's data for as long as the error is kept.

    Unexpected errors keep theirs, to help in finding the bug.
    """
    link: BaseException | None = error
    while isinstance(link, KiteboxesError | KeyboardInterrupt):
        link.__traceback__ = link.__context__ = None
        link = link.__cause__
    return error


def _require_room(steps: list[Step], wanted: set[Entity], known: Known) -> None:
    """Refuses a wide result, as of a join, before its first columns have filled the memory."""
    copies = [
        (step.operation, known[entity.rows].rows * _width(entity))
        for step in steps
        if (source := step.operation.carries) and source.rows in known
        for entity in step.wanted & wanted
        if isinstance(entity, Attribute) and entity.rows in known
        if known[entity.rows].rows > known[source.rows].rows
    ]
    try:
        memory_limits.require_memory(
            sum(size for _, size in copies), f"Making {len(copies)} columns"
        )
    except OutOfMemory as error:
        raise OperationFailed(copies[-1][0], str(error)) from None


def _require_room_to_fetch(tables: Sequence[Table], known: Known) -> None:
    """The caller will use the whole table as if it were in memory."""
    sizes = [
        max(known[column].size, known[column].rows * _width(column))
        for table in tables
        for column in table.columns.values()
    ]
    rows = sum(known[table.rows].rows for table in tables)
    memory_limits.require_memory(sum(sizes), f"Fetching {rows:,} rows")


def _width(attribute: Attribute) -> int:
    """The bytes that a row takes at the least."""
    if isinstance(attribute, Positions):
        return 4
    if attribute.dtype == pl.String:
        return memory_limits.VIEW_BYTES
    return 8 if attribute.dtype in (pl.Int64, pl.Float64, pl.Datetime) else 0


def _types(entities: Iterable[Entity]) -> set[tuple[Entity, object]]:
    return {(entity, getattr(entity, "dtype", None)) for entity in entities}


_cluster_engines = weakref.WeakValueDictionary[tuple[str, Path], Engine]()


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
