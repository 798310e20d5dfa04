"""The primitive that runs a vertex program. The client submits a task graph every few rounds."""

import math
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Protocol

import polars as pl

from kiteboxes.kernels.programs import mirrors
from kiteboxes.kernels.programs.connected_components import Components
from kiteboxes.kernels.programs.mirrors import DST, SHARD, SRC
from kiteboxes.kernels.programs.program import Program, Round, State
from kiteboxes.metagraph import Attribute, DType, EdgeBundle, Operation, Table, operation
from kiteboxes.operations.tasks import Part, Results, Tasks
from kiteboxes.runtime.sizes import is_large

INDEXING_SHARE = 0.25
"""The share of a thread's memory for indexing a shard. Dask spills once held data fills 60%."""
EDGES_PER_ROW = 25
"""A round goes over this many edges in the time that other operations take for a row."""
TASKS_PER_CHECKPOINT = 5_000
"""The scheduler remembers how to redo every round since the last checkpoint."""
FEWEST_ROUNDS_PER_CHECKPOINT = 25


class Sharding(Protocol):
    @property
    def shard(self) -> Attribute: ...
    @property
    def shards(self) -> int: ...


def connected_components(edges: EdgeBundle, sharding: Sharding | None = None) -> Attribute:
    """For each vertex, the smallest position in its weakly connected component."""
    return vertex_program(Components(), edges, sharding, pl.Int64, {}, {})


@operation()
def vertex_program(
    op: Operation,
    program: Program,
    edges: EdgeBundle,
    sharding: Sharding | None,
    dtype: DType,
    vertex_inputs: Mapping[str, Attribute],
    edge_inputs: Mapping[str, Attribute],
) -> Attribute:
    """The value of each vertex when the program ends."""
    assert edges.source == edges.target
    vertices = Table(edges.source, vertex_inputs)
    table = Table(edges.rows, {SRC: edges.src, DST: edges.dst, **edge_inputs})
    values = op.attribute("values", vertices.rows, dtype)
    op.placement, op.costly = "sharded", True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        pieces = _divide(tasks, program, table, sharding, tasks.layout(vertices.rows).partitions)
        spread = min(len(pieces), tasks.layout(edges.rows).partitions)
        owned = _master_ranges(tasks, vertices, spread if program.bulky_partials else 1)
        return {values: _Run(tasks, program, pieces, owned).to_end()}

    return values


def _divide(
    tasks: Tasks, program: Program, edges: Table, sharding: Sharding | None, ranges: int
) -> list[list[Part]]:
    """The pieces of each shard."""
    frames = tasks.frames(edges)
    if _needs_one_shard(tasks, program, edges):
        return [frames]
    if sharding:
        marked = tasks.frames(edges.with_columns({SHARD: sharding.shard}))
        split = [tasks.add(mirrors.split_by_shard, frame, sharding.shards) for frame in marked]
        return [[tasks.item(s, i) for s in split] for i in range(sharding.shards)]
    # By default a shard is a run of whole partitions, which is free to make and always balanced.
    size = tasks.count(edges.rows) * (1 + program.both_ways) * (len(edges.columns) - 1)
    room = INDEXING_SHARE * tasks.domain.memory / tasks.domain.workers
    # A round on a small graph takes less time than an exchange between workers.
    small = ranges == 1 and not is_large(math.ceil(tasks.count(edges.rows) / EDGES_PER_ROW))
    side_by_side = 1 if small or program.converges_in_shard else tasks.domain.workers
    count = math.ceil(size * mirrors.INDEXING_BYTES / room / side_by_side) * side_by_side
    spans = _evenly(len(frames), max(1, min(count, len(frames))))
    return [frames[span.start : span.stop] for span in spans]


