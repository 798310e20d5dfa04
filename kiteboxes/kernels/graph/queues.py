"""Hiding the cache misses of a kernel that goes through a queue of vertices."""

from kiteboxes.runtime.compiled import Array, compiled, prefetch

AHEAD = 6


@compiled
def look_ahead(
    offsets: Array, neighbors: Array, values: Array, queue: Array, done: int, queued: int
) -> None:
    """Fetches one coming vertex's offsets, a nearer one's row, and the nearest's `values`."""
    if done + 3 * AHEAD < queued:
        prefetch(offsets, queue[done + 3 * AHEAD])
        prefetch(neighbors, offsets[queue[done + 2 * AHEAD]])
        prefetch(neighbors, offsets[queue[done + 2 * AHEAD] + 1])
        v = queue[done + AHEAD]
        for slot in range(offsets[v], min(offsets[v + 1], offsets[v] + 32)):
            prefetch(values, neighbors[slot])
