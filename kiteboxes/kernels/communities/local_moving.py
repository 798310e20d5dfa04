"""Local moving: each vertex joins the neighboring community that raises modularity most.

A sweep takes O(edges). It goes through the vertices in a few random batches. Within a batch,
threads or shards propose moves from the same state, and then one thread commits those that still
gain. So the result depends on neither the threads nor the shards.

A batch is made of runs of consecutive vertices, whose rows are together in memory. A vertex sees
the proposals before it in its run, or else neighbors with consecutive numbers would keep swapping.
"""

import functools
from typing import NamedTuple

import numpy as np

from kiteboxes.kernels.communities.levels import WORK_PER_ARC, Level
from kiteboxes.kernels.communities.tally import VACANT, Tally, add, hashing, new_tally
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array, compiled, prefetch, read_only

BATCHES = 16
LONGEST_RUN, FEWEST_RUNS = 64, 1024
ARCS_AHEAD, MOVES_AHEAD = 32, 16
LEAST_GAIN = 1e-12
"""A move must gain this share of the vertex's volume. Less could be rounding."""
ALONE = VACANT
"""The target of a vertex that leaves for an empty community."""
IN_BATCHES = np.empty(0, np.bool_)
MOVE = np.dtype([("vertex", "u4"), ("target", "u4"), ("pull", "f8"), ("volume", "f8")])
"""`pull` is the weight of the vertex's edges into the target, less that into its own community."""


class Communities(NamedTuple):
    labels: Array
    """Each vertex's community, as a uint32 below the number of vertices."""
    totals: Array
    """Each community's volume."""
    sizes: Array
    vacancy: Array
    """One number: where the search for an empty community goes on."""


def communities_of(labels: Array, volumes: Array) -> Communities:
    size = len(labels)
    state = Communities(labels, np.zeros(size), np.zeros(size, np.uint32), np.zeros(1, np.int64))
    _add_up(state, read_only(volumes))
    return state


