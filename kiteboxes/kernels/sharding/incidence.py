"""Each vertex's edges, whatever their direction."""

from typing import NamedTuple

import numpy as np

from kiteboxes.runtime.compiled import Array, compiled


class Incidence(NamedTuple):
    """The edges at vertex v are in the slots `start[v]:start[v + 1]`. A loop is there twice."""

    start: Array
    neighbor: Array
    edge: Array


def incidence(src: Array, dst: Array, vertices: int) -> Incidence:
    degree = np.bincount(src, minlength=vertices) + np.bincount(dst, minlength=vertices)
    start = np.r_[0, np.cumsum(degree)]
    neighbor, edge = np.empty((2, 2 * len(src)), np.uint32)
    _fill(src, dst, start.copy(), neighbor, edge)
    return Incidence(start, neighbor, edge)


@compiled
def _fill(src: Array, dst: Array, free: Array, neighbor: Array, edge: Array) -> None:
    for e in range(len(src)):
        for here, there in ((src[e], dst[e]), (dst[e], src[e])):
            neighbor[free[here]] = there
            edge[free[here]] = e
            free[here] += 1
