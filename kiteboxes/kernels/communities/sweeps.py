"""How long local moving goes on at one level. Shards follow the same schedule as one machine.

On a large level the last sweeps cost as much as the first and gain little, so moving stops early,
as with the threshold scaling of GVE-Louvain (Sahu, 2023). The way back down makes up for that.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kiteboxes.kernels.communities import local_moving
from kiteboxes.kernels.communities.levels import Level
from kiteboxes.kernels.communities.local_moving import BATCHES
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.stopping import raise_if_stopped

IN_TURN_UP_TO = 100_000
"""Up to this many arcs and vertices, the vertices move one by one."""
MOST_SWEEPS = 50
WORTHWHILE_SHARE = 0.15
"""A level is left after a sweep that brings less than this share of the level's gain."""
TOLERANCE = 1e-3
"""A sweep is not worth making for less than this share of all that the search has gained."""
HASTY_FROM = 8_000_000
"""With fewer arcs, sweeps are cheap, and both shares fall with the root of their number."""


@dataclass
class Search:
    """What all levels of one search for communities share. Gains are in units of edge weight."""

    penalty: float
    """The resolution, divided by the volume of the graph."""
    random: np.random.Generator
    gained: float = 0.0
    tolerance: float = TOLERANCE

    def next_seed(self) -> int:
        return int(self.random.integers(2**63))

    def sweep(self, run: Callable[[int, range], float], arcs: int, sampled_from: int) -> None:
        """Has `run(seed, numbers)` propose and commit those batches of a sweep, while that pays.

        From the sweep `sampled_from` on, the first batch tells whether the others are worth it.
        """
        before, haste = self.gained, min(1, math.sqrt(arcs / HASTY_FROM))
        for number in range(MOST_SWEEPS):
            raise_if_stopped()
            seed, least, gain = self.next_seed(), haste * self.tolerance * self.gained, 0.0
            if sampled := number >= sampled_from:
                gain = run(seed, range(1))
            if not sampled or gain * BATCHES > least:
                gain += run(seed, range(sampled, BATCHES))
            self.gained += gain
            if gain <= max(least, haste * WORTHWHILE_SHARE * (self.gained - before)):
                return

    def move(self, level: Level, labels: Array) -> None:
        """Improves the labels of a whole level in place."""
        state, arcs = local_moving.communities_of(labels, level.volumes), len(level.neighbors)

        def in_batches(seed: int, numbers: range) -> float:
            batches = local_moving.batches(len(labels), seed)
            proposals = (
                local_moving.propose(level, state, self.penalty, batches[i]) for i in numbers
            )
            return sum(local_moving.commit(state, self.penalty, moves) for moves in proposals)

        def in_turn(seed: int, _: range) -> float:
            return local_moving.sweep_in_turn(level, state, self.penalty, seed, awake)

        if arcs + len(labels) <= IN_TURN_UP_TO:
            awake = np.ones(len(labels), np.bool_)
            self.sweep(in_turn, arcs, MOST_SWEEPS)
        else:  # Vertices that are all alone get a whole sweep, since the search ends if none moves.
            self.sweep(in_batches, arcs, int(state.sizes.all()))
