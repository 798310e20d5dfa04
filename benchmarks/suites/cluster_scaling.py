"""PageRank on 1, 2 and 4 workers of one machine, beside the sizing model of docs/cluster.md."""

import argparse

import numpy as np
import polars as pl

from benchmarks import clusters, data


def _mirrors(ends: pl.Series, shards: int) -> float:
    """Expected, if each edge is in a random shard."""
    degrees = ends.value_counts()["count"].to_numpy()
    return float(shards * np.sum(1 - (1 - 1 / shards) ** degrees))


def run(options: argparse.Namespace) -> pl.DataFrame:
    path, rows = data.edge_table("rmat", options.edges), []
    ends = pl.read_parquet(path, columns=["src", "dst"])
    for workers in (1, 2, 4):
        with clusters.cluster(workers) as client:
            rounds = clusters.Rounds(clusters.graph(client, path), client=client)
        mirrors = sum(_mirrors(column, workers) for column in ends)
        modelled = 8 * mirrors * (1 - 1 / workers) / 1e6
        rows.append((workers, rounds.total_seconds, rounds.seconds, rounds.megabytes, modelled))
    columns = ["Workers", "Table to ranks (s)", "Round (s)", "MB per round", "MB by the model"]
    return pl.DataFrame(rows, columns, orient="row")
