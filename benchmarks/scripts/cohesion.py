"""One contender's way from a Parquet file of edges to an answer for each vertex, in a warm process.

The arguments are CONTENDER JOB SMALL FILE. The contender warms up on the file SMALL, and is timed
on FILE.
"""

import json
import sys
import time

import numpy as np
import polars as pl

from benchmarks import peers

CORES, COMPONENTS, CLUSTERING = "k-core", "Strongly connected components", "Clustering coefficient"


def kiteboxes(job, path):
    import kiteboxes as kb

    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    graph = ws.import_parquet(path).use_table_as_graph(src="src", dst="dst")
    if job == COMPONENTS:
        found = graph.find_strongly_connected_components(name="x")
    elif job == CORES:
        found = graph.find_k_core_decomposition(name="x")
    else:
        found = graph.compute_clustering_coefficient(name="x", directed=False)
    return found.to_polars(columns=["x"])["x"]


def _numbered(path):
    return peers.number(pl.scan_parquet(path).select("src", "dst").collect().lazy())


def _simple(job, path):
    size, edges = _numbered(path)
    if job == COMPONENTS:
        return size, peers.sort(edges, merged=True), True
    ends = {"src": pl.min_horizontal("src", "dst"), "dst": pl.max_horizontal("src", "dst")}
    pairs = edges.filter(peers.SRC != peers.DST).select(**ends)
    return size, peers.sort(pairs, merged=True), False


def _by_networkit(job, graph):
    from networkit import centrality, components

    if job == COMPONENTS:
        return components.StronglyConnectedComponents(graph).run().getPartition().getVector()
    if job == CORES:
        return centrality.CoreDecomposition(graph).run().scores()
    return centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores()


def networkit(job, path):
    return _by_networkit(job, peers.to_networkit(*_simple(job, path)))


def icebug(job, path):
    import pyarrow as pa
    from networkit import Graph

    from benchmarks.icebug import undirected_graph

    if job != COMPONENTS:
        return _by_networkit(job, undirected_graph(*_numbered(path)))
    size, edges, _ = _simple(job, path)
    src, dst = peers.ends(edges)
    offsets = np.searchsorted(src, np.arange(size + 1, dtype=np.int32))
    # The search follows only outgoing edges, so it is spared a second sort for the incoming ones.
    arrays = [pa.array(each.astype(np.uint64)) for each in (dst, offsets)]
    return _by_networkit(job, Graph.fromCSR(size, True, *arrays))


def igraph(job, path):
    graph = peers.to_igraph(*_simple(job, path))
    return graph.coreness() if job == CORES else graph.connected_components().membership


def scipy(job, path):
    from scipy.sparse import csgraph

    return csgraph.connected_components(peers.to_scipy(*_simple(job, path)), connection="strong")[1]


CONTENDERS = {
    "kiteboxes": kiteboxes,
    "NetworKit": networkit,
    "icebug": icebug,
    "igraph": igraph,
    "SciPy": scipy,
}


def main(contender, job, small, path):
    CONTENDERS[contender](job, small)
    start = time.perf_counter()
    found = CONTENDERS[contender](job, path)
    seconds = time.perf_counter() - start
    found = np.asarray(found)
    if job == COMPONENTS:
        found = np.bincount(found).take(found)
    checksum = float(found @ np.random.default_rng(0).random(len(found)))
    print(json.dumps({"seconds": seconds, "checksum": checksum}))


if __name__ == "__main__":
    main(*sys.argv[1:])
