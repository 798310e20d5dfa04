"""One contender's way from a CSV file to one answer. It prints its times, memory and answer.

Run as `file_to_answer.py CONTENDER JOB FILE`. Each contender imports what it needs, and returns a
function that does a job and gives numbers to compare with the others'.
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

    def answer(job, path):
        graph = ws.import_csv(path).use_table_as_graph(src="src", dst="dst")
        if job == "pagerank":
            ranks = graph.compute_pagerank(iterations=ROUNDS).to_polars()
            return [ranks["page_rank"].max()]
        if job == "components":
            links = graph.find_connected_components().to_polars(
                "connected_components.belongs_to", columns=["base_id", "segment_id"]
            )
            return [links["segment_id"].n_unique()]
        # The start is the least id, as for the peers. Vertices are in the order of their ids.
        start = graph.derive_vertex_attribute(
            output="start", expr="case when id = min(id) over () then 0 end"
        )
        hops = start.compute_distance_via_shortest_path(starting_distance="start").to_polars()
        return [hops["shortest_distance"].sum()]

    return answer


def numbered(path):
    """The edges as positions, by Polars joins: its fastest way for ids with gaps."""
    import polars as pl

    edges = pl.read_csv(path)
    ids = pl.concat([edges["src"], edges["dst"]]).unique().sort().to_frame("id").with_row_index()
    ends = (
        edges.select(id=end)
        .join(ids, on="id", how="left", maintain_order="left")["index"]
        .to_numpy()
        for end in ("src", "dst")
    )
    return ids.height, *ends


def scipy():
    import numpy as np
    import polars  # noqa: F401
    from scipy.sparse import coo_array, csgraph

    def answer(job, path):
        n, src, dst = numbered(path)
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
        hops = csgraph.dijkstra(matrix.T, indices=0, unweighted=True)
        return [hops[np.isfinite(hops)].sum()]

    return answer


def networkit():
    import networkit as nk
    import numpy as np
    import polars  # noqa: F401

    def answer(job, path):
        n, src, dst = numbered(path)
        ends = src.astype(np.int64), dst.astype(np.int64)
        graph = nk.GraphFromCoo(ends, n, directed=job != "components")
        if job == "pagerank":
            sinks = nk.centrality.SinkHandling.DistributeSinks
            ranks = nk.centrality.PageRank(graph, DAMPING, tol=0, distributeSinks=sinks)
            ranks.maxIterations = ROUNDS
            return [max(ranks.run().scores()) * n]
        if job == "components":
            return [nk.components.ConnectedComponents(graph).run().numberOfComponents()]
        hops = np.array(nk.distance.BFS(graph, 0, storePaths=False).run().getDistances())
        return [hops[hops < n].sum()]

    return answer


def main(contender, job, path):
    start = time.perf_counter()
    answer = {"kiteboxes": kiteboxes, "Polars + SciPy": scipy, "Polars + NetworKit": networkit}[
        contender
    ]()
    imported = time.perf_counter()
    result = [float(number) for number in answer(job, path)]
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
