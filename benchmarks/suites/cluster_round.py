"""One round of PageRank on two workers, beside two ways to write it for Dask by hand.

Both peers keep the edges on the workers, and send all ranks from the client in each round.
"""

import argparse
import operator
import time
from collections.abc import Callable

import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import polars as pl

from benchmarks import clusters, data, peers
from benchmarks.pages import Row, verdict

WORKERS = 2
JOIN_ROUNDS = 3
Sums = Callable[[np.ndarray], np.ndarray]
"""Takes what each vertex sends along its edges, and gives the sum that each receives."""


def _with_scipy(client: distributed.Client, size: int, edges: pl.DataFrame) -> Sums:
    incoming = peers.to_scipy(size, peers.sort(edges.lazy().select(src="dst", dst="src")))
    blocks = client.scatter([incoming[rows] for rows in np.array_split(np.arange(size), WORKERS)])

    def sums(shares: np.ndarray) -> np.ndarray:
        sent = client.scatter(shares, broadcast=True, direct=True, hash=False)
        products = [client.submit(operator.matmul, block, sent) for block in blocks]
        return np.concatenate(client.gather(products, direct=True))

    return sums


def _with_joins(client: distributed.Client, size: int, edges: pl.DataFrame) -> Sums:
    held = client.persist(dd.from_pandas(edges[["src", "dst"]].to_pandas(), npartitions=WORKERS))
    distributed.wait(held)

    def sums(shares: np.ndarray) -> np.ndarray:
        joined = held.merge(pd.DataFrame({"share": shares}), left_on="src", right_index=True)
        received = client.compute(joined.groupby("dst")["share"].sum()).result()
        return received.reindex(range(size), fill_value=0).to_numpy()

    return sums


def run(options: argparse.Namespace) -> list[Row]:
    ids, edges = data.dense_graph("rmat", options.edges)
    passed = peers.DAMPING / np.bincount(edges["src"], minlength=len(ids)).clip(1)
    with clusters.cluster(WORKERS) as client, client.as_current():
        graph = clusters.graph(client, data.edge_table("rmat", options.edges))
        ours = clusters.Rounds(graph).seconds
        rows = []
        for name, peer, rounds in [
            ("SciPy matrices on the workers", _with_scipy, clusters.ROUNDS),
            ("a join in dask.dataframe", _with_joins, JOIN_ROUNDS),
        ]:
            sums, ranks, times = peer(client, len(ids), edges), np.ones(len(ids)), []
            for _ in range(rounds):
                start = time.perf_counter()
                ranks = sums(ranks * passed)
                ranks = ranks + 1 - ranks.mean()
                times.append(time.perf_counter() - start)
            expected = graph.compute_pagerank(iterations=rounds).to_polars()["page_rank"]
            np.testing.assert_allclose(ranks, expected, 1e-9)
            theirs = np.median(times)
            row = {"Peer": name, "kiteboxes (s)": ours, "Peer (s)": theirs}
            rows.append(row | {"kiteboxes is": verdict(ours, theirs)})
    return rows
