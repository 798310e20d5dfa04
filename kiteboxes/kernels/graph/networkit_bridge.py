"""Handing edges to NetworKit. Call these only from `isolated` kernels: NetworKit can crash."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from kiteboxes.runtime.compiled import Array

UNUSED_BY_US = ("matplotlib", "sklearn")
"""NetworKit imports these if it can, for its plots and classifiers. That takes a second."""


def load() -> Any:
    """The `networkit` module. This is quicker than a plain `import networkit`."""
    hidden = [name for name in UNUSED_BY_US if name not in sys.modules]
    # A None in sys.modules is how Python marks a module as absent.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        return importlib.import_module("networkit")
    finally:
        for name in hidden:
            del sys.modules[name]


@contextlib.contextmanager
def repeatable(seed: int) -> Iterator[Any]:
    """Gives `networkit`, seeded and on one thread: on more, a seed does not fix the result."""
    networkit = load()
    threads = networkit.getMaxNumberOfThreads()
    networkit.setNumberOfThreads(1)
    networkit.setSeed(seed % 2**64, False)
    try:
        yield networkit
    finally:
        networkit.setNumberOfThreads(threads)


def build(
    vertex_count: int, src: Array, dst: Array, weights: Array | None = None, *, directed: bool
) -> Any:
    """A fresh `networkit.Graph` with exactly these edges.

    Simplify the edges before this, never the graph after: edited graphs crash some algorithms.
    """
    networkit = load()
    if not len(src):
        return networkit.Graph(vertex_count, weighted=weights is not None, directed=directed)
    # Anything but contiguous 64-bit arrays crashes GraphFromCoo.
    ends = np.ascontiguousarray(src, np.int64), np.ascontiguousarray(dst, np.int64)
    coo = ends if weights is None else (np.array(weights, np.float64), ends)
    return networkit.GraphFromCoo(
        coo, vertex_count, weighted=weights is not None, directed=directed
    )
