"""Dividing a pass over all edges into short calls, because Stop cannot interrupt a call."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.stopping import raise_if_stopped
from kiteboxes.runtime.threads import in_threads, shares

T = TypeVar("T")

EDGES_PER_CALL = 4_000_000
"""A call takes under half a second, even if each of these edges misses the processor's cache."""


def in_pieces(stop: int, start: int = 0) -> Iterator[slice]:
    """Consecutive slices of the edges, with a check for Stop before each. There is at least one."""
    for first in range(start, max(stop, start + 1), EDGES_PER_CALL):
        raise_if_stopped()
        yield slice(first, min(first + EDGES_PER_CALL, stop))


def in_row_pieces(offsets: Array) -> Iterator[tuple[int, int]]:
    """Like `in_pieces`, but ranges of a CSR's rows."""
    starts = np.searchsorted(offsets, range(0, max(offsets[-1], 1), EDGES_PER_CALL)).tolist()
    for span in zip(starts, [*starts[1:], len(offsets) - 1], strict=True):
        raise_if_stopped()
        yield span


def over_rows(kernel: Callable[[int, int], T], offsets: Array, per_call: int = 0) -> list[T]:
    """Calls `kernel(start, stop)` on threads, for ranges of a CSR's rows with about equal edges.

    A kernel that takes long to set up can ask for more edges `per_call`.
    """
    edges = int(offsets[-1])
    threads = len(shares(edges))
    calls = threads * math.ceil(edges / threads / max(per_call, EDGES_PER_CALL))
    if calls <= 1:
        return [kernel(0, len(offsets) - 1)]
    starts = np.searchsorted(offsets, np.linspace(0, edges, calls, False, dtype=np.int64)).tolist()
    return in_threads(kernel, starts, [*starts[1:], len(offsets) - 1])
