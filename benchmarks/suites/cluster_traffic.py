"""The bytes that workers send in a round of PageRank, with each shard on its own worker.

The baseline is a hash edge-cut that sends 8 bytes for each cut edge.
"""

import argparse

from benchmarks import clusters, data
from benchmarks.comparison import is_chosen
from benchmarks.pages import Row

SHARDS = 16
ROUNDS = 3
DIVISOR = 5
METHODS = ["random", "grid", "dbh", "hdrf", "best"]


def run(options: argparse.Namespace) -> list[Row]:
    with clusters.cluster(SHARDS) as client:
        graph = clusters.graph(client, data.edge_table("rmat", options.edges // DIVISOR))
        hashed = graph.shard_graph(method="hash", shards=SHARDS)
        homes = hashed.to_polars("edges", columns=["src_shard", "dst_shard"])
        baseline = (homes["src_shard"] != homes["dst_shard"]).sum() * 8 / 1e6
        rows = [{"Sharding": "a message per cut edge (counted)", "MB per round": baseline}]
        for method in (method for method in METHODS if is_chosen(method, options)):
            sharded = graph.shard_graph(method=method, shards=SHARDS)
            factor = sharded.to_polars("graph_attributes", columns=["replication_factor"]).item()
            sent = clusters.Rounds(sharded, ROUNDS, client).megabytes
            rows.append(
                {
                    "Sharding": method,
                    "MB per round": sent,
                    "Replication factor": factor,
                    "Bytes per replica": sent * 1e6 / (factor * graph.counts()["vertices"]),
                }
            )
    return rows