def run_length(vertices: int) -> int:
    """A power of two, so that a shard that begins at a multiple of the longest has whole runs."""
    return min(LONGEST_RUN, 1 << max(0, (vertices // FEWEST_RUNS).bit_length() - 1))


@functools.lru_cache(1)
def batches(vertices: int, seed: int) -> list[Array]:
    """For each batch of a sweep, the first vertices of its runs, ascending."""
    runs = generator(seed).permutation(np.arange(0, vertices, run_length(vertices)))
    return [np.sort(batch) for batch in np.array_split(runs, BATCHES)]


def propose(level: Level, state: Communities, penalty: float, batch: Array) -> Array:
    """The MOVEs of those vertices of the batch that the level has rows for, in their order."""
    size, rows, run = len(state.labels), len(level.volumes), run_length(len(state.labels))
    starts = batch[slice(*np.searchsorted(batch, [level.first, level.first + rows]))] - level.first
    arcs = level.offsets[np.minimum(starts + run, rows)] - level.offsets[starts]

    def in_runs(start: int, stop: int) -> Array:
        tally = new_tally(int(arcs[start:stop].max(initial=0)) + 1, size)
        moves = np.empty((stop - start) * run, MOVE)
        count, _ = _propose(
            level, state, penalty, starts[start:stop], run, tally, moves, IN_BATCHES
        )
        return moves[:count]

    return np.concatenate(over_rows(in_runs, np.r_[0, np.cumsum(arcs + run)] * WORK_PER_ARC))


def sweep_in_turn(
    level: Level, state: Communities, penalty: float, seed: int, awake: Array
) -> float:
    """A sweep in which each vertex is a batch of its own, so that every move is sure to gain.

    It skips the vertices that are not `awake`. A vertex sleeps until one of its neighbors moves.
    """
    size = len(state.labels)
    order, tally = generator(seed).permutation(size), new_tally(size, size)
    return _propose(level, state, penalty, order, 1, tally, np.empty(1, MOVE), awake)[1]


@compiled
def commit(state: Communities, penalty: float, moves: Array) -> float:
    """Makes the moves that still gain at the communities' present volumes. Returns their gain."""
    labels, totals, sizes, vacancy = state
    gained = 0.0
    for i in range(len(moves)):
        prefetch(labels, moves[min(i + 2 * MOVES_AHEAD, len(moves) - 1)].vertex)
        coming = moves[min(i + MOVES_AHEAD, len(moves) - 1)]
        for label in (labels[coming.vertex], coming.target):
            prefetch(totals, label)
            prefetch(sizes, label)
        move = moves[i]
        own, target = labels[move.vertex], move.target
        if target == ALONE and sizes[own] > 1:
            while sizes[vacancy[0]]:
                vacancy[0] = (vacancy[0] + 1) % len(labels)
            target = vacancy[0]
        elif target == ALONE or not sizes[target]:  # The neighbors have left.
            continue
        gain = move.pull - penalty * move.volume * (totals[target] - totals[own] + move.volume)
        if gain > 0:
            labels[move.vertex], gained = target, gained + gain
            sizes[target], sizes[own] = sizes[target] + 1, sizes[own] - 1
            totals[target] += move.volume
            totals[own] = totals[own] - move.volume if sizes[own] else 0.0
    return gained


@compiled
def _propose(
    level: Level,
    state: Communities,
    penalty: float,
    starts: Array,
    run: int,
    tally: Tally,
    moves: Array,
    awake: Array,
) -> tuple[int, float]:
    """`starts` has the first row of each run. Returns the number of `moves` that are waiting.

    Unless `awake` is IN_BATCHES, each is committed at once, and it also returns their gain.
    """
    offsets, neighbors, weights, volumes, first = level
    labels, totals, near = state.labels, state.totals, np.empty(run, np.uint32)
    proposed, gained = 0, 0.0
    for i in range(len(starts)):
        start, stop = starts[i], min(starts[i] + run, len(volumes))
        if len(awake):
            if not awake[start]:
                continue
            awake[start] = False
        last = offsets[stop] - 1
        prefetch(offsets, starts[min(i + 2, len(starts) - 1)])
        prefetch(neighbors, offsets[starts[min(i + 1, len(starts) - 1)]])
        for e in range(offsets[start], min(offsets[start] + ARCS_AHEAD, last + 1)):
            prefetch(labels, neighbors[e])
        for row in range(start, stop):
            near[row - start] = labels[first + row]
            prefetch(totals, labels[first + row])
        for row in range(start, stop):
            own, by = labels[first + row], hashing(offsets[row + 1] - offsets[row] + 1, len(labels))
            count = add(tally, 0, by, own, 0.0)
            for e in range(offsets[row], offsets[row + 1]):
                prefetch(labels, neighbors[np.uint64(min(e + ARCS_AHEAD, last))])
                neighbor = neighbors[np.uint64(e)]
                label, place = labels[neighbor], np.uint64(neighbor - first - start)
                if place < np.uint64(run):
                    if neighbor == first + row:
                        continue
                    label = near[place]
                count = add(tally, count, by, label, weights[np.uint64(e)] if len(weights) else 1.0)
            held, volume, cost = tally.weights[tally.used[0]], volumes[row], penalty * volumes[row]
            best, pull, gain = own, held, held - cost * (totals[own] - volume) + LEAST_GAIN * volume
            if gain < 0:
                best, pull, gain = ALONE, 0.0, 0.0
            for k in range(count):
                slot = tally.used[k]
                label, weight = tally.labels[slot], tally.weights[slot]
                tally.labels[slot], tally.weights[slot] = VACANT, 0.0
                if weight >= gain:  # Most cannot win at any volume, which spares fetching it.
                    offer = weight - cost * totals[label]
                    if offer > gain or (offer == gain and label < best):
                        best, pull, gain = label, weight, offer
            if best != own:
                move, proposed = moves[proposed], proposed + 1
                move.vertex, move.target = first + row, best
                move.pull, move.volume = pull - held, volume
                near[row - start] = own if best == ALONE else best
        if len(awake) and proposed:
            for e in range(offsets[start], offsets[stop]):
                awake[neighbors[e]] |= labels[neighbors[e]] != moves[0].target
            proposed, gained = 0, gained + commit(state, penalty, moves)
    return proposed, gained


@compiled
def _add_up(state: Communities, volumes: Array) -> None:
    for v in range(len(volumes)):
        state.totals[state.labels[v]] += volumes[v]
        state.sizes[state.labels[v]] += 1
