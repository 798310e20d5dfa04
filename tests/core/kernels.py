"""Kernels for the engine's tests. They live here so that other processes can import them."""

import os
import time
from pathlib import Path

import numpy as np
import polars as pl


def describe(edges, weights, count, scale):
    return {
        "out": np.bincount(edges.src, weights, count) * scale,
        "first": edges.dst[:1].tolist(),
        "pairs": pl.DataFrame({"a": edges.src[:2]}),
        "spare": 9,
    }


def process_id():
    return os.getpid()


def wait_for(folder, name):
    """Says that it has started, by a file with its process id, and waits for the file `go`."""
    Path(folder, "draft").write_text(str(os.getpid()))
    Path(folder, "draft").rename(Path(folder, name))
    deadline = time.monotonic() + 60
    while not Path(folder, "go").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return 1


def fail():
    raise ValueError("no good")
