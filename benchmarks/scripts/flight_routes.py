"""The Flight Routes pipeline, from two CSV files to the top airports of each region.

Run as `flight_routes.py CONTENDER FOLDER`. It does the job twice, each time with an empty result
cache, and prints its times and numbers to compare.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

CACHE = os.environ.get("KITEBOXES_CACHE")
SETTLING_SECONDS = 1
"""For the first run's results to reach the disk."""


def kiteboxes():
    import kiteboxes as kb

    kb.Workspace()

    def answer(folder):
        ws = kb.Workspace(engine=kb.Engine(cache=Path(tempfile.mkdtemp(dir=CACHE))))
        airports, routes = (
            ws.import_csv(f"{folder}/{name}.csv") for name in ("airports", "routes")
        )
        ranked = (
            airports.use_table_as_vertices()
            .use_table_as_edges(routes, attr="AirportID", src="SourceID", dst="DestinationID")
            .merge_parallel_edges(aggregate={"AirlineID": ["count_distinct"]}, others="drop")
            .compute_degree(direction="all neighbors")
            .filter_by_attributes(vertex={"degree": ">3"})
            .compute_pagerank(weights="AirlineID_count_distinct")
            .find_communities_with_the_louvain_method(weight="AirlineID_count_distinct")
        )
        members = ranked.to_polars(
            "communities.belongs_to", columns=["segment_id", "base_page_rank"]
        )
        return [float(members.height), members.group_by("segment_id").max()["base_page_rank"].max()]

    return answer


def pandas_and_networkx():
    import networkx as nx
    import pandas as pd
    import scipy.sparse  # noqa: F401

    def answer(folder):
        airports, routes = (pd.read_csv(f"{folder}/{name}.csv") for name in ("airports", "routes"))
        ends = ["SourceID", "DestinationID"]
        routes = routes[routes[ends].isin(set(airports["AirportID"])).all(axis=1)]
        merged = routes.groupby(ends)["AirlineID"].nunique().rename("weight").reset_index()
        both = pd.concat(
            [merged[ends], merged[ends[::-1]].set_axis(ends, axis=1)]
        ).drop_duplicates()
        busy = both["SourceID"].value_counts().loc[lambda degree: degree > 3].index
        kept = merged[merged[ends].isin(set(busy)).all(axis=1)]
        graph = nx.from_pandas_edgelist(kept, *ends, "weight", nx.DiGraph)
        graph.add_nodes_from(busy)
        ranks = nx.pagerank(graph, tol=1e-12, max_iter=1000)
        regions = nx.community.louvain_communities(graph.to_undirected(), seed=0)
        return [
            float(len(graph)),
            max(max(map(ranks.get, region)) for region in regions) * len(graph),
        ]

    return answer


if __name__ == "__main__":
    start = time.perf_counter()
    answer = {"kiteboxes": kiteboxes, "pandas + NetworkX": pandas_and_networkx}[sys.argv[1]]()
    imported = time.perf_counter()
    result = answer(sys.argv[2])
    work = time.perf_counter() - imported
    time.sleep(SETTLING_SECONDS)
    again = time.perf_counter()
    answer(sys.argv[2])
    times = {"imports": imported - start, "work": work, "again": time.perf_counter() - again}
    print(json.dumps(times | {"answer": result}))
