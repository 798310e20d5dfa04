"""Routes, flows, matchings and similarity."""

import numpy as np
import polars as pl
import rustworkx

from benchmarks.racing import Race, Races, agree, nk

TOP = 10

CASES = Races()
case = CASES.case


def terminals(race: Race) -> tuple[dict[str, int], list[int]]:
    """Makes it a race on directed, weighted edges. Gives two vertices' ids and positions."""
    race.directed, race.weighted, race.merged = True, True, False
    keys = {"source": race.frame["src"][0], "target": race.frame["dst"][-1]}
    return keys, race.ids().search_sorted(pl.Series(list(keys.values()))).to_list()


@case(10)
def shortest_path(race: Race) -> None:
    "Shortest path"
    keys, (source, target) = terminals(race)
    ours = race.ours("find_shortest_path", column="distance", weight="weight", **keys)

    def theirs(graph):
        search = nk.distance.Dijkstra(graph, source, True, False, target).run()
        return search.getPath(target), search.distance(target)

    agree(ours[-1], race.networkit(theirs)[1])
    race.igraph(lambda graph, weights: graph.get_shortest_path(source, target, weights))
    race.rustworkx(lambda g: rustworkx.dijkstra_shortest_paths(g, source, target, float))


@case(50, 1000)
def k_shortest_paths(race: Race) -> None:
    "10 shortest paths"
    keys, positions = terminals(race)
    ours = race.ours("find_k_shortest_paths", column="distance", k=10, weight="weight", **keys)

    def theirs(graph, weights):
        graph.es["weight"] = weights
        weights = graph.simplify(combine_edges="min").es["weight"]
        paths = graph.get_k_shortest_paths(*positions, 10, weights=weights, output="epath")
        return sum(weights[edge] for edge in paths[-1])

    agree(ours[-1], race.igraph(theirs))


@case(25)
def maximum_flow(race: Race) -> None:
    "Maximum flow"
    keys, positions = terminals(race)
    ours = race.ours("compute_maximum_flow", "graph_attributes", "flow", capacity="weight", **keys)
    agree(ours[0], race.igraph(lambda graph, weights: graph.maxflow(*positions, weights).value))

    def edmonds_karp(graph):
        graph.indexEdges()
        return nk.flow.EdmondsKarp(graph, *positions).run().getMaxFlow()

    race.merged = True  # It cannot take parallel edges.
    race.networkit(edmonds_karp)


@case(250, 500)
def largest_matching(race: Race) -> None:
    "Largest matching"
    ours = race.ours("find_maximum_matching", "edge_attributes", name="x")
    agree(ours.sum(), len(race.rustworkx(rustworkx.max_weight_matching)))


@case(400, 800)
def heaviest_matching(race: Race) -> None:
    "Heaviest matching"
    race.weighted = True
    ours = race.ours("find_maximum_matching", "edge_attributes", name="x", weight="weight")

    def theirs(graph):
        pairs = rustworkx.max_weight_matching(graph, weight_fn=lambda w: int(w * 1e9))
        return sum(graph.get_edge_data(*pair) for pair in pairs)

    agree(race.frame["weight"].filter(ours).sum(), race.rustworkx(theirs))


@case(5)
def greedy_matching(race: Race) -> None:
    "Greedy heavy matching"
    race.weighted = True
    ours = race.ours(
        "find_maximum_matching", "edge_attributes", name="x", weight="weight", exact=False
    )

    def suitor(graph):
        return nk.matching.SuitorMatcher(graph, False).run().getMatching().size(graph)

    agree(ours.sum(), race.networkit(suitor))


@case(20, 10)
def edge_jaccard(race: Race) -> None:
    "Jaccard similarity of each edge"
    ours = race.ours("compute_neighbor_similarity", "edge_attributes", name="x")

    def from_triangles(graph):
        graph.indexEdges()
        triangles = nk.sparsification.TriangleEdgeScore(graph).run().scores()
        return nk.distance.JaccardSimilarityAttributizer(graph, triangles).getAttribute()

    race.networkit(from_triangles)
    theirs = race.igraph(lambda g: g.similarity_jaccard(pairs=g.get_edgelist(), loops=False))
    agree(np.nanmax(ours), max(theirs))


def best_scores(row, column, score) -> pl.Series:
    pairs = pl.DataFrame({"row": row, "column": column, "score": score})
    others = pairs.filter(pl.col("row") != pl.col("column"), pl.col("score") > 0)
    best = others.group_by("row").agg(pl.col("column", "score").top_k_by("score", TOP))
    return best["score"].explode()


@case(250, 20)
def similar_vertices(race: Race) -> None:
    "The 10 most similar vertices, by Jaccard"
    ours = race.ours("find_similar_vertices", "edge_attributes", name="x", top=TOP)

    def with_scipy(matrix):
        shared, degree = (matrix @ matrix).tocoo(), np.diff(matrix.indptr)
        either = degree[shared.row] + degree[shared.col] - shared.data
        return best_scores(*shared.coords, shared.data / either)

    agree(ours.sum(), race.scipy(with_scipy).sum())


@case(400, 40)
def link_prediction(race: Race) -> None:
    "Adamic-Adar link prediction"
    ours = race.ours("predict_links", "edge_attributes", name="x", top=TOP)

    def with_networkit(graph):
        pairs = nk.linkprediction.MissingLinksFinder(graph).findAtDistance(2)
        return [score for _, score in nk.linkprediction.AdamicAdarIndex(graph).runOn(pairs)]

    def with_scipy(matrix):
        scores = (matrix / np.log(np.diff(matrix.indptr).clip(2))).tocsr() @ matrix
        missing = (scores - scores * matrix).tocoo()
        return best_scores(*missing.coords, missing.data)

    agree(ours.max(), np.max(race.networkit(with_networkit)))
    agree(ours.sum(), race.scipy(with_scipy).sum())
