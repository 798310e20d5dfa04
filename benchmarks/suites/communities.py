"""Louvain and Leiden, from a Parquet file to each vertex's community, in warm processes."""

import argparse
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import data, icebug, peers, quality
from benchmarks.comparison import WARM_UP_EDGES, is_chosen
from benchmarks.pages import OURS, Row, cell, verdict
from benchmarks.scripts.communities import LEIDEN, LOUVAIN

PEERS = ["icebug", "NetworKit", "igraph"]
CUT_OFF = 1.25
"""A peer is ended once it has taken this many times as long as the fastest one."""


def _contend(name: str, method: str, shape: str, edges: int, limit: float) -> tuple | None:
    """The seconds and the labels, unless it is cut off."""
    python = icebug.python() if name == "icebug" else sys.executable
    small = data.edge_table(shape, WARM_UP_EDGES if name == OURS else 2000)
    with tempfile.TemporaryDirectory() as folder:
        labels = Path(folder, "labels.npy")
        arguments = name, method, small, data.edge_table(shape, edges), labels, limit
        command = [python, "-m", "benchmarks.scripts.communities", *map(str, arguments)]
        ran = subprocess.run(
            command, stdout=subprocess.PIPE, env=os.environ | {"KITEBOXES_CACHE": folder}
        )
        if ran.returncode == -signal.SIGALRM:
            return None
        ran.check_returncode()
        return json.loads(ran.stdout)["seconds"], np.load(labels)


def _race(method: str, shape: str, options: argparse.Namespace) -> Row:
    print(method, shape, flush=True)
    ours, our_labels = _contend(OURS, method, shape, options.edges, 0)
    size, edges = peers.number(
        pl.scan_parquet(data.edge_table(shape, options.edges)).select("src", "dst")
    )
    graph = peers.to_scipy(size, peers.sort(edges), directed=False).sign()
    cells, scores, fastest = {}, [], math.inf
    for name in PEERS:
        limit = CUT_OFF * fastest if scores else 0
        if finished := _contend(name, method, shape, options.edges, limit):
            scores.append(quality.modularity(graph, finished[1]))
            cells[name], fastest = (
                f"{cell(finished[0])}; {scores[-1]:.4f}",
                min(fastest, finished[0]),
            )
        else:
            cells[name] = f"over {cell(limit)}"
    score = quality.modularity(graph, our_labels)
    return {
        "Method": method,
        "Graph": shape,
        "kiteboxes (s; modularity)": f"{cell(ours)}; {score:.4f}",
        **cells,
        "kiteboxes is": verdict(ours, fastest),
        "Modularity beside the best": f"{score / max(scores) - 1:+.2%}",
    }


def run(options: argparse.Namespace) -> list[Row]:
    races = [(m, shape) for m in (LOUVAIN, LEIDEN) for shape in ("rmat", "communities", "road")]
    return [_race(*race, options) for race in races if is_chosen(" ".join(race), options)]
