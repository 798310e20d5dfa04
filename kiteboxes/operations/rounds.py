"""Driving a vertex program's rounds. The client submits a task graph every few rounds."""

import math
import sys
import time
from collections.abc import Sequence

from kiteboxes.kernels.programs import mirrors
from kiteboxes.kernels.programs.program import Program, Round
from kiteboxes.operations.checkpoints import checkpoint
from kiteboxes.operations.shuffle import exchange
from kiteboxes.operations.tasks import Part, Tasks

TASKS_PER_CHECKPOINT = 5_000
"""The scheduler remembers how to redo every round since the last checkpoint."""
FEWEST_ROUNDS_PER_CHECKPOINT = 25


class Run:
    """Each worker has a run of the shards and a run of the ranges of masters."""

    def __init__(
        self,
        tasks: Tasks,
        program: Program,
        pieces: Sequence[list[Part]],
        owned: Sequence[tuple[range, Part]],
    ) -> None:
        self.tasks, self.program = tasks, program
        ranges = [rows for rows, _ in owned]
        alone, home_of = len(pieces) == 1, tasks.home_of
        built = [
            tasks.add_at(home_of(i, len(pieces)), mirrors.build_shard, program, each, ranges, alone)
            for i, each in enumerate(pieces)
        ]
        self.shards = [tasks.item(shard, 0) for shard in built]
        routes = [tasks.item(shard, 1) for shard in built]
        self.masters = []
        for j, (rows, inputs) in enumerate(owned):
            own, home = [tasks.item(route, j) for route in routes], home_of(j, len(owned))
            self.masters += [tasks.add_at(home, mirrors.build_masters, program, rows, inputs, own)]
        self.states = [tasks.add_at(m.home, mirrors.start, program, m) for m in self.masters]
        first = self._next(Round(-1, ranges[-1].stop, 1, 0.0))
        self._compute(first, hold=[*self.shards, *self.masters])

    @property
    def rounds_per_checkpoint(self) -> int:
        messages = 2 * len(self.shards) * len(self.masters)
        return max(FEWEST_ROUNDS_PER_CHECKPOINT, TASKS_PER_CHECKPOINT // messages)

    def once(self, states: list[Part]) -> list[Part]:
        """One round from these states, not yet computed, for a caller that drives the rounds."""
        own, self.states = self.states, states
        self._round(self.now)
        states, self.states = self.states, own
        return states

    def to_end(self) -> list[Part]:
        limit = self.program.most_rounds(self.now.vertices)
        stop = sys.maxsize if limit is None else limit
        interval = self.rounds_per_checkpoint
        progress, checkpointed, batch = 0.0, 0, 1
        while self.now.changed and self.now.number < stop:
            if len(self.shards) == len(self.masters) == 1:
                self._rounds_alone(stop)
            else:
                if self.now.number >= checkpointed + interval:
                    self.states = checkpoint(self.tasks, self.states)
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
            partials.append(tasks.add_at(shard.home, mirrors.gather, program, shard, values))
        inboxes = exchange(tasks, partials, len(owners))
        self.states = [
            tasks.add_at(masters.home, mirrors.apply, program, masters, state, inbox, now)
            for (masters, state), inbox in zip(owners, inboxes, strict=True)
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
