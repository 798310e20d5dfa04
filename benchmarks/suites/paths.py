"""Routes, flows, matchings and similarity."""

import networkit as nk
import numpy as np
import polars as pl
import rustworkx
from scipy.sparse import csgraph

from benchmarks import peers
from benchmarks.racing import Race, Races

TOP = 10

CASES = Races()
case = CASES.case


def _terminals(race: Race) -> tuple[dict[str, int], tuple[int, int]]:
    """Makes it a race on directed, weighted edges. Gives two vertices' ids and positions."""
    race.directed, race.weighted, race.merged = True, True, False
    keys = {"source": race.frame["src"][0], "target": race.frame["dst"][-1]}
    return keys, (race.dense["src"][0], race.dense["dst"][-1])


def _length(graph, path: list[int]) -> float:
    return sum(graph.es[path]["weight"])


@case(rmat=1)
def shortest_path(race: Race) -> None:
    "Shortest path"
    keys, (source, target) = _terminals(race)
    race.ours("find_shortest_path", column="distance", answer=max, weight="weight", **keys)
    race.scipy(lambda m: csgraph.dijkstra(m, indices=source, return_predecessors=True)[0][target])
    race.networkit(
        lambda g: nk.distance.BidirectionalDijkstra(g, source, target).run().getDistance()
    )
    race.agree()


@case(rmat=5)
def k_shortest_paths(race: Race) -> None:
    "10 shortest paths"
    keys, positions = _terminals(race)

    def longest(graph):
        graph.simplify(combine_edges="min")
        paths = graph.get_k_shortest_paths(*positions, TOP, weights="weight", output="epath")
        return _length(graph, paths[-1])

    box = "find_k_shortest_paths"
    race.ours(box, column="distance", answer=max, k=TOP, weight="weight", **keys)
    race.igraph(longest)
    race.agree()


def _walk_lengths(race: Race, box: str, **parameters) -> None:
    race.directed = True

    def run() -> pl.DataFrame:
        walks = getattr(race.graph(), box)(**parameters)
        return walks.to_polars(columns=["length", "vertices"])

    race.bench.ours(run, lambda walks: walks["length"])


@case(road=100)
def cycles(race: Race) -> None:
    "Cycles of up to 4 edges"
    _walk_lengths(race, "find_cycles", max_length=4)
    race.igraph(lambda g: g.simple_cycles(max=4), lambda found: list(map(len, found)))
    race.agree(np.bincount)


@case(road=10)
def all_paths(race: Race) -> None:
    "All paths of up to 15 edges from a vertex"
    row = race.frame.height // 7  # The first rows are on the grid's rim.
    _walk_lengths(race, "find_all_paths", source=race.frame["src"][row], max_length=15)
    race.igraph(
        lambda graph: graph.get_all_simple_paths(race.dense["src"][row], maxlen=15),
        lambda found: [len(path) - 1 for path in found],
    )
    race.agree(np.bincount)


@case(road=2)
def maximum_flow(race: Race) -> None:
    "Maximum flow"
    keys, positions = _terminals(race)

    # NetworKit's Edmonds-Karp takes minutes at this size.
    race.ours("compute_maximum_flow", "graph_attributes", "flow", capacity="weight", **keys)
    race.igraph(lambda graph: [graph.maxflow(*positions, "weight").value])
    race.agree()


@case(rmat=50)
def largest_matching(race: Race) -> None:
    "Largest matching"
    race.ours("find_maximum_matching", "edge_attributes", name="x", answer=pl.Series.sum)
    race.rustworkx(rustworkx.max_weight_matching, len)
    race.agree()


def _heavy_matching(race: Race, exact: bool) -> None:
    def pairs(chosen: pl.Series) -> np.ndarray:
        return race.dense.filter(chosen)[["src", "dst"]].to_numpy()

    race.weighted, box = True, "find_maximum_matching"
    race.ours(box, "edge_attributes", name="x", answer=pairs, weight="weight", exact=exact)


def _matched_weight(graph, pairs) -> float:
    pairs = np.array(list(pairs))
    assert len(np.unique(pairs)) == pairs.size
    return graph[*pairs.T].sum()


@case(rmat=100)
def heaviest_matching(race: Race) -> None:
    "Heaviest matching"
    _heavy_matching(race, exact=True)
    race.rustworkx(lambda g: rustworkx.max_weight_matching(g, weight_fn=lambda w: int(w * 1e9)))
    race.agree(lambda pairs: _matched_weight(race.untimed(peers.to_scipy), pairs))


@case(road=1)
def greedy_matching(race: Race) -> None:
    "Greedy heavy matching"
    _heavy_matching(race, exact=False)
    race.networkit(
        lambda graph: nk.matching.SuitorMatcher(graph, False).run().getMatching().getVector(),
        lambda mates: [(v, mate) for v, mate in enumerate(mates) if v < mate < len(mates)],
    )
    race.judge("Weight", _matched_weight)


@case(rmat=2)
def edge_jaccard(race: Race) -> None:
    "Jaccard similarity of each edge"

    def from_triangles(graph):
        triangles = nk.sparsification.TriangleEdgeScore(graph).run().scores()
        return nk.distance.JaccardSimilarityAttributizer(graph, triangles).getAttribute()

    box = "compute_neighbor_similarity"
    race.ours(box, "edge_attributes", name="x", answer=race.per_merged_edge)
    race.networkit(from_triangles, indexed=True)
    race.agree()


def _best_scores(row, column, score) -> pl.Series:
    pairs = pl.LazyFrame({"row": row, "column": column, "score": score})
    others = pairs.filter(pl.col("row") != pl.col("column"), pl.col("score") > 0)
    best = others.group_by("row").agg(pl.col("column", "score").top_k_by("score", TOP))
    return best.collect()["score"].explode()


@case(road=5)
def similar_vertices(race: Race) -> None:
    "The 10 most similar vertices, by Jaccard"

    def with_scipy(matrix):
        shared, degree = (matrix @ matrix).tocoo(), np.diff(matrix.indptr)
        either = degree[shared.row] + degree[shared.col] - shared.data
        return _best_scores(*shared.coords, shared.data / either)

    race.ours("find_similar_vertices", "edge_attributes", name="x", top=TOP)
    race.scipy(with_scipy)
    race.agree(pl.Series.sum)


@case(rmat=40)
def link_prediction(race: Race) -> None:
    "Adamic-Adar link prediction"

    def with_scipy(matrix):
        scores = (matrix / np.log(np.diff(matrix.indptr).clip(2))).tocsr() @ matrix
        missing = (scores - scores * matrix).tocoo()
        return _best_scores(*missing.coords, missing.data)

    race.ours("predict_links", "edge_attributes", name="x", top=TOP)
    race.scipy(with_scipy)
    race.agree(pl.Series.sum)
