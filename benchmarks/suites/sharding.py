"""Each sharding method's time and quality, on a power-law graph and on a road grid."""

import argparse
import time

import numpy as np
import polars as pl

from benchmarks import data
from benchmarks.comparison import WARM_UP_EDGES, Bench, is_chosen
from benchmarks.pages import Row

SHARDS = 32
DIVISOR = 4
EDGE_CUTS = ["hash", "ldg"]
VERTEX_CUTS = ["random", "grid", "dbh", "greedy", "hdrf", "best"]


def _quality(edges: pl.DataFrame, shards: pl.Series, is_edge_cut: bool) -> Row:
    """Counted here from the shards alone. In an edge-cut, an edge lives with its source."""
    src, dst, shards = edges["src"].to_numpy(), edges["dst"].to_numpy(), shards.to_numpy()
    homes = shards[src] if is_edge_cut else shards
    has_replica = np.zeros((max(src.max(), dst.max()) + 1, SHARDS), bool)
    has_replica[src, homes] = has_replica[dst, homes] = True
    return {
        "Replication factor": has_replica.sum(axis=1).mean(),
        "Imbalance": np.bincount(shards).max() * SHARDS / len(shards),
        "Cut fraction": np.mean(homes != shards[dst]) if is_edge_cut else None,
    }


def _measure(size: int, shape: str, methods: list[str]) -> list[Row]:
    graph, edges, rows = Bench(size).graph(shape), data.dense_graph(shape, size)[1], []
    for method in methods:
        table, start = "vertices" if method in EDGE_CUTS else "edge_attributes", time.perf_counter()
        shards = graph.shard_graph(method=method, shards=SHARDS).to_polars(table, columns=["shard"])
        seconds = time.perf_counter() - start
        row = {"Graph": shape, "Edges": size, "Method": method, "Seconds": seconds}
        rows.append(row | _quality(edges, shards.to_series(), method in EDGE_CUTS))
    return rows


def run(options: argparse.Namespace) -> list[Row]:
    size, rows = options.edges // DIVISOR, []
    for shape in ("rmat", "road"):
        methods = [m for m in EDGE_CUTS + VERTEX_CUTS if is_chosen(f"{shape} {m}", options)]
        _measure(min(size, WARM_UP_EDGES), shape, methods)
        rows += _measure(size, shape, methods)
    return rows
