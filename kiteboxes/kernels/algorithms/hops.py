"""Breadth-first searches from 64 sources at once, one to a bit (Then and others, 2014).

Where paths are short, most sources get to a vertex in the same few rounds and share the work.
"""

import numpy as np

from kiteboxes.kernels.compiled import Array, compiled

TOGETHER = 64
_BITS_SET = np.bitwise_count(np.arange(256, dtype=np.uint8))


@compiled
def add_hops(offsets: Array, neighbors: Array, sources: Array, limit: float, sums: Array) -> None:
    """Adds 1, the distance and its inverse to a vertex's row, for each source that reaches it.

    The last column counts how often the vertex's edges were read.
    """
    size, none = len(sums), np.uint64(0)
    seen, leaving, arriving = (
        np.zeros(size, np.uint64),
        np.zeros(size, np.uint64),
        np.zeros(size, np.uint64),
    )
    touched, frontier, following = (
        np.zeros(size + 1, np.uint32),
        np.zeros(size + 1, np.uint32),
        np.zeros(size + 1, np.uint32),
    )
    for start in range(0, len(sources), TOGETHER):
        count = used = min(TOGETHER, len(sources) - start)
        for i in range(count):
            v = frontier[i] = touched[i] = sources[start + i]
            seen[v] = leaving[v] = np.uint64(1) << np.uint64(i)
        distance = 1.0
        while count and distance <= limit:
            found = 0
            for v in frontier[:count]:
                sums[v, 3] += 1
                for w in neighbors[offsets[v] : offsets[v + 1]]:
                    fresh = leaving[v] & ~seen[w]
                    if fresh:
                        following[found] = w
                        found += arriving[w] == none
                        arriving[w] |= fresh
            for w in following[:found]:
                touched[used] = w
                used += seen[w] == none
                bits, arrived = arriving[w], 0
                seen[w], leaving[w], arriving[w] = seen[w] | bits, bits, none
                for shift in range(0, TOGETHER, 8):
                    arrived += _BITS_SET[(bits >> np.uint64(shift)) & np.uint64(255)]
                sums[w, 0] += arrived
                sums[w, 1] += arrived * distance
                sums[w, 2] += arrived / distance
            frontier, following, count, distance = following, frontier, found, distance + 1
        for v in touched[:used]:
            seen[v] = none
