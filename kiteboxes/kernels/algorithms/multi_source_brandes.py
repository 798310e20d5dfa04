"""Brandes's dependencies from 16 sources at once, one to a bit (Then and others, 2014).

Where paths are short, the searches meet a vertex at only a few different depths, so they share
their passes over its edges. Its 16 path counts lie side by side. No predecessors are kept: an edge
is on a shortest path for those searches that meet its ends at consecutive depths.
"""

from typing import Any, NamedTuple

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.bitsets import ONE, bits_in
from kiteboxes.runtime.compiled import Array, compiled, prefetch

TOGETHER = 16
MOST_PATHS = 2.0**500
GROUP = 128
"""The useful edges of so many vertices are listed first, so that their ends can be prefetched."""
AHEAD = 16
_ALL, _LANES = (1 << TOGETHER) - 1, np.uint64(TOGETHER)


class Level(NamedTuple):
    """The vertices at one depth, and the searches that meet each of them there."""

    vertices: Array
    searches: Array


class Scratch(NamedTuple):
    paths: Array
    """For each vertex and search, its shortest paths. The way back leaves its dependency here."""
    unseen: Array
    deeper: Array
    """For each vertex, the searches that meet it at the next depth."""
    found: Array
    slots: Array
    ends: Array
    """Where the `slots` of each vertex in the group end."""


def dependencies(graph: Adjacency, sources: Array, of_edges: bool) -> Array | None:
    """The sums for each vertex or slot, by hops. None if a float cannot count the paths."""
    size, sums = graph.size, np.zeros(len(graph.neighbors) if of_edges else graph.size)
    room = min(GROUP * int(np.diff(graph.offsets).max(initial=0)), len(graph.neighbors))
    paths = np.zeros((size + 1) * TOGETHER)
    scratch = Scratch(
        paths[-paths.ctypes.data // 8 % TOGETHER :],  # A vertex's counts fill two cache lines.
        np.full(size, _ALL, np.uint16),
        np.zeros(size, np.uint16),
        np.empty(size + 1, np.uint32),
        np.zeros(room + AHEAD + 1, np.uint64),
        np.empty(GROUP, np.int64),
    )
    return sums if _add_dependencies(graph, sources, of_edges, scratch, sums) else None


@compiled
def _add_dependencies(
    graph: Adjacency, sources: Array, of_edges: bool, scratch: Scratch, sums: Array
) -> bool:
    paths, unseen, deeper, found, _, _ = scratch
    for first in range(0, len(sources), TOGETHER):
        count, levels = min(TOGETHER, len(sources) - first), []
        for i in range(count):
            v = found[i] = sources[first + i]
            deeper[v], paths[v * TOGETHER + i] = 1 << i, 1
        while count:
            level = Level(np.empty(count, np.uint32), np.empty(count, np.uint16))
            for i in range(count):
                v = level.vertices[i] = found[i]
                level.searches[i], unseen[v], deeper[v] = deeper[v], unseen[v] ^ deeper[v], 0
            levels.append(level)
            count = _count_paths(graph, level, scratch)
        for depth in range(len(levels) - 1, -1, -1):
            if not _trace_back(graph, levels[depth], depth > 0, of_edges, scratch, sums):
                return False
            if depth + 1 < len(levels):
                for v in levels[depth + 1].vertices:
                    deeper[v] = 0
            for i, v in enumerate(levels[depth].vertices):
                deeper[v] = levels[depth].searches[i] if depth else 0
        if first + TOGETHER < len(sources):
            for level in levels:
                for v in level.vertices:
                    if unseen[v] != _ALL:
                        unseen[v] = _ALL
                        for lane in range(TOGETHER):
                            paths[v * _LANES + np.uint64(lane)] = 0
    return True


@compiled
def _list_slots(graph: Adjacency, level: Level, first: int, wanted: Array, scratch: Scratch) -> int:
    """Lists a group's edges whose two ends share a search. Returns the size of the group."""
    offsets, neighbors, _ = graph
    slots, ends = scratch.slots, scratch.ends
    group, count = min(GROUP, len(level.vertices) - first), 0
    for i in range(group):
        v, searches = level.vertices[first + i], level.searches[first + i]
        prefetch(neighbors, offsets[level.vertices[min(first + i + 4, len(level.vertices) - 1)]])
        prefetch(scratch.paths, v * TOGETHER)
        prefetch(scratch.paths, v * TOGETHER + 8)
        for e in range(np.uint64(offsets[v]), np.uint64(offsets[v + 1])):
            slots[np.uint64(count)] = e
            count += (searches & wanted[neighbors[e]]) != 0
        ends[i] = count
    return group


@compiled
def _lowest(searches: Any) -> Any:
    return np.uint64(bits_in(~searches & (searches - ONE)))


@compiled
def _count_paths(graph: Adjacency, level: Level, scratch: Scratch) -> int:
    """Hands the path counts on to the next depth. Returns how many vertices it `found` there."""
    paths, unseen, deeper, found, slots, ends = scratch
    neighbors, count = graph.neighbors, 0
    for first in range(0, len(level.vertices), GROUP):
        j = 0
        for i in range(_list_slots(graph, level, first, unseen, scratch)):
            own, searches = level.vertices[first + i] * _LANES, level.searches[first + i]
            while j < ends[i]:
                w, later = neighbors[slots[np.uint64(j)]], neighbors[slots[np.uint64(j + AHEAD)]]
                prefetch(paths, later * TOGETHER)
                prefetch(paths, later * TOGETHER + 8)
                fresh, j = np.uint64(searches & unseen[w]), j + 1
                found[np.uint64(count)] = w
                count += deeper[w] == 0
                deeper[w] |= fresh
                while fresh:
                    lane = _lowest(fresh)
                    paths[w * _LANES + lane] += paths[own + lane]
                    fresh &= fresh - ONE
    if count > len(deeper) >> 6:  # In order, their edges are read faster.
        count = 0
        for v in range(len(deeper)):
            found[count] = v
            count += deeper[v] != 0
    return count


@compiled
def _trace_back(
    graph: Adjacency, level: Level, inner: bool, of_edges: bool, scratch: Scratch, sums: Array
) -> bool:
    """Replaces each path count at this depth by one more than the dependency, divided by it."""
    paths, _, deeper, _, slots, ends = scratch
    neighbors, beyond = graph.neighbors, np.zeros(TOGETHER)
    for first in range(0, len(level.vertices), GROUP):
        j = 0
        for i in range(_list_slots(graph, level, first, deeper, scratch)):
            v, searches = level.vertices[first + i], np.uint64(level.searches[first + i])
            while j < ends[i]:
                e, later = slots[np.uint64(j)], neighbors[slots[np.uint64(j + AHEAD)]]
                prefetch(paths, later * TOGETHER)
                prefetch(paths, later * TOGETHER + 8)
                w, j = neighbors[e], j + 1
                shared = searches & deeper[w]
                while shared:
                    lane = _lowest(shared)
                    beyond[lane] += paths[w * _LANES + lane]
                    if of_edges:
                        sums[e] += paths[v * _LANES + lane] * paths[w * _LANES + lane]
                    shared &= shared - ONE
            while searches:
                lane = _lowest(searches)
                count = paths[v * _LANES + lane]
                if count > MOST_PATHS:
                    return False
                if inner and not of_edges:
                    sums[v] += count * beyond[lane]
                paths[v * _LANES + lane], beyond[lane] = 1 / count + beyond[lane], 0
                searches &= searches - ONE
    return True
