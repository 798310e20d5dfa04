"""Building the CSR that algorithms share, with sorted neighbors, in O(vertices + edges).

One pass deals the arcs to blocks of vertices. Each block is then radix sorted and merged within the
processor's cache. So the only memory beside the result is two bytes for each arc.
"""

from dataclasses import dataclass

import numpy as np

from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency, counting_sort
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.threads import thread_count

ARCS_PER_BLOCK = 1 << 15
MOST_BLOCKS = 1 << 11
"""Dealing to more places than this at once misses the cache."""
DIGIT_BITS = 11


@dataclass(frozen=True)
class Rules:
    directed: bool = False
    loops: bool = False
    """Whether loops stay."""
    parallel: bool = False
    """Whether parallel edges stay apart."""
    adds_up: bool = True
    """Whether the weights of merged edges add up, as strengths do. If not, the least counts."""


def sorted_adjacency(src: Array, dst: Array, size: int, weights: Array, rules: Rules) -> Adjacency:
    """The CSR of the edges under these rules. An edge whose weight is 0 is left out.

    An undirected edge is listed at both its ends, and so a loop twice.
    """
    both_ways, weighted = not rules.directed, len(weights) > 0
    arcs = len(src) * (1 + both_ways)
    what = f"Sorting {len(src):,} edges"
    require_memory(arcs * (6 + 8 * weighted) + 16 * size, what)
    src, dst = (read_only(np.ascontiguousarray(end, np.uint32)) for end in (src, dst))
    weights = read_only(np.ascontiguousarray(weights, np.float64))
    bits = min((size // min(arcs // ARCS_PER_BLOCK + 1, MOST_BLOCKS)).bit_length(), 16)
    rows, neighbors = np.empty(arcs, np.uint16), np.empty(arcs, np.uint32)
    carried = np.empty(arcs * weighted)
    dealt, how = (rows, neighbors, carried), (bits, both_ways, rules.loops)
    blocks = counting_sort(
        len(src),
        (size >> bits) + 1,
        lambda s, counts: _count((src[s], dst[s], weights[s]), how, counts),
        lambda s, cursors: _deal((src[s], dst[s], weights[s]), how, cursors, dealt),
    )
    largest = int(np.diff(blocks).max())
    require_memory(16 * (1 + weighted) * min(arcs, largest * thread_count()), what)
    offsets = np.zeros((len(blocks) - 1 << bits) + 1, np.int64)
    degrees = offsets[1:].reshape(-1, 1 << bits)
    merging = both_ways, rules.parallel, rules.adds_up
    digits = -(-max(size - 1, 1).bit_length() // DIGIT_BITS)
    over_rows(
        lambda start, stop: _sort_blocks(start, stop, blocks, dealt, digits, merging, degrees),
        blocks,
    )
    np.cumsum(offsets, out=offsets)
    arrays: list[Array] = [neighbors, carried]
    for array in arrays[: 1 + weighted]:
        _close_gaps(array, blocks, offsets[:: 1 << bits])
    return Adjacency(*map(read_only, [offsets[: size + 1], *arrays]))


def without_loops(graph: Adjacency) -> Adjacency:
    """One pass over a sorted CSR. If it has no loops, the result shares its arrays."""
    loops = np.zeros(graph.size + 1, np.int64)
    over_rows(lambda start, stop: _count_loops(start, stop, graph, loops[1:]), graph.offsets)
    if not loops.any():
        return graph
    require_memory(sum(array.nbytes for array in graph), "Leaving out the loops")
    offsets = graph.offsets - np.cumsum(loops)
    weights = np.empty(offsets[-1]) if len(graph.weights) else NO_WEIGHTS
    kept = Adjacency(offsets, np.empty(offsets[-1], np.uint32), weights)
    over_rows(lambda start, stop: _copy_others(start, stop, graph, kept), graph.offsets)
    return Adjacency(*map(read_only, kept))


def _close_gaps(array: Array, old_starts: Array, new_starts: Array) -> None:
    """Moves the blocks together in place, and gives back the memory that merging has freed."""
    for block in np.flatnonzero(old_starts[:-1] != new_starts[:-1]):
        start, stop, old = new_starts[block], new_starts[block + 1], old_starts[block]
        array[start:stop] = array[old : old + stop - start]
    array.resize(new_starts[-1], refcheck=False)


@compiled
def _count(edges: tuple[Array, ...], how: tuple[int, bool, bool], counts: Array) -> None:
    (src, dst, weights), (bits, both_ways, loops) = edges, how
    for i in range(len(src)):
        if (loops or src[i] != dst[i]) and not (len(weights) and weights[i] == 0):
            counts[src[i] >> bits] += 1
            if both_ways:
                counts[dst[i] >> bits] += 1


@compiled
def _deal(
    edges: tuple[Array, ...], how: tuple[int, bool, bool], cursors: Array, dealt: tuple[Array, ...]
) -> None:
    (src, dst, weights), (bits, both_ways, loops) = edges, how
    rows, neighbors, carried = dealt
    for i in range(len(src)):
        u, v = src[i], dst[i]
        if (loops or u != v) and not (len(weights) and weights[i] == 0):
            for _ in range(1 + both_ways):
                slot = np.uint64(cursors[u >> bits])
                cursors[u >> bits] += 1
                rows[slot], neighbors[slot] = u & (1 << bits) - 1, v
                if len(weights):
                    carried[slot] = weights[i]
                u, v = v, u


@compiled
def _sort_blocks(
    start: int,
    stop: int,
    blocks: Array,
    dealt: tuple[Array, ...],
    digits: int,
    merging: tuple[bool, bool, bool],
    degrees: Array,
) -> None:
    """Leaves each block's arcs at its front, and their numbers in its row of `degrees`."""
    rows, neighbors, weights = dealt
    room = 0
    for block in range(start, stop):
        room = max(room, blocks[block + 1] - blocks[block])
    keys, spare_keys = np.empty(room, np.uint64), np.empty(room, np.uint64)
    room *= len(weights) > 0
    carried, spare_carried = np.empty(room), np.empty(room)
    cursors = np.empty(1 << DIGIT_BITS, np.int64)
    for block in range(start, stop):
        first, count = blocks[block], blocks[block + 1] - blocks[block]
        own_rows, own = rows[first : first + count], neighbors[first : first + count]
        own_weights = weights[first : first + count]
        for i in range(count):
            keys[i] = np.uint64(own_rows[i]) << np.uint64(32) | own[i]
        for i in range(len(own_weights)):
            carried[i] = own_weights[i]
        for digit in range(digits + 1):
            shift, ends = (digit * DIGIT_BITS, cursors) if digit < digits else (32, degrees[block])
            _radix_pass(keys[:count], carried, shift, ends, spare_keys, spare_carried)
            keys, spare_keys, carried, spare_carried = spare_keys, keys, spare_carried, carried
        _merge(keys, carried, block * degrees.shape[1], merging, degrees[block], own, own_weights)


@compiled
def _radix_pass(
    keys: Array, carried: Array, shift: int, cursors: Array, new_keys: Array, new_carried: Array
) -> None:
    """A stable sort by one digit. Each of the `cursors` is left where its digit's keys end."""
    by, mask = np.uint64(shift), np.uint64(len(cursors) - 1)
    if shift < 32:
        mask &= np.uint64(0xFFFFFFFF) >> by
    for digit in range(len(cursors)):
        cursors[digit] = 0
    for i in range(len(keys)):
        cursors[keys[i] >> by & mask] += 1
    total = 0
    for digit in range(len(cursors)):
        cursors[digit], total = total, total + cursors[digit]
    for i in range(len(keys)):
        key = keys[i]
        slot = cursors[key >> by & mask]
        cursors[key >> by & mask] = slot + 1
        new_keys[np.uint64(slot)] = key
        if len(carried):
            new_carried[np.uint64(slot)] = carried[i]


@compiled
def _merge(
    keys: Array,
    carried: Array,
    first_vertex: int,
    merging: tuple[bool, bool, bool],
    ends: Array,
    neighbors: Array,
    weights: Array,
) -> None:
    """Writes out the sorted arcs, and replaces the `ends` of their rows by the degrees."""
    both_ways, parallel, adds_up = merging
    i = written = 0
    for row in range(len(ends)):
        begun, previous = written, np.int64(-1)
        while i < ends[row]:
            neighbor = np.int64(np.uint32(keys[np.uint64(i)]))
            is_new = parallel or neighbor != previous
            if is_new:
                neighbors[np.uint64(written)], previous = neighbor, neighbor
            if len(weights):
                if is_new:
                    weights[written] = carried[i]
                elif adds_up:
                    weights[written - 1] += carried[i]
                else:
                    weights[written - 1] = min(weights[written - 1], carried[i])
            written, i = written + is_new, i + 1
            if both_ways and neighbor == first_vertex + row:  # The loop's second copy follows.
                written, i = written + is_new, i + 1
                neighbors[written - 1] = neighbor
                if len(weights):
                    weights[written - 1] = weights[written - 2] = weights[written - 1 - is_new]
        ends[row] = written - begun


@compiled
def _count_loops(start: int, stop: int, graph: Adjacency, loops: Array) -> None:
    offsets, neighbors, _ = graph
    for v in range(start, stop):
        own, count = neighbors[offsets[v] : offsets[v + 1]], 0
        for i in range(len(own)):
            count += own[i] == v
        loops[v] = count


@compiled
def _copy_others(start: int, stop: int, graph: Adjacency, kept: Adjacency) -> None:
    offsets, neighbors, weights = graph
    slot = kept.offsets[start]
    for v in range(start, stop):
        for i in range(offsets[v], offsets[v + 1]):
            if neighbors[np.uint64(i)] != v:
                kept.neighbors[np.uint64(slot)] = neighbors[np.uint64(i)]
                if len(weights):
                    kept.weights[slot] = weights[i]
                slot += 1
