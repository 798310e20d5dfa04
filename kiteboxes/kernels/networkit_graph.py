"""Handing edges to NetworKit. Call these only from `isolated` kernels: NetworKit can crash."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from kiteboxes.kernels.compiled import Array

KEPT_GRAPHS = 2

_kept: OrderedDict[Hashable, Any] = OrderedDict()


def build(
    vertex_count: int, src: Array, dst: Array, weights: Array | None = None, *, directed: bool
) -> Any:
    """A fresh `networkit.Graph` with exactly these edges.

    Simplify the edges before this, never the graph after: edited graphs crash some algorithms.
    """
    import networkit

    if not len(src):
        return networkit.Graph(vertex_count, weighted=weights is not None, directed=directed)
    # Anything but contiguous 64-bit arrays crashes GraphFromCoo.
    ends = np.ascontiguousarray(src, np.int64), np.ascontiguousarray(dst, np.int64)
    coo = ends if weights is None else (np.array(weights, np.float64), ends)
    return networkit.GraphFromCoo(
        coo, vertex_count, weighted=weights is not None, directed=directed
    )


def kept(key: Hashable, make: Callable[[], Any]) -> Any:
    """`make()`, reused by later boxes. `key` has `Edges.key` and all else that shapes the graph."""
    if key not in _kept:
        while len(_kept) >= KEPT_GRAPHS:
            _kept.popitem(last=False)
        _kept[key] = make()
    _kept.move_to_end(key)
    return _kept[key]
