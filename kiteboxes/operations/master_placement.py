"""Running a vertex program with each master beside its mirrors.

Otherwise a master's worker follows from its position, and even a sharding that cuts no vertex would
send nearly all values across the network in each round.
"""

import math
from collections.abc import Sequence

import numpy as np

from kiteboxes.kernels.columns.partitioning import NARROW_POSITIONS
from kiteboxes.kernels.programs import master_placement as placing
from kiteboxes.kernels.programs.program import Program
from kiteboxes.operations.rounds import Run
from kiteboxes.operations.shuffle import exchange
from kiteboxes.operations.tasks import Cluster, Part, Tasks
from kiteboxes.runtime.sizes import is_large

Owned = Sequence[tuple[range, Part]]


def run_beside_mirrors(
    tasks: Tasks, program: Program, pieces: Sequence[list[Part]], owned: Owned, edges: int
) -> list[Part]:
    """Like `Run.to_end`. It moves the masters only where that is possible and can pay."""
    workers = len(tasks.domain.addresses) if isinstance(tasks.domain, Cluster) else 1
    can_move = program.ignores_positions and owned[-1][0].stop <= NARROW_POSITIONS
    if not can_move or min(workers, len(pieces)) < 2 or not is_large(edges):
        return Run(tasks, program, pieces, owned).to_end()
    moved = _MovedMasters(tasks, owned, workers)
    run = Run(tasks, program, moved.shards(pieces, program.both_ways), moved.owned())
    return moved.back(run.to_end())


class _MovedMasters:
    """Each worker gets the same number of new ranges, each from its own run of the origins."""

    def __init__(self, tasks: Tasks, origins: Owned, workers: int) -> None:
        self.tasks, self.origins, self.workers = tasks, origins, workers
        self.homes = [tasks.home_of(j, len(origins)) for j in range(len(origins))]
        runs = np.array_split(range(len(origins)), math.ceil(len(origins) / workers))
        self.ranges = [(worker, run.tolist()) for worker in range(workers) for run in runs]

    def shards(self, pieces: Sequence[list[Part]], both_ways: bool) -> list[list[Part]]:
        """Chooses the masters, and gives the edges the new positions."""
        tasks, ranges = self.tasks, [rows for rows, _ in self.origins]
        homes = [tasks.home_of(i, len(pieces)) for i in range(len(pieces))]
        surveys = [
            tasks.add_at(home, placing.survey, each, ranges, both_ways)
            for home, each in zip(homes, pieces, strict=True)
        ]
        edges = [tasks.item(survey, 0) for survey in surveys]
        touched = exchange(tasks, [tasks.item(survey, 1) for survey in surveys], len(ranges))
        self.given = [
            tasks.add_at(home, placing.choose, rows, own, homes, self.workers)
            for home, rows, own in zip(self.homes, ranges, touched, strict=True)
        ]
        counts = [tasks.add_at(given.home, placing.sizes, given) for given in self.given]
        held = [*edges, *self.given, *(part for own in touched for part in own)]
        # These have a row for each origin and a column for each worker.
        self.sizes = np.array(tasks.fetch(counts, held))
        self.starts = self.sizes.T.cumsum().reshape(self.workers, -1).T - self.sizes
        answers = [
            tasks.add_at(given.home, placing.new_positions, given, starts, own)
            for given, starts, own in zip(self.given, self.starts.tolist(), touched, strict=True)
        ]
        return [
            [tasks.add_at(own.home, placing.relabel, own, positions)]
            for own, positions in zip(edges, exchange(tasks, answers, len(edges)), strict=True)
        ]

    def owned(self) -> Owned:
        tasks, owned = self.tasks, []
        handed = [
            tasks.add_at(given.home, placing.hand_over, inputs, given)
            for given, (_, inputs) in zip(self.given, self.origins, strict=True)
        ]
        for worker, run in self.ranges:
            start, size = int(self.starts[run[0], worker]), int(self.sizes[run, worker].sum())
            inputs = [tasks.item(handed[j], worker) for j in run]
            taken = tasks.add_at(worker, placing.take_over, inputs, size)
            owned.append((range(start, start + size), taken))
        return owned

    def back(self, results: Sequence[Part]) -> list[Part]:
        pieces: list[list[Part]] = [[] for _ in self.origins]
        for (worker, run), result in zip(self.ranges, results, strict=True):
            for j in run:
                start = int(self.starts[j, worker] - self.starts[run[0], worker])
                own = slice(start, start + int(self.sizes[j, worker]))
                pieces[j].append(self.tasks.item(result, own))
        return [
            self.tasks.add_at(given.home, placing.in_original_order, own, given)
            for own, given in zip(pieces, self.given, strict=True)
        ]
