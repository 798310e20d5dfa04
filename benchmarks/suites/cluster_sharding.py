"""Whether sharding pays: the time to shard and run 20 rounds of PageRank on two workers."""

import argparse

import polars as pl

from benchmarks import clusters, data

METHODS = ["random", "hash", "dbh", "hdrf"]


def run(options: argparse.Namespace) -> pl.DataFrame:
    with clusters.cluster(2) as client:
        small = clusters.graph(client, data.edge_table("rmat", clusters.WARM_UP_EDGES))
        for method in METHODS:
            clusters.Rounds(small.shard_graph(method=method, shards=2), 1)
        graph = clusters.graph(client, data.edge_table("rmat", options.edges)).compute()
        graphs = {"default": graph} | {m: graph.shard_graph(method=m, shards=2) for m in METHODS}
        runs = {name: clusters.Rounds(each, client=client) for name, each in graphs.items()}
    rows = [(name, run.total_seconds, run.seconds, run.megabytes) for name, run in runs.items()]
    return pl.DataFrame(rows, ["Sharding", "In all (s)", "Round (s)", "MB per round"], orient="row")
