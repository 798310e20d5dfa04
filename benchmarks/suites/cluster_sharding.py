"""Whether sharding pays: the time to shard and run 20 rounds of PageRank on two workers."""

import argparse

import numpy as np

from benchmarks import clusters, data
from benchmarks.pages import Row

METHODS = ["random", "hash", "dbh", "hdrf"]


def run(options: argparse.Namespace) -> list[Row]:
    with clusters.cluster(2) as client:
        small = clusters.graph(client, data.edge_table("rmat", clusters.WARM_UP_EDGES))
        for method in METHODS:
            clusters.Rounds(small.shard_graph(method=method, shards=2), 1)
        graph = clusters.graph(client, data.edge_table("rmat", options.edges)).compute()
        graphs = {"default": graph} | {m: graph.shard_graph(method=m, shards=2) for m in METHODS}
        runs = {name: clusters.Rounds(each, client=client) for name, each in graphs.items()}
    for method in METHODS:
        np.testing.assert_allclose(runs[method].ranks, runs["default"].ranks, 1e-9)
    return [
        {
            "Sharding": name,
            "In all (s)": run.total_seconds,
            "Round (s)": run.seconds,
            "MB per round": run.megabytes,
        }
        for name, run in runs.items()
    ]