def _evenly(size: int, pieces: int) -> list[range]:
    return [range(size * i // pieces, size * (i + 1) // pieces) for i in range(pieces)]


def _master_ranges(tasks: Tasks, vertices: Table, fewest: int) -> list[tuple[range, Part]]:
    """The partitions of the vertices, cut further if they are too few, with their inputs."""
    layout = tasks.layout(vertices.rows)
    return [
        (rows[span.start : span.stop], tasks.add(pl.DataFrame.slice, frame, span.start, len(span)))
        for rows, frame in zip(layout.ranges, tasks.frames(vertices), strict=True)
        for span in _evenly(len(rows), math.ceil(fewest / layout.partitions))
    ]


def _needs_one_shard(tasks: Tasks, program: Program, edges: Table) -> bool:
    condition = program.needs_one_shard()
    if condition is None or not edges.columns.keys() >= set(names := condition.meta.root_names()):
        return False
    frames = tasks.frames(edges.select(names))
    return any(tasks.fetch([tasks.add(_any, frame, condition) for frame in frames]))


def _any(frame: pl.DataFrame, condition: pl.Expr) -> bool:
    return bool(frame.select(condition.any()).item())


class _Run:
    """Shard i and range i of the masters live on worker i, modulo the number of workers."""

    def __init__(
        self,
        tasks: Tasks,
        program: Program,
        pieces: Sequence[list[Part]],
        owned: Sequence[tuple[range, Part]],
    ) -> None:
        self.tasks, self.program = tasks, program
        ranges = [rows for rows, _ in owned]
        built = [
            tasks.add_at(i, mirrors.build_shard, program, each, ranges, len(pieces) == 1)
            for i, each in enumerate(pieces)
        ]
        self.shards = [tasks.item(shard, 0) for shard in built]
        routes = [tasks.item(shard, 1) for shard in built]
        self.masters = [
            tasks.add_at(
                j, mirrors.build_masters, program, rows, inputs, [tasks.item(r, j) for r in routes]
            )
            for j, (rows, inputs) in enumerate(owned)
        ]
        self.states = [tasks.add_at(m.home, mirrors.start, program, m) for m in self.masters]
        first = self._next(Round(-1, ranges[-1].stop, 1, 0.0))
        self._compute(first, hold=[*self.shards, *self.masters])

    def to_end(self) -> list[Part]:
        limit = self.program.most_rounds(self.now.vertices)
        stop = sys.maxsize if limit is None else limit
        messages = 2 * len(self.shards) * len(self.masters)
        interval = max(FEWEST_ROUNDS_PER_CHECKPOINT, TASKS_PER_CHECKPOINT // messages)
        progress, checkpointed, batch = 0.0, 0, 1
        while self.now.changed and self.now.number < stop:
            if len(self.shards) == len(self.masters) == 1:
                self._rounds_alone(stop)
            else:
                if self.now.number >= checkpointed + interval:
                    self._checkpoint()
                    checkpointed = self.now.number
                batch = self._rounds(min(batch, interval, stop - self.now.number))
            settled = 1 - math.log1p(self.now.changed) / math.log1p(self.now.vertices)
            progress = max(progress, settled if limit is None else self.now.number / limit)
            self.tasks.progress(progress)
        return [self.tasks.add_at(s.home, self.program.finish, s) for s in self.states]

    def _rounds(self, count: int) -> int:
        """Runs them as one task graph, and returns how many to run next."""
        start = time.monotonic()
        now = self._round(self.now)
        for _ in range(count - 1):
            now = self._round(now)
        self._compute(now)
        in_time = int(count * mirrors.SECONDS_PER_CALL / (time.monotonic() - start))
        # Rounds after convergence are wasted, so the first task graphs have only a few.
        return 1 + min(in_time, self.now.number // 2)

    def _round(self, now: Round | Part) -> Part:
        tasks, program = self.tasks, self.program
        owners = list(zip(self.masters, self.states, strict=True))
        partials = []
        for i, shard in enumerate(self.shards):
            values = [tasks.add_at(m.home, mirrors.scatter, program, m, s, i) for m, s in owners]
            partials.append(tasks.add_at(i, mirrors.gather, program, shard, values))
        self.states = [
            tasks.add_at(j, mirrors.apply, program, *o, [tasks.item(p, j) for p in partials], now)
            for j, o in enumerate(owners)
        ]
        return self._next(now)

    def _next(self, now: Round | Part) -> Part:
        reports = [self.tasks.add_at(state.home, mirrors.report, state) for state in self.states]
        return self.tasks.add_at(0, mirrors.next_round, now, reports)

    def _rounds_alone(self, stop: int) -> None:
        graph = *self.shards, *self.masters, *self.states
        ran = self.tasks.add_at(0, mirrors.run_alone, self.program, *graph, self.now, stop)
        self.states = [self.tasks.item(ran, 0)]
        self._compute(self.tasks.item(ran, 1))

    def _compute(self, now: Part, hold: Sequence[Part] = ()) -> None:
        """Computes the states where they live. Only a few numbers come back."""
        self.now: Round = self.tasks.fetch([now], [*self.states, *hold])[0]

    def _checkpoint(self) -> None:
        """Makes each state a task without inputs, which the scheduler can hand out again.

        Data merely placed on a worker would be lost with it. The client holds one range at a time.
        """
        for j, state in enumerate(self.states):
            [value] = self.tasks.fetch([state])
            self.states[j] = self.tasks.add_at(j, State, *value)
            self.tasks.fetch([], hold=[self.states[j]])
