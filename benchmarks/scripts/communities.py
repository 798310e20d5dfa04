"""One contender's way from a Parquet file of edges to communities, in a warm process.

The arguments are CONTENDER METHOD SMALL FILE LABELS LIMIT. The contender warms up on the file
SMALL, and is timed on FILE. Each vertex's community is saved to LABELS, in the order of the ids. An
alarm ends the process after LIMIT seconds on FILE, unless that is 0.
"""

import json
import signal
import sys
import time

import numpy as np
import polars as pl

from benchmarks import peers

LOUVAIN, LEIDEN = "Louvain", "Leiden"
PASSES = 3
"""The default of our Leiden and of NetworKit's."""


def kiteboxes(method, path):
    import kiteboxes as kb

    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    graph = ws.import_parquet(path).use_table_as_graph(src="src", dst="dst")
    if method == LOUVAIN:
        found = graph.find_communities_with_the_louvain_method()
    else:
        found = graph.find_communities_with_the_leiden_method(iterations=PASSES)
    links = found.to_polars("communities.belongs_to", columns=["base_id", "segment_id"])
    return links.sort("base_id")["segment_id"]


def numbered(path):
    return peers.number(pl.scan_parquet(path).select("src", "dst").collect().lazy())


def pairs(path):
    size, edges = numbered(path)
    ends = {"src": pl.min_horizontal("src", "dst"), "dst": pl.max_horizontal("src", "dst")}
    return size, peers.sort(edges.filter(peers.SRC != peers.DST).select(**ends), merged=True)


def _by_networkit(method, graph):
    from networkit import community

    if method == LOUVAIN:
        return community.PLM(graph).run().getPartition().getVector()
    return community.ParallelLeiden(graph, iterations=PASSES).run().getPartition().getVector()


def networkit(method, path):
    return _by_networkit(method, peers.to_networkit(*pairs(path), directed=False))


def icebug(method, path):
    """Its ParallelLeidenView is slower than ParallelLeiden."""
    from benchmarks.icebug import undirected_graph

    return _by_networkit(method, undirected_graph(*numbered(path)))


def igraph(method, path):
    graph = peers.to_igraph(*pairs(path), directed=False)
    if method == LOUVAIN:
        return graph.community_multilevel().membership
    return graph.community_leiden("modularity", n_iterations=PASSES).membership


CONTENDERS = {
    "kiteboxes": kiteboxes,
    "NetworKit": networkit,
    "icebug": icebug,
    "igraph": igraph,
}


def main(contender, method, small, path, labels, limit):
    CONTENDERS[contender](method, small)
    signal.setitimer(signal.ITIMER_REAL, float(limit))
    start = time.perf_counter()
    found = CONTENDERS[contender](method, path)
    seconds = time.perf_counter() - start
    signal.alarm(0)
    np.save(labels, np.asarray(found, np.int64))
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
