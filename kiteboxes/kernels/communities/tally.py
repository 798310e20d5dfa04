"""A thread's table that adds up the weights of edges by the label at their other end.

An array by label would miss the processor's cache at almost every edge. So this is a hash table
with linear probing, of which a vertex uses only as much as its degree needs. Where that is room
for all labels, each label is its own slot and nothing collides, as in GVE-Louvain (Sahu, 2023).
"""

from typing import NamedTuple

import numpy as np

from kiteboxes.runtime.compiled import Array, compiled

VACANT = np.uint32(2**32 - 1)
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
FEWEST_SLOTS, SPARSE_UP_TO, SPARSENESS = 2048, 32768, 8
"""A small table is kept nearly empty, because a collision costs a mispredicted branch."""


class Tally(NamedTuple):
    """Whoever reads a slot leaves it vacant and at 0 again."""

    labels: Array
    weights: Array
    used: Array
    """The slots that are taken, in the order of their first edges."""


def new_tally(most_edges: int, labels: int) -> Tally:
    slots = 1 << (64 - int(hashing(most_edges, labels)[1]))
    used = np.empty(min(most_edges, labels) + 1, np.uint32)
    return Tally(np.full(slots, VACANT), np.zeros(slots), used)


@compiled
def hashing(edges: int, labels: int) -> tuple[np.uint64, np.uint64]:
    """The factor and the shift that turn a label into a slot, for a tally of so many edges."""
    wanted = min(labels, max(2 * edges, min(SPARSENESS * edges, SPARSE_UP_TO)))
    slots, shift = FEWEST_SLOTS, 53
    while slots < wanted:
        slots, shift = 2 * slots, shift - 1
    return np.uint64(1 << shift) if slots >= labels else GOLDEN_RATIO, np.uint64(shift)


@compiled
def add(
    tally: Tally, count: int, by: tuple[np.uint64, np.uint64], label: int, weight: float
) -> int:
    """Takes and returns the number of slots in use."""
    slot = np.uint64(label) * by[0] >> by[1]
    found = tally.labels[slot]
    while min(found ^ label, found ^ VACANT):  # One branch, which is rarely taken.
        slot = slot + np.uint64(1) & np.uint64(2**64 - 1) >> by[1]
        found = tally.labels[slot]
    tally.labels[slot], tally.used[np.uint64(count)] = label, slot
    tally.weights[slot] += weight
    return count + (1 if found == VACANT else 0)
