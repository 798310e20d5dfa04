"""icebug, a fork of NetworKit on Arrow arrays. It installs as `networkit`, so it lives apart.

The variable ICEBUG_PYTHON names the Python of an environment with icebug and Polars. Without it,
such an environment is made among the benchmarks' data.
"""

import os
import subprocess
import sys
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from benchmarks import data, peers

REQUIREMENT = "icebug==13.5"


def python() -> str:
    if given := os.environ.get("ICEBUG_PYTHON"):
        return given
    folder = data.FOLDER / REQUIREMENT
    executable, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        subprocess.check_call([sys.executable, "-m", "venv", folder])
        wanted = REQUIREMENT, f"polars=={version('polars')}"
        subprocess.check_call([executable, "-m", "pip", "install", "-q", *wanted])
        ready.touch()
    return str(executable)


def undirected_graph(size: int, edges: pl.LazyFrame) -> Any:
    """The simple graph of numbered edges, by one sort. Call this in icebug's environment."""
    import networkit
    import pyarrow as pa

    edges = edges.filter(peers.SRC != peers.DST).select("src", "dst").collect().lazy()
    both_ways = pl.concat([edges, edges.select(src=peers.DST, dst=peers.SRC)])
    src, dst = peers.ends(peers.sort(both_ways, merged=True))
    offsets = np.searchsorted(src, np.arange(size + 1, dtype=np.int32))
    arrays = (pa.array(each.astype(np.uint64)) for each in (dst, offsets))
    return networkit.Graph.fromCSR(size, False, *arrays)
