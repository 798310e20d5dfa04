"""One contender's way from a CSV file to one answer. It prints its times, memory and answer.

Run as `file_to_answer.py CONTENDER JOB FILE SOURCE`. Each contender imports what it needs, and
returns a function that does a job and gives numbers to compare with the others'. Distances are from
the vertex whose id is SOURCE.
"""

import json
import re
import sys
import time
from pathlib import Path

ROUNDS = 20
DAMPING = 0.85


def kiteboxes():
    import kiteboxes as kb

    ws = kb.Workspace()

    def answer(job, path, source):
        graph = ws.import_csv(path).use_table_as_graph(src="src", dst="dst")
        if job == "pagerank":
            ranks = graph.compute_pagerank(iterations=ROUNDS).to_polars()
            return [ranks["page_rank"].max()]
        if job == "components":
            links = graph.find_connected_components().to_polars(
                "connected_components.belongs_to", columns=["base_id", "segment_id"]
            )
            return [links["segment_id"].n_unique()]
        hops = graph.compute_distance_via_shortest_path(source=source).to_polars()
        return [hops["shortest_distance"].sum()]

    return answer


def numbered(path, source):
    """The edges as positions, by Polars joins: its fastest way for ids with gaps."""
    import polars as pl

    edges = pl.read_csv(path, columns=["src", "dst"])
    ids = pl.concat([edges["src"], edges["dst"]]).unique().to_frame("id").with_row_index()
    ends = (
        edges.select(id=end)
        .join(ids, on="id", how="left", maintain_order="left")["index"]
        .to_numpy()
        for end in ("src", "dst")
    )
    return ids.height, *ends, ids["id"].index_of(pl.Series([source]).cast(ids["id"].dtype)[0])


def scipy():
    import numpy as np
    import polars  # noqa: F401
    from scipy.sparse import coo_array, csgraph

    def answer(job, path, source):
        n, src, dst, start = numbered(path, source)
        # Left as coordinates: converting to CSR costs more than it saves in 20 rounds.
        matrix = coo_array((np.ones(len(src)), (dst.view(np.int32), src.view(np.int32))), (n, n))
        if job == "pagerank":
            share = DAMPING / np.maximum(np.bincount(src, minlength=n), 1)
            ranks = np.ones(n)
            for _ in range(ROUNDS):
                ranks = matrix @ (ranks * share)
                ranks += (n - ranks.sum()) / n
            return [ranks.max()]
        if job == "components":
            return [csgraph.connected_components(matrix, connection="weak")[0]]
        hops = csgraph.dijkstra(matrix.T, indices=start, unweighted=True)
        return [hops[np.isfinite(hops)].sum()]

    return answer


def networkit():
    import networkit as nk
    import numpy as np
    import polars  # noqa: F401

    def answer(job, path, source):
        n, src, dst, start = numbered(path, source)
        ends = src.astype(np.int64), dst.astype(np.int64)
        graph = nk.GraphFromCoo(ends, n, directed=job != "components")
        if job == "pagerank":
            sinks = nk.centrality.SinkHandling.DistributeSinks
            ranks = nk.centrality.PageRank(graph, DAMPING, tol=0, distributeSinks=sinks)
            ranks.maxIterations = ROUNDS
            return [max(ranks.run().scores()) * n]
        if job == "components":
            return [nk.components.ConnectedComponents(graph).run().numberOfComponents()]
        hops = np.array(nk.distance.BFS(graph, start, storePaths=False).run().getDistances())
        return [hops[hops < n].sum()]

    return answer


def igraph():
    import igraph as ig
    import numpy as np
    import polars  # noqa: F401

    def answer(job, path, source):
        n, src, dst, start = numbered(path, source)
        graph = ig.Graph(n, np.column_stack([src, dst]), directed=True)
        if job == "pagerank":  # It cannot be told to stop after so many rounds.
            return [max(graph.pagerank(damping=DAMPING)) * n]
        if job == "components":
            return [len(graph.connected_components("weak"))]
        hops = np.array(graph.distances(start)[0])
        return [hops[np.isfinite(hops)].sum()]

    return answer


def rustworkx():
    import polars  # noqa: F401
    import rustworkx as rx

    def answer(job, path, source):
        n, src, dst, start = numbered(path, source)
        graph = rx.PyDiGraph(node_count_hint=n, edge_count_hint=len(src))
        graph.extend_from_edge_list(list(zip(src.tolist(), dst.tolist(), strict=True)))
        if job == "pagerank":  # Nor can this one.
            return [max(rx.pagerank(graph, DAMPING, tol=1e-3 / n).values()) * n]
        if job == "components":
            return [rx.number_weakly_connected_components(graph)]
        return [sum(i * len(layer) for i, layer in enumerate(rx.bfs_layers(graph, [start])))]

    return answer


CONTENDERS = {
    "kiteboxes": kiteboxes,
    "SciPy": scipy,
    "NetworKit": networkit,
    "igraph": igraph,
    "rustworkx": rustworkx,
}


def main(contender, *arguments):
    start = time.perf_counter()
    answer = CONTENDERS[contender]()
    imported = time.perf_counter()
    result = [float(number) for number in answer(*arguments)]
    end = time.perf_counter()
    # Unlike getrusage, this does not inherit the peak of the process that started this one.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    megabytes = int(peak[1]) / 1024
    print(
        json.dumps(
            {
                "imports": imported - start,
                "work": end - imported,
                "memory": megabytes,
                "answer": result,
            }
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
