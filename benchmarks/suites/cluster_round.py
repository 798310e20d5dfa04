"""One round of PageRank on two workers, beside a join in dask.dataframe."""

import argparse
import time

import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import polars as pl

from benchmarks import clusters, data
from kiteboxes.metagraph import Table

JOIN_ROUNDS = 3


def _with_joins(client: distributed.Client, edges: pd.DataFrame, size: int):
    """Edges are held with their shares, in partitions; the smaller side, ranks, is broadcast."""
    edges["share"] = 0.85 / edges.groupby("src")["dst"].transform("size")
    held = client.persist(dd.from_pandas(edges, npartitions=2))
    distributed.wait(held)
    ranks, fastest = pd.Series(np.ones(size), name="rank"), np.inf
    for _ in range(JOIN_ROUNDS):
        start = time.perf_counter()
        joined = held.merge(ranks.to_frame(), left_on="src", right_index=True)
        sums = (joined["rank"] * joined["share"]).groupby(joined["dst"]).sum()
        ranks = client.compute(sums).result().reindex(range(size), fill_value=0).rename("rank")
        ranks += 1 - ranks.mean()
        fastest = min(fastest, time.perf_counter() - start)
    return ranks, fastest


def run(options: argparse.Namespace) -> pl.DataFrame:
    with clusters.cluster(2) as client, client.as_current():
        graph = clusters.graph(client, data.edge_table("rmat", options.edges))
        ours = min(
            clusters.Rounds(graph, clusters.ROUNDS + i).seconds for i in range(options.repeats)
        )
        edges = graph.state.edges
        frame = graph.workspace.engine.frame(Table.of(src=edges.src, dst=edges.dst))
        ranks, theirs = _with_joins(client, frame.to_pandas(), graph.counts()["vertices"])
        same = graph.compute_pagerank(iterations=JOIN_ROUNDS).to_polars()["page_rank"]
    np.testing.assert_allclose(same, ranks, rtol=1e-9)
    return pl.DataFrame(
        {"kiteboxes (s)": ours, "dask.dataframe (s)": theirs, "Times faster": theirs / ours}
    )
