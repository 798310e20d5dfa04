"""Each sharding method's time and quality, on a power-law graph and on a road grid."""

import argparse
from typing import get_args

import polars as pl

from benchmarks.comparison import WARM_UP_EDGES, Bench
from kiteboxes.operations.sharding import Method

SHARDS = 32


def measure(edges: int, shape: str, methods: list[str]) -> list[dict[str, object]]:
    bench = Bench(edges)
    graph, rows = bench.graph(shape), []
    for method in methods:
        sharded = graph.shard_graph(method=method, shards=SHARDS)
        shard = sharded.state.sharding.shard
        bench.ours(lambda shard=shard: bench.ws.engine.compute([shard]))
        found = sharded.to_polars("graph_attributes").row(0, named=True)
        rows.append(
            {
                "Graph": shape,
                "Method": method,
                "Seconds": bench.seconds["kiteboxes"],
                "Replication factor": found["replication_factor"],
                "Cut fraction": found["cut_fraction"],
                "Imbalance": found["imbalance"],
                "MB per round": found["bytes_per_round"] / 1e6,
            }
        )
    return rows


def run(options: argparse.Namespace) -> pl.DataFrame:
    rows = []
    for shape in ("rmat", "road"):
        if methods := [m for m in get_args(Method) if options.only in f"{shape} {m}"]:
            measure(min(options.edges, WARM_UP_EDGES), shape, methods)
            rows += measure(options.edges, shape, methods)
    return pl.DataFrame(rows)
