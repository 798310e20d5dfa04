"""PageRank on 1, 2 and 4 workers of one machine, beside the sizing model of docs/cluster.md."""

import argparse

import numpy as np
import polars as pl

from benchmarks import clusters, data
from benchmarks.pages import Row

LOOPBACK_BYTES_PER_SECOND = 400e6


def _mirrors(ends: pl.Series, shards: int) -> float:
    """Expected, if each edge is in a random shard."""
    degrees = ends.value_counts()["count"].to_numpy()
    return float(shards * np.sum(1 - (1 - 1 / shards) ** degrees))


def _model(ends: pl.DataFrame, workers: int) -> tuple[float, float]:
    """The seconds and megabytes of a round, with a shard and a range of masters per worker."""
    mirrors = sum(_mirrors(column, workers) for column in ends)
    traffic = 8 * mirrors * (1 - 1 / workers)
    sending = traffic / LOOPBACK_BYTES_PER_SECOND
    return clusters.round_seconds(ends.height, mirrors, workers, sending), traffic / 1e6


def run(options: argparse.Namespace) -> list[Row]:
    path, rows = data.edge_table("rmat", options.edges), []
    ends = pl.read_parquet(path, columns=["src", "dst"])
    for workers in (1, 2, 4):
        with clusters.cluster(workers) as client:
            rounds = clusters.Rounds(clusters.graph(client, path), 40, client)
        seconds, megabytes = _model(ends, workers)
        rows.append(
            {
                "Workers": workers,
                "Round (s)": rounds.seconds,
                "By the model (s)": seconds,
                "MB per round": round(rounds.megabytes, 2),
                "By the model (MB)": megabytes,
            }
        )
    return rows
