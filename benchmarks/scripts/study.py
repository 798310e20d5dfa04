"""One contender's whole study of an undirected graph, from a Parquet file, in a warm process.

The arguments are CONTENDER SMALL FILE LIMIT. The contender warms up on the file SMALL, and is timed
on FILE. An alarm ends the process after LIMIT seconds on FILE, unless that is 0. A contender builds
its graph, and returns a function for each step, which gives a value for each vertex.
"""

import json
import signal
import sys
import time

import numpy as np
import polars as pl

from benchmarks import peers
from benchmarks.scripts.communities import PASSES, numbered, pairs

LOADING, SAMPLES = "Loading", 32
STEPS = ["Clustering", "k-core", "Components", "Leiden", "Betweenness", "PageRank"]


def kiteboxes(path):
    import kiteboxes as kb

    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    graph = ws.import_parquet(path).use_table_as_graph(src="src", dst="dst", directed=False)
    graph.compute()

    def column(found):
        return found.to_polars(columns=["x"])["x"]

    def labels(found):
        links = found.to_polars("x.belongs_to", columns=["base_id", "segment_id"])
        return links.sort("base_id")["segment_id"]

    sampled = {"algorithm": "Betweenness (estimate)", "samples": SAMPLES}
    return [
        lambda: column(graph.compute_clustering_coefficient(name="x")),
        lambda: column(graph.find_k_core_decomposition(name="x")),
        lambda: labels(graph.find_connected_components(name="x")),
        lambda: labels(graph.find_communities_with_the_leiden_method(name="x", iterations=PASSES)),
        lambda: column(graph.compute_centrality(name="x", **sampled)),
        lambda: column(graph.compute_pagerank(name="x")),
    ]


def _by_networkit(graph):
    from networkit import centrality, community, components

    return [
        lambda: centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores(),
        lambda: centrality.CoreDecomposition(graph).run().scores(),
        lambda: components.ConnectedComponents(graph).run().getPartition().getVector(),
        lambda: community.ParallelLeiden(graph, iterations=PASSES).run().getPartition().getVector(),
        lambda: centrality.EstimateBetweenness(graph, SAMPLES, False, True).run().scores(),
        lambda: peers.networkit_pagerank(graph),
    ]


def networkit(path):
    return _by_networkit(peers.to_networkit(*pairs(path), directed=False))


def icebug(path):
    from benchmarks.icebug import undirected_graph

    return _by_networkit(undirected_graph(*numbered(path)))


def igraph(path):
    graph = peers.to_igraph(*pairs(path), directed=False)
    sources = np.random.default_rng(0).choice(graph.vcount(), SAMPLES, replace=False).tolist()
    return [
        lambda: graph.transitivity_local_undirected(mode="zero"),
        graph.coreness,
        lambda: graph.connected_components().membership,
        lambda: graph.community_leiden("modularity", n_iterations=PASSES).membership,
        lambda: graph.betweenness(sources=sources),
        lambda: graph.pagerank(damping=peers.DAMPING),
    ]


CONTENDERS = {"kiteboxes": kiteboxes, "NetworKit": networkit, "icebug": icebug, "igraph": igraph}


def study(contender, path):
    times, answers = [time.perf_counter()], {}
    steps = CONTENDERS[contender](path)
    for name, step in zip(STEPS, steps, strict=True):
        times.append(time.perf_counter())
        answers[name] = np.asarray(step())
    seconds = np.diff([*times, time.perf_counter()]).tolist()
    return dict(zip([LOADING, *STEPS], seconds, strict=True)), answers


def modularity(path, labels):
    src, dst = (labels[end] for end in peers.ends(pairs(path)[1]))
    shares = np.bincount(np.r_[src, dst]) / (2 * len(src))
    return float((src == dst).mean() - shares @ shares)


def main(contender, small, path, limit):
    study(contender, small)
    signal.setitimer(signal.ITIMER_REAL, float(limit))
    seconds, answers = study(contender, path)
    signal.alarm(0)
    exact = [answers["Clustering"].sum(), answers["k-core"].sum()]
    exact += [pl.Series(answers["Components"]).n_unique()]
    quality = modularity(path, answers["Leiden"].astype(np.int64))
    print(json.dumps({"seconds": seconds, "exact": list(map(float, exact)), "modularity": quality}))


if __name__ == "__main__":
    main(*sys.argv[1:])
