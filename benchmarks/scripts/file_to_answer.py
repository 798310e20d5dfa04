"""One contender's way from a file of edges to one answer.

The arguments are CONTENDER JOB FILE SOURCE, where SOURCE is the first id in the file. Each
contender imports what it needs, and returns a function that does a job. That gives a value for
each vertex, in any order: its rank, its component, or its distance from SOURCE.
"""

import json
import sys
import time

from benchmarks.scripts import peak_megabytes

PAGERANK, CONVERGED = "PageRank, 20 rounds", "PageRank until it converges"
COMPONENTS, DISTANCES = "Connected components", "Distances from one vertex"
ROUNDS = {PAGERANK: 20, CONVERGED: None}


def kiteboxes():
    import kiteboxes as kb

    ws = kb.Workspace()

    def answer(job, path, source):
        table = ws.import_csv(path) if path.endswith(".csv") else ws.import_parquet(path)
        graph = table.use_table_as_graph(src="src", dst="dst")
        if job in ROUNDS:
            return graph.compute_pagerank(iterations=ROUNDS[job]).to_polars()["page_rank"]
        if job == COMPONENTS:
            links = graph.find_connected_components().to_polars(
                "connected_components.belongs_to", columns=["base_id", "segment_id"]
            )
            return links["segment_id"]
        hops = graph.compute_distance_via_shortest_path(source=source).to_polars()
        return hops["shortest_distance"]

    return answer


def with_polars(solve):
    """A peer that reads and numbers the edges with Polars. SOURCE becomes vertex 0."""
    import polars as pl

    from benchmarks import peers

    def answer(job, path, source):
        scan = pl.scan_csv if path.endswith(".csv") else pl.scan_parquet
        edges = scan(path).select("src", "dst")
        # Numbering the hashes of texts is three times as fast as numbering the texts.
        edges = edges.with_columns(pl.col(pl.String).hash()).collect()
        return solve(peers, job, *peers.number(edges.lazy(), sort_ids=False))

    return answer


def scipy():
    from scipy.sparse import csgraph

    def solve(peers, job, size, edges):
        if job in ROUNDS:
            return peers.scipy_pagerank(size, edges, ROUNDS[job])
        matrix = peers.to_scipy(size, peers.sort(edges))
        if job == COMPONENTS:
            return csgraph.connected_components(matrix, directed=False)[1]
        return peers.scipy_hops(matrix, 0)

    return with_polars(solve)


def networkit():
    # It would spend a second on importing these, only because they are installed here.
    sys.modules.update(matplotlib=None, sklearn=None)
    import networkit as nk

    def solve(peers, job, size, edges):
        graph = peers.to_networkit(size, peers.sort(edges), directed=job != COMPONENTS)
        if job in ROUNDS:
            return peers.networkit_pagerank(graph, ROUNDS[job])
        if job == COMPONENTS:
            return nk.components.ConnectedComponents(graph).run().getPartition().getVector()
        return nk.distance.BFS(graph, 0, storePaths=False).run().getDistances()

    return with_polars(solve)


def igraph():
    sys.modules.update(matplotlib=None)
    import igraph  # noqa: F401

    def solve(peers, job, size, edges):
        graph = peers.to_igraph(size, peers.sort(edges), directed=True)
        if job == CONVERGED:
            return graph.pagerank(damping=peers.DAMPING)
        if job == COMPONENTS:
            return graph.connected_components("weak").membership
        return graph.distances(0)[0]

    return with_polars(solve)


def rustworkx():
    import numpy as np
    import rustworkx as rx

    def spread(groups, size):
        """The number of each vertex's group."""
        numbers = np.full(size, np.nan)
        members = [vertex for group in groups for vertex in group]
        numbers[members] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        return numbers

    def solve(peers, job, size, edges):
        graph = peers.to_rustworkx(size, peers.sort(edges), directed=job != COMPONENTS)
        if job == CONVERGED:
            return list(rx.pagerank(graph, peers.DAMPING, tol=1e-10 / size, max_iter=1000).values())
        if job == COMPONENTS:
            return spread(rx.connected_components(graph), size)
        return spread(rx.bfs_layers(graph, [0]), size)

    return with_polars(solve)


CONTENDERS = {
    "kiteboxes": kiteboxes,
    "SciPy": scipy,
    "NetworKit": networkit,
    "igraph": igraph,
    "rustworkx": rustworkx,
}


def summary(job, values):
    """Numbers to compare, which depend on neither the vertices' order nor the ranks' scale."""
    import numpy as np

    values = np.asarray(values, float)
    if job in ROUNDS:
        values = values / values.mean()
    elif job == COMPONENTS:
        values = np.bincount(values.astype(int))
    values = values[(values > 0) & (values < 1e300)].astype(float)
    return [values.max(), len(values), (values**2).sum()]


def main(contender, job, *arguments):
    start = time.perf_counter()
    answer = CONTENDERS[contender]()
    imported = time.perf_counter()
    values = answer(job, *arguments)
    end = time.perf_counter()
    report = {"seconds": end - start, "without imports": end - imported, "memory": peak_megabytes()}
    print(json.dumps(report | {"answer": summary(job, values)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
