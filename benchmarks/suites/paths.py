"""Routes, flows, matchings and similarity, each from an edge table in memory to its result."""

import argparse
import functools
from collections.abc import Callable

import igraph
import numpy as np
import polars as pl
import rustworkx

from benchmarks.comparison import Bench, compare
from benchmarks.suites.algorithms import SHAPES, SLOW_PEERS_UP_TO, Race, agree, nk


class Route(Race):
    """A race between two vertices, on directed and weighted edges."""

    def __init__(self, bench: Bench, shape: str) -> None:
        super().__init__(bench, shape)
        self.ends = {"source": self.frame["src"][0], "target": self.frame["dst"][-1]}
        ids = pl.concat([self.frame["src"], self.frame["dst"]]).unique().sort()
        self.positions = [ids.search_sorted(key) for key in self.ends.values()]
        # The peers merge parallel edges in their own way, and only the road graph has none.
        self.agree = agree if shape == "road" else lambda ours, theirs: None

    def weighted_igraph(self, run: Callable):
        def convert_and_run():
            size, edges = self._simple(directed=True, weighted=True)
            graph = igraph.Graph(size, edges.select("src", "dst").rows(), directed=True)
            return run(graph, edges["weight"].to_list())

        return self.bench.peer("igraph", convert_and_run)

    def weighted_rustworkx(self, run: Callable):
        def convert_and_run():
            graph = rustworkx.PyDiGraph()
            graph.extend_from_weighted_edge_list(self._simple(True, True)[1].rows())
            return run(graph)

        return self.bench.peer("rustworkx", convert_and_run)


def shortest_path(race: Route) -> None:
    "Shortest path"
    ours = race.ours("find_shortest_path", column="distance", weight="weight", **race.ends)
    source, target = race.positions

    def theirs(graph):
        search = nk.distance.Dijkstra(graph, source, True, False, target).run()
        return search.getPath(target), search.distance(target)

    race.agree(ours[-1], race.networkit(theirs, directed=True, weighted=True)[1])
    if race.bench.edges <= SLOW_PEERS_UP_TO:
        race.weighted_igraph(lambda graph, w: graph.get_shortest_path(source, target, w))
        race.weighted_rustworkx(
            lambda g: rustworkx.dijkstra_shortest_paths(g, source, target, float)
        )


def k_shortest_paths(race: Route) -> None:
    "10 shortest paths"
    ours = race.ours("find_k_shortest_paths", column="distance", k=10, weight="weight", **race.ends)

    def theirs(graph, weights):
        paths = graph.get_k_shortest_paths(*race.positions, 10, weights=weights, output="epath")
        return sum(weights[edge] for edge in paths[-1])

    race.agree(ours[-1], race.weighted_igraph(theirs))


def maximum_flow(race: Route) -> None:
    "Maximum flow"
    ours = race.ours(
        "compute_maximum_flow", "graph_attributes", "flow", capacity="weight", **race.ends
    )
    race.agree(ours[0], race.weighted_igraph(lambda g, w: g.maxflow(*race.positions, w).value))

    def edmonds_karp(graph):
        graph.indexEdges()
        return nk.flow.EdmondsKarp(graph, *race.positions).run().getMaxFlow()

    race.networkit(edmonds_karp, directed=True, weighted=True)


def exact_matching(race: Route) -> None:
    "Largest matching"
    ours = race.ours("find_maximum_matching", "edge_attributes", name="x")
    agree(ours.sum(), len(race.rustworkx(rustworkx.max_weight_matching)))


def heaviest_matching(race: Route) -> None:
    "Heaviest matching"
    race.ours("find_maximum_matching", "edge_attributes", name="x", weight="weight")

    def theirs():
        graph = rustworkx.PyGraph()
        graph.extend_from_weighted_edge_list(race._simple(False, True)[1].rows())
        return rustworkx.max_weight_matching(graph, weight_fn=lambda w: int(w * 1e9))

    race.bench.peer("rustworkx", theirs)


def greedy_matching(race: Route) -> None:
    "Greedy heavy matching"
    ours = race.ours(
        "find_maximum_matching", "edge_attributes", name="x", weight="weight", exact=False
    )

    def suitor(graph):
        return nk.matching.SuitorMatcher(graph, False).run().getMatching().size(graph)

    agree(ours.sum(), race.networkit(suitor, weighted=True))


def edge_jaccard(race: Route) -> None:
    "Jaccard similarity of each edge"
    race.ours("compute_neighbor_similarity", "edge_attributes", name="x")

    def from_triangles(graph):
        graph.indexEdges()
        triangles = nk.sparsification.TriangleEdgeScore(graph).run().scores()
        return nk.distance.JaccardSimilarityAttributizer(graph, triangles).getAttribute()

    race.networkit(from_triangles)


def link_prediction(race: Route) -> None:
    "Adamic-Adar link prediction"
    ours = race.ours("predict_links", "edge_attributes", name="x")

    def theirs(graph):
        pairs = nk.linkprediction.MissingLinksFinder(graph).findAtDistance(2)
        return [score for _, score in nk.linkprediction.AdamicAdarIndex(graph).runOn(pairs)]

    agree(ours.max(), np.max(race.networkit(theirs)))


FRACTIONS = {
    shortest_path: 1,
    k_shortest_paths: 100,
    maximum_flow: 5,
    exact_matching: 200,
    heaviest_matching: 400,
    greedy_matching: 1,
    edge_jaccard: 1,
    link_prediction: 200,
}
"""Where a peer's time grows faster than the graph, the case gets only a share of the edges."""


def run(options: argparse.Namespace) -> pl.DataFrame:
    def one(race: Callable[[Route], None], shape: str, bench: Bench) -> None:
        bench.edges = max(1000, bench.edges // FRACTIONS[race])
        race(Route(bench, shape))

    cases = []
    for race, fraction in FRACTIONS.items():
        for shape, words in SHAPES.items():
            cases.append(case := functools.partial(one, race, shape))
            case.__name__ = f"{race.__name__}_{shape}"
            case.__doc__ = f"{race.__doc__}, {words}" + f", 1/{fraction} size" * (fraction > 1)
    return compare(cases, options)
