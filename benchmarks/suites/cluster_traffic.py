"""The bytes that workers send in a round of PageRank, with each of 32 shards on its own worker.

The baseline is a hash edge-cut that sends 8 bytes for each cut edge.
"""

import argparse

import polars as pl

from benchmarks import clusters, data

SHARDS = 32
ROUNDS = 3
METHODS = ["random", "grid", "dbh", "hdrf", "best"]


def run(options: argparse.Namespace) -> pl.DataFrame:
    rows = []
    with clusters.cluster(SHARDS) as client:
        graph = clusters.graph(client, data.edge_table("rmat", options.edges))
        hashed = graph.shard_graph(method="hash", shards=SHARDS)
        homes = hashed.to_polars("edges", columns=["src_shard", "dst_shard"])
        baseline = (homes["src_shard"] != homes["dst_shard"]).sum() * 8 / 1e6
        rows.append(("hash edge-cut, a message per cut edge (counted)", None, baseline, None, 1.0))
        for method in (method for method in METHODS if options.only in method):
            sharded = graph.shard_graph(method=method, shards=SHARDS)
            factor = sharded.to_polars("graph_attributes", columns=["replication_factor"]).item()
            sent = clusters.Rounds(sharded, ROUNDS, client).megabytes
            per_replica = sent * 1e6 / (factor * graph.counts()["vertices"])
            rows.append((method, factor, sent, per_replica, baseline / sent))
    columns = ["Sharding", "Replication factor", "MB per round", "Bytes per replica", "Times less"]
    return pl.DataFrame(rows, columns, orient="row")
