"""Handing edges to NetworKit. Call these only from `isolated` kernels: NetworKit can crash."""

import contextlib
import functools
import importlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.background import in_background
from kiteboxes.runtime.compiled import Array

UNUSED_BY_US = ("matplotlib", "sklearn")
"""NetworKit imports these if it can, for its plots and classifiers. That takes a second."""

KEPT_GRAPHS = 3
"""A study reads its graph in a few ways, such as with and without direction or weights."""
KEPT_EDGES = 50_000_000
"""At about 40 bytes each. The latest graph is kept whatever its size."""

_kept: dict[tuple[bytes, bool], Any] = {}
"""The least recently used comes first."""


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
def repeatable(seed: int, *, in_parallel: bool = False) -> Iterator[Any]:
    """Gives `networkit`, seeded and on one thread: on more, a seed does not fix the result.

    Only an algorithm that draws nothing while its threads run may stay `in_parallel`.
    """
    networkit = load()
    threads = networkit.getMaxNumberOfThreads()
    networkit.setNumberOfThreads(threads if in_parallel else 1)
    networkit.setSeed(seed % 2**64, False)
    try:
        yield networkit
    finally:
        networkit.setNumberOfThreads(threads)


def graph_of(network: Network, *, indexed: bool = False) -> Any:
    """The network as a `networkit.Graph`, in which node i is vertex i. Never edit it.

    It is kept for later boxes. If it is `indexed`, edge i is the i-th of the `pairs`.
    """
    key = network.digest, indexed
    if (graph := _kept.pop(key, None)) is None:
        pairs = network.pairs
        while _kept and (
            len(_kept) >= KEPT_GRAPHS
            or len(pairs) + sum(each.numberOfEdges() for each in _kept.values()) > KEPT_EDGES
        ):
            del _kept[next(iter(_kept))]
        building = functools.partial(build, directed=network.rules.directed, indexed=indexed)
        # Building leaves many small holes in the heap, which would scatter what later algorithms
        # allocate and slow them by up to half. glibc gives another thread another heap.
        graph = in_background(building, network.size, pairs.src, pairs.dst, pairs.weights).result()
    _kept[key] = graph
    return graph


def build(
    vertex_count: int,
    src: Array,
    dst: Array,
    weights: Array | None = None,
    *,
    directed: bool,
    indexed: bool = False,
) -> Any:
    """A fresh `networkit.Graph` with exactly these edges. If `indexed`, their ids are in order.

    Simplify the edges before this, never the graph after: edited graphs crash some algorithms.
    """
    networkit = load()
    if not len(src):
        return networkit.Graph(vertex_count, weights is not None, directed, indexed)
    # Anything but contiguous 64-bit arrays crashes GraphFromCoo.
    ends = np.ascontiguousarray(src, np.int64), np.ascontiguousarray(dst, np.int64)
    coo = ends if weights is None else (np.array(weights, np.float64), ends)
    return networkit.GraphFromCoo(coo, vertex_count, weights is not None, directed, indexed)


def ends_of(graph: Any) -> tuple[Array, Array]:
    """NetworKit cannot return its edges as arrays. A text file is twice as quick as `iterEdges`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges")
        load().graphio.EdgeListWriter(",", 0).write(graph, str(path))
        schema = {"src": pl.UInt32, "dst": pl.UInt32}
        ends = pl.DataFrame(schema=schema)
        if path.stat().st_size:
            ends = pl.read_csv(path, has_header=False, schema=schema, glob=False)
        if len(ends) != graph.numberOfEdges():
            raise KiteboxesError(f"The temporary folder {tempfile.gettempdir()} is full.")
        return ends["src"].to_numpy(), ends["dst"].to_numpy()
