"""The Flight Routes pipeline, from two CSV files to each busy airport's PageRank and region.

The arguments are CONTENDER FOLDER. It does the job twice, each time with an empty result cache.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

SETTLING_SECONDS = 0.5
"""For the first run's results to reach the disk."""
ENDS = ["SourceID", "DestinationID"]


def kiteboxes():
    import kiteboxes as kb

    kb.Workspace()

    def answer(folder):
        cache = tempfile.mkdtemp(dir=os.environ.get("KITEBOXES_CACHE"))
        ws = kb.Workspace(engine=kb.Engine(cache=Path(cache)))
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
        columns = ["base_AirportID", "base_page_rank", "segment_id"]
        return ranked.to_polars("communities.belongs_to", columns=columns).get_columns()

    return answer


def busy_routes(folder):
    """The ids of the busy airports in order, and the weighted edges between their positions."""
    import polars as pl

    known = pl.scan_csv(f"{folder}/airports.csv").select("AirportID").collect().to_series()
    routes = pl.scan_csv(f"{folder}/routes.csv").select("AirlineID", src=ENDS[0], dst=ENDS[1])
    ends = pl.col("src", "dst")
    merged = routes.group_by(ends).agg(weight=pl.col("AirlineID").n_unique().cast(pl.Float64))
    merged = merged.filter(pl.all_horizontal(ends.is_in(known.implode()))).collect().lazy()
    both = pl.concat([merged.select(ends), merged.select(src="dst", dst="src")]).unique()
    busy = both.group_by("src").len().filter(pl.col("len") > 3).collect()["src"].sort()
    kept = merged.filter(pl.all_horizontal(ends.is_in(busy.implode()))).collect()
    return busy, kept.with_columns(busy.search_sorted(kept[e]).alias(e) for e in ("src", "dst"))


def polars_and_igraph():
    sys.modules.update(matplotlib=None)  # igraph would import it, only because it is installed.
    import igraph  # noqa: F401

    from benchmarks import peers

    def answer(folder):
        ids, edges = busy_routes(folder)
        graph = peers.to_igraph(len(ids), edges, directed=True)
        ranks = graph.pagerank(weights="weight")
        graph.to_undirected(combine_edges="sum")
        return ids, ranks, graph.community_multilevel("weight").membership

    return answer


def pandas_and_networkx():
    import networkx as nx
    import pandas as pd
    import scipy.sparse  # noqa: F401

    def answer(folder):
        known = pd.read_csv(f"{folder}/airports.csv", usecols=["AirportID"], engine="pyarrow")
        routes = pd.read_csv(f"{folder}/routes.csv", usecols=[*ENDS, "AirlineID"], engine="pyarrow")
        merged = routes.groupby(ENDS)["AirlineID"].nunique().rename("weight").reset_index()
        merged = merged[merged[ENDS].isin(set(known["AirportID"])).all(axis=1)]
        both = pd.concat([merged[ENDS], merged[ENDS[::-1]].set_axis(ENDS, axis=1)])
        busy = both.drop_duplicates()["SourceID"].value_counts().loc[lambda n: n > 3].index
        kept = merged[merged[ENDS].isin(set(busy)).all(axis=1)]
        graph = nx.from_pandas_edgelist(kept, *ENDS, "weight", nx.DiGraph)
        graph.add_nodes_from(busy)
        ranks = nx.pagerank(graph, tol=1e-10 / len(graph), max_iter=1000)
        # In a multigraph, the weights of the two directions add up.
        undirected = nx.from_pandas_edgelist(kept, *ENDS, "weight", nx.MultiGraph)
        undirected.add_nodes_from(busy)
        regions = nx.community.louvain_communities(undirected, seed=0)
        rows = ((v, ranks[v], i) for i, region in enumerate(regions) for v in region)
        return list(zip(*rows, strict=True))

    return answer


CONTENDERS = {
    "kiteboxes": kiteboxes,
    "Polars + igraph": polars_and_igraph,
    "pandas + NetworkX": pandas_and_networkx,
}


def main(contender, folder):
    start = time.perf_counter()
    answer = CONTENDERS[contender]()
    columns = answer(folder)
    seconds = time.perf_counter() - start
    time.sleep(SETTLING_SECONDS)
    start = time.perf_counter()
    answer(folder)
    report = {"seconds": seconds, "again": time.perf_counter() - start}
    print(json.dumps(report | {"answer": [list(map(float, column)) for column in columns]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
