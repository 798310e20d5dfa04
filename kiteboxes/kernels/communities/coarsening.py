"""Making one vertex of each group, and one edge of all edges between two groups, in O(edges)."""

import numpy as np

from kiteboxes.kernels.communities.levels import (
    WORK_PER_ARC,
    Level,
    fetch_ahead,
    level_of,
    rows_by_group,
)
from kiteboxes.kernels.communities.tally import VACANT, Tally, add, hashing, new_tally
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.runtime.compiled import Array, compiled


def coarser(level: Level, groups: Array, count: int) -> Level:
    """The graph of the groups, without loops. Of a shard, it is the part that its rows make up."""
    size = len(level.volumes)
    own = groups[level.first : level.first + size]
    members, room = rows_by_group(level, own, count, np.arange(size, dtype=np.uint32))
    offsets, volumes = np.zeros(count + 1, np.int64), np.zeros(count)
    neighbors, weights = np.empty(room[-1], np.uint32), np.empty(room[-1], level.weights.dtype)
    merged = Level(offsets, neighbors, weights, volumes)

    def merge(start: int, stop: int) -> slice:
        tally = new_tally(int(np.diff(room[start : stop + 1]).max(initial=0)), count)
        return slice(room[start], _merge(start, stop, level, groups, members, room, tally, merged))

    # Each call has room for all its members' arcs. Closing up the gaps touches no further pages.
    end = 0
    for piece in over_rows(merge, room * WORK_PER_ARC):
        start, end = end, end + piece.stop - piece.start
        neighbors[start:end], weights[start:end] = neighbors[piece], weights[piece]
    return level_of(Adjacency(np.cumsum(offsets), neighbors[:end], weights[:end]), volumes)


@compiled
def _merge(
    start: int,
    stop: int,
    level: Level,
    groups: Array,
    members: Adjacency,
    room: Array,
    tally: Tally,
    merged: Level,
) -> int:
    """Writes each group's degree in place of its offset. Returns where the arcs end."""
    offsets, neighbors, weights, volumes, _ = level
    end = room[start]
    for group in range(start, stop):
        count, by = 0, hashing(room[group + 1] - room[group], len(merged.volumes))
        for i in range(members.offsets[group], members.offsets[group + 1]):
            fetch_ahead(level, members.neighbors, i, groups)
            row = members.neighbors[i]
            merged.volumes[group] += volumes[row]
            for e in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                weight = weights[e] if len(weights) else 1.0
                count = add(tally, count, by, groups[neighbors[e]], weight)
        first = end
        for k in range(count):
            slot = tally.used[k]
            merged.neighbors[end], merged.weights[end] = tally.labels[slot], tally.weights[slot]
            end += tally.labels[slot] != group
            tally.labels[slot], tally.weights[slot] = VACANT, 0.0
        merged.offsets[group + 1] = end - first
    return int(end)
